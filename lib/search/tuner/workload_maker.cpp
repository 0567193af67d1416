#include "search/tuner/workload_maker.hpp"

#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "space/expr/watch.hpp"

namespace hone::detail {

struct WorkloadMaker::State {
    std::mutex mutex;
    std::optional<Stopwatch> making;
    double finished_ms = 0;
    std::optional<std::string> notice;
    bool is_wanted = true;

    bool keep_going(double share_done)
    {
        constexpr double slow_ms = 3000;
        const std::lock_guard lock(mutex);
        if (const double elapsed_ms = making ? making->elapsed_ms() : 0; !notice && elapsed_ms > slow_ms)
            notice = fmt::format(
                "a fill or an expected value is slow to compute ({:.0f}% of its array after {}), and nothing "
                "is measured until it is done; a file, a reference kernel or a host function may be quicker",
                100 * share_done, format_duration(elapsed_ms));
        return is_wanted;
    }

    void set_making(std::optional<Stopwatch> started)
    {
        const std::lock_guard lock(mutex);
        if (const auto ended = std::exchange(making, started))
            finished_ms += ended->elapsed_ms();
    }
};

WorkloadMaker::WorkloadMaker() : state_(std::make_shared<State>()) {}

WorkloadMaker::~WorkloadMaker()
{
    const std::lock_guard lock(state_->mutex);
    state_->is_wanted = false;
}

std::shared_ptr<const SharedWorkload> WorkloadMaker::workload(const Problem& problem, std::uint64_t seed,
                                                              MeasureSettings settings) const
{
    const auto make = [state = state_, &problem, seed] {
        const EvaluationWatch watch([&](double share_done) { return state->keep_going(share_done); });
        state->set_making(Stopwatch());
        Workload workload = problem.workload(seed);
        state->set_making(std::nullopt);
        return workload;
    };
    return std::make_shared<const SharedWorkload>(make, std::move(settings));
}

void WorkloadMaker::make_ahead(std::shared_ptr<const SharedWorkload> workload)
{
    if (!ahead_.valid())
        ahead_ = std::async(std::launch::async,
                            [workload = std::move(workload)] { std::ignore = workload->data(); });
}

std::optional<std::string> WorkloadMaker::take_notice()
{
    const std::lock_guard lock(state_->mutex);
    return state_->notice && !std::exchange(has_noticed_, true) ? state_->notice : std::nullopt;
}

double WorkloadMaker::spent_ms() const
{
    const std::lock_guard lock(state_->mutex);
    return state_->finished_ms + (state_->making ? state_->making->elapsed_ms() : 0);
}

}  // namespace hone::detail
