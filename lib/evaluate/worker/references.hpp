#pragma once

#include "evaluate/worker/slot.hpp"

namespace hone::detail {

/// What each of a workload's outputs must hold: the arrays that it brings, or its reference kernels' results.
class References {
public:
    /// `known` is what an earlier worker got from those kernels. The workload must outlive it.
    References(const Workload& workload, Named<Array> known)
        : workload_(workload), computed_(std::move(known))
    {
    }

    [[nodiscard]] const Named<Array>& computed() const { return computed_; }

    /// Runs the reference's plan. Throws InputError if it writes out of bounds, or leaves an answer
    /// unwritten.
    void compute(Slot& reference);

    /// Tells each of the slot's results that does not know yet.
    void give_to(const Slot& slot) const;

private:
    [[nodiscard]] const Array* find(const std::string& name) const;
    [[nodiscard]] const AnswerForm& form_of(const Argument& output) const;
    [[nodiscard]] std::optional<std::uint64_t> count_of(const Argument& output) const;
    void require_written(Slot& reference, const DeviceOperand& operand) const;

    const Workload& workload_;
    Named<Array> computed_;
};

}  // namespace hone::detail
