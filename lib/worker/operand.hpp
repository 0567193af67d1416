#pragma once

#include <optional>

#include "opencl/screen.hpp"
#include "problem/workload.hpp"
#include "verify/poison.hpp"

namespace hone::detail {

/// One buffer or image of a plan, with what it starts as and what it must end as.
class DeviceOperand {
public:
    /// With a `screen`, copies of the input and the reference stay on the device and are compared there.
    DeviceOperand(const DeviceContext& device, const cl::CommandQueue& queue, ArgumentMemory memory,
                  const Workload& workload, Screen* screen);

    [[nodiscard]] const Argument& argument() const { return memory_.argument(); }
    [[nodiscard]] cl_mem handle() const { return memory_.handle(); }
    [[nodiscard]] bool is_result() const
    {
        return argument().role == Role::output || argument().role == Role::inout;
    }

    /// Before a checked run: leaves nothing that an earlier run could have written.
    void reset(Poison poison);
    /// Before a timed run: takes away whatever the last run left for the kernel to read.
    void rewind();

    /// Says how the kernel wrote where it must not, if it did.
    [[nodiscard]] std::optional<std::string> find_overrun() const { return memory_.find_overrun(); }
    [[nodiscard]] std::optional<std::string> find_changed_input();

    /// Whether a wild write has hit the copy that inputs are restored from.
    [[nodiscard]] bool is_source_damaged();

    /// `expected` must be the same array at each call.
    [[nodiscard]] OutputComparison compare_with(const Array& expected, const Tolerance& tolerance);

    [[nodiscard]] Array read() const;

private:
    [[nodiscard]] cl::Buffer upload(const Array& array) const;
    void restore_input();
    [[nodiscard]] bool holds_input();

    const DeviceContext& device_;
    cl::CommandQueue queue_;
    ArgumentMemory memory_;
    Screen* screen_;
    const Array* input_ = nullptr;
    Array converted_input_;
    cl::Buffer device_input_;
    std::optional<Acceptance> acceptance_;
    cl::Buffer device_expected_;
    bool could_pass_untouched_ = false;  ///< an inout, which cannot be poisoned
    Bytes poison_;
    Bytes content_;  ///< kept, so that each check does not allocate anew
};

}  // namespace hone::detail
