#pragma once

#include <map>
#include <optional>

#include "evaluate/worker/guards.hpp"
#include "plan/verify/answer.hpp"
#include "plan/verify/poison.hpp"
#include "plan/workload.hpp"

namespace hone::detail {

/// One buffer or image of a plan, with what it starts as and what it must end as.
class DeviceOperand {
public:
    /// What it starts as, if it is an input or an inout.
    struct Start {
        std::shared_ptr<const Array> input;
        const Array* other_values = nullptr;  ///< as in Workload
    };

    /// Its content at one moment, kept on the device.
    struct Snapshot {
        std::unique_ptr<Memory> memory;
        Bytes pattern;
    };

    /// With `compares_on_device`, copies of the input and the reference stay there, if the back end can
    /// compare.
    DeviceOperand(Backend& backend, const Argument& argument, Start start, bool has_guards,
                  bool compares_on_device);

    /// Says what a result must be. `expected` must outlive it. `count` is the value of the form's `first`.
    void expect(const Array& expected, const Tolerance& tolerance, const AnswerForm& form,
                std::optional<std::uint64_t> count);
    [[nodiscard]] const Array* expected() const { return expected_; }

    [[nodiscard]] const Argument& argument() const { return memory_->argument(); }
    [[nodiscard]] void* handle() const { return memory_->handle(); }
    [[nodiscard]] bool is_result() const { return argument().is_result(); }

    /// Restores what no run may write: the guards, an input and a table.
    void mend();
    /// Before a checked run: leaves nothing that an earlier run was free to write.
    void poison(Poison poison);
    /// Before a timed run: an output gets plausible content that is not the answer.
    void rewind();
    /// Before a run as an application's next one: outputs, and scratch without a fill, keep what they hold.
    void carry_over();
    /// Gives a random input other values, until `restore_input`.
    void replace_input();
    void restore_input();

    /// Throws Error if the device has no room for it.
    void save(Snapshot& snapshot) const;
    /// Before a timed run, in place of `rewind`.
    void restore(const Snapshot& snapshot);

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
    /// Whether it was poisoned before the run, and holds nothing else now.
    [[nodiscard]] bool is_poison() const;

private:
    [[nodiscard]] std::unique_ptr<Memory> upload(const Array& array) const;
    [[nodiscard]] std::optional<std::size_t> find_change_to_input();
    [[nodiscard]] bool is_changed_by_reference() const;
    [[nodiscard]] OutputComparison compare_bytes(std::span<const std::byte> found) const;

    Backend& backend_;
    std::unique_ptr<Memory> memory_;
    Guards guards_;
    DeviceComparer* comparer_;
    std::shared_ptr<const Array> input_;
    std::unique_ptr<Memory> device_input_;
    Bytes other_values_;
    const Array* expected_ = nullptr;
    Acceptance acceptance_;
    std::optional<Answer> answer_;  ///< in its place, unless every number counts where it stands
    std::unique_ptr<Memory> device_expected_;
    std::optional<double> untouched_ulp_;  ///< of an inout that would pass as it starts: its error then
    Bytes plausible_;
    Bytes pattern_;  ///< what it was last filled with
    bool is_poisoned_ = false;
    /// Most runs give one of a few outputs, and hashing one is several times quicker than comparing it.
    std::map<std::uint64_t, Errors> passed_;
};

}  // namespace hone::detail
