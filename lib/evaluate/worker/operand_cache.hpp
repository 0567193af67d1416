#pragma once

#include <map>

#include "evaluate/worker/operand.hpp"

namespace hone::detail {

/// An input as one configuration sees it.
struct Input {
    std::shared_ptr<const Array> array;
    std::string key;  ///< tells a configuration's own from others of its name; empty for the workload's
};

/// A workload's buffers on the device. Candidates share those that are alike.
class OperandCache {
public:
    /// The workload must outlive it.
    OperandCache(Backend& backend, const Workload& workload, bool has_guards)
        : backend_(backend), workload_(workload), has_guards_(has_guards)
    {
    }

    /// The workload's inputs and the plan's own. Throws LaunchRefused if one of those cannot be made.
    [[nodiscard]] Named<Input> inputs_for(const Plan& plan);

    [[nodiscard]] std::shared_ptr<DeviceOperand> operand_for(const Argument& argument,
                                                             const Named<Input>& inputs);

    /// Lets the device's comparer build its kernels, while the first candidates and the reference are built.
    void prepare_for(std::span<const Argument> results) const;

private:
    [[nodiscard]] bool is_compared_on_device(const Argument& argument) const;
    [[nodiscard]] std::shared_ptr<const Array> make(const OwnInput& own, const Named<Input>& inputs) const;

    Backend& backend_;
    const Workload& workload_;
    bool has_guards_;
    std::map<std::string, std::weak_ptr<DeviceOperand>> operands_;
    std::vector<std::shared_ptr<DeviceOperand>> lasting_operands_;
    std::map<std::string, std::shared_ptr<const Array>> own_inputs_;
    std::uint64_t own_bytes_ = 0;
};

}  // namespace hone::detail
