#pragma once

#include <map>
#include <optional>

#include "evaluate/worker/guards.hpp"
#include "plan/verify/poison.hpp"
#include "plan/workload.hpp"

namespace hone::detail {

/// One buffer or image of a plan, with what it starts as and what it must end as.
class DeviceOperand {
public:
    /// With `compares_on_device`, copies of the input and the reference stay there, if the back end can
    /// compare.
    DeviceOperand(Backend& backend, const Argument& argument, const Workload& workload, bool has_guards,
                  bool compares_on_device);

    /// Says what a result must be. `expected` must outlive it.
    void expect(const Array& expected, const Tolerance& tolerance);
    [[nodiscard]] const Array* expected() const { return expected_; }

    [[nodiscard]] const Argument& argument() const { return memory_->argument(); }
    [[nodiscard]] void* handle() const { return memory_->handle(); }
    [[nodiscard]] bool is_result() const
    {
        return argument().role == Role::output || argument().role == Role::inout;
    }

    /// Before a checked run: leaves nothing that an earlier run could have written.
    void reset(Poison poison);
    /// Before a timed run: an output gets plausible content that is not the answer.
    void rewind();
    /// Before a run as an application's next one: outputs, and scratch without a fill, keep what they hold.
    void carry_over();
    /// Gives a random input other values, until `restore_input`.
    void replace_input();
    void restore_input();

    /// Says how the kernel wrote where it must not, if it did.
    [[nodiscard]] std::optional<std::string> find_overrun() const { return guards_.find_overrun(); }
    [[nodiscard]] std::optional<std::string> find_changed_input();

    /// Whether a wild write has hit the copy that inputs are restored from.
    [[nodiscard]] bool is_source_damaged();

    /// These two need `expect`.
    [[nodiscard]] OutputComparison compare_result();
    /// Why that comparison could hardly fail, if it could not.
    [[nodiscard]] std::optional<std::string> find_doubt() const;

    [[nodiscard]] Array read() const;

private:
    [[nodiscard]] std::unique_ptr<Memory> upload(const Array& array) const;
    [[nodiscard]] std::optional<std::size_t> find_change_to_input();
    [[nodiscard]] bool is_changed_by_reference() const;

    Backend& backend_;
    std::unique_ptr<Memory> memory_;
    Guards guards_;
    DeviceComparer* comparer_;
    const Array* input_ = nullptr;
    Array converted_input_;
    std::unique_ptr<Memory> device_input_;
    Bytes other_values_;
    const Array* expected_ = nullptr;
    Acceptance acceptance_;
    std::unique_ptr<Memory> device_expected_;
    std::optional<double> untouched_ulp_;  ///< of an inout that would pass as it starts: its error then
    Bytes plausible_;
    Bytes poison_;
    /// Most runs give one of a few outputs, and hashing one is several times quicker than comparing it.
    std::map<std::uint64_t, Errors> passed_;
};

}  // namespace hone::detail
