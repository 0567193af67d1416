#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "plan/evaluator.hpp"
#include "plan/problem.hpp"

namespace hone::detail {

/// Follows the making of one run's workloads, which happens on the evaluator's threads. When it is destroyed,
/// any expression that is still being evaluated for them stops.
class WorkloadMaker {
public:
    WorkloadMaker();
    WorkloadMaker(const WorkloadMaker&) = delete;
    WorkloadMaker& operator=(const WorkloadMaker&) = delete;
    ~WorkloadMaker();

    /// `problem` must outlive the evaluator that is given the workload.
    [[nodiscard]] std::shared_ptr<const SharedWorkload> workload(const Problem& problem, std::uint64_t seed,
                                                                 MeasureSettings settings) const;

    /// Starts making its data on a thread, unless one was started so before. A failure waits for whoever
    /// needs the data.
    void make_ahead(std::shared_ptr<const SharedWorkload> workload);

    /// Says once that the campaign's expressions are slow, if they are.
    [[nodiscard]] std::optional<std::string> take_notice();

    /// With the time of a workload that is still being made.
    [[nodiscard]] double spent_ms() const;

private:
    struct State;
    std::shared_ptr<State> state_;
    bool has_noticed_ = false;
    std::future<void> ahead_;
};

}  // namespace hone::detail
