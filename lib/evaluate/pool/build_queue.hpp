#pragma once

#include <map>

#include "evaluate/pool/build_order.hpp"
#include "evaluate/pool/merge_policy.hpp"

namespace hone::detail {

/// What the compile workers have to do, and what they have done. Not safe across threads.
class BuildQueue {
public:
    /// What the builds of one search have in common.
    struct Terms {
        MeasureSettings settings;
        std::shared_ptr<TimeLimits> limits;
    };

    /// What one compiler builds next: one order, or several as one program.
    struct Batch {
        std::vector<BuildOrder> orders;
        double limit_seconds = 0;
    };

    /// Each source starts from a copy of `policy`.
    explicit BuildQueue(const MergePolicy& policy) : first_policy_(policy) {}

    /// The builds of the plan's programs. Those that are new are queued.
    [[nodiscard]] std::vector<std::shared_ptr<SharedBuild>> order(const Plan& plan, const Terms& terms,
                                                                  bool may_merge);

    /// Has these built alone when nothing else waits, in place of those named before.
    void expect(const std::vector<Plan>& plans, const Terms& terms);

    /// Reorders all but the first `kept`, so that no slow build is left to end alone.
    void put_largest_first(std::size_t kept);

    /// How many programs wait.
    [[nodiscard]] std::size_t size() const { return orders_.size() + expected_.size(); }
    [[nodiscard]] bool has_merged() const { return has_merged_; }

    /// Something must wait. The batch is empty if that has been built meanwhile.
    [[nodiscard]] Batch take();
    /// Orders without a reply go first, and alone.
    void finish(Batch batch, MergedReplies result);

    void cancel();
    void forget_failed() { cache_.forget_failed(); }

private:
    /// Gives the order its build. Returns whether that is new.
    bool claim(BuildOrder& order);

    MergePolicy first_policy_;
    std::map<std::string, MergePolicy> policies_;  ///< by family
    BuildCache cache_;
    std::deque<BuildOrder> orders_;
    std::deque<BuildOrder> expected_;  ///< without their builds
    bool has_merged_ = false;
};

}  // namespace hone::detail
