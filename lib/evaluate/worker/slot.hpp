#pragma once

#include "evaluate/worker/operand_cache.hpp"
#include "evaluate/worker/runner.hpp"

namespace hone::detail {

/// A candidate that is ready to run, with its buffers.
class Slot {
public:
    Slot(const Runner& runner, OperandCache& cache, Plan plan, const Modules& modules);

    [[nodiscard]] const Executor& executor() const { return executor_; }
    [[nodiscard]] const std::vector<std::shared_ptr<DeviceOperand>>& operands() const { return operands_; }
    [[nodiscard]] const Named<Input>& inputs() const { return inputs_; }
    /// Null if the plan has no such memory.
    [[nodiscard]] DeviceOperand* find(const std::string& name) const;
    /// Of the latest run on poisoned memory.
    [[nodiscard]] const RunProfile& profile() const { return profile_; }

    /// Runs every step, on poisoned memory.
    void run_poisoned(Poison poison);
    /// The same, once guards and inputs are mended.
    void run_afresh(Poison poison);
    /// Runs every step, after `prepare` was called for each operand.
    void run_after(const std::function<void(DeviceOperand&)>& prepare);

    /// These leave out the set-up, and start from what it wrote in such a run. `last` enqueues what goes
    /// just before the run.
    [[nodiscard]] double run_timed(const std::function<void()>& last);
    /// The typical time of `count` runs that follow without a pause. Only for a plan without steps.
    [[nodiscard]] double run_batch(int count);
    void run_repeatedly(int count);

    std::vector<std::string> build_logs;  ///< by program

private:
    void save_set_up();
    void rewind();

    const Runner* runner_;
    Executor executor_;
    Named<Input> inputs_;
    std::vector<std::shared_ptr<DeviceOperand>> operands_;
    std::map<const DeviceOperand*, DeviceOperand::Snapshot> after_set_up_;
    RunPart sampled_ = RunPart::whole;
    RunProfile profile_;
};

}  // namespace hone::detail
