#pragma once

#include <deque>
#include <memory>

#include "evaluate/worker/module_loader.hpp"
#include "evaluate/worker/observer.hpp"
#include "evaluate/worker/output_check.hpp"
#include "evaluate/worker/references.hpp"
#include "evaluate/worker/throttle_watch.hpp"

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
    /// Reading guards is most of a short run's check. What is written there stays, so in a series of runs it
    /// can wait for the last.
    enum class GuardCheck : std::uint8_t { always, on_failure };

    Reply judge(const Slot& slot, std::string_view when = {}, GuardCheck guards = GuardCheck::always);
    Reply check_thoroughly(Slot& slot);
    Reply check_finally(Slot& slot);
    double run_sample(Slot& slot);
    void compare_results(const Slot& slot, Outcome& outcome);
    [[nodiscard]] std::vector<std::string> find_doubts(const Slot& slot) const;
    static void keep_arrays(const Slot& slot, KeepArrays keep, Reply& reply);
    [[nodiscard]] std::uint64_t checksum() const;

    Backend& backend_;
    const Runner& runner_;
    std::shared_ptr<const Workload> workload_;
    References references_;
    std::optional<OutputCheck> check_;
    OperandCache operands_;
    ModuleLoader loader_;
    std::unique_ptr<ThrottleWatch> throttle_watch_;
    std::deque<Slot> slots_;
    std::vector<DeviceObserver> observers_;
    std::unique_ptr<Memory> cache_filler_;
    std::uint64_t checksum_ = 0;
    bool has_told_doubts_ = false;
};

}  // namespace hone::detail
