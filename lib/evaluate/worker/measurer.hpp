#pragma once

#include <map>
#include <memory>

#include "evaluate/worker/observer.hpp"
#include "evaluate/worker/operand.hpp"
#include "evaluate/worker/runner.hpp"

namespace hone::detail {

/// The measuring worker's state: a workload on the device, and candidates to check and time on it.
class Measurer {
public:
    Measurer(const Runner& runner, request::SetUp setup, bool has_guards);

    /// Runs the reference kernels, if there are any. The reply holds their result if it was slow to get.
    [[nodiscard]] Reply compute_reference();

    [[nodiscard]] Reply load(request::Load load);
    [[nodiscard]] Reply check(const request::Check& check);
    [[nodiscard]] Reply time(const request::Time& time);
    [[nodiscard]] Reply observe(const request::Observe& observe);
    [[nodiscard]] Reply inspect(const request::Inspect& inspect);

private:
    struct Slot {
        Executor executor;
        std::vector<std::shared_ptr<DeviceOperand>> operands;
        std::vector<std::string> build_logs;
        double first_run_ms = 0;
    };

    std::shared_ptr<DeviceOperand> operand_for(const Argument& argument);
    Slot make_slot(Plan plan, const Modules& modules);
    void run_afresh(Slot& slot, Poison poison);
    Reply judge(const Slot& slot, std::string_view when = {});
    Reply check_thoroughly(Slot& slot);
    Reply check_finally(Slot& slot);
    double run_sample(const Slot& slot);
    static void compare_results(const Slot& slot, Outcome& outcome);
    static void keep_arrays(const Slot& slot, KeepArrays keep, Reply& reply);
    void require_written(Slot& reference, const DeviceOperand& operand, const Array& result);
    void give_references(const Slot& slot) const;
    [[nodiscard]] std::uint64_t checksum() const;

    Backend& backend_;
    const Runner& runner_;
    request::SetUp setup_;
    bool has_guards_;
    std::map<std::string, std::weak_ptr<DeviceOperand>> operands_;
    std::vector<std::shared_ptr<DeviceOperand>> lasting_operands_;
    std::vector<Slot> slots_;
    std::vector<DeviceObserver> observers_;
    std::unique_ptr<Memory> cache_filler_;
    std::uint64_t checksum_ = 0;
    bool has_told_doubts_ = false;
};

}  // namespace hone::detail
