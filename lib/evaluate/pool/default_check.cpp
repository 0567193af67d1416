#include "evaluate/pool/default_check.hpp"

#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {

Outcome check_default(const std::shared_ptr<const Problem>& problem, const MeasureSettings& settings,
                      Evaluator& evaluator, const std::function<bool()>& is_cancelled)
{
    const ValueIndices config = problem->default_config();
    evaluator.submit(
        {.task = Task::check,
         .candidates = {{config, problem->plan(config)}},
         .workload = std::make_shared<SharedWorkload>([problem] { return problem->workload(0); }, settings)});
    while (!is_cancelled())
        if (const auto result = evaluator.wait(std::chrono::milliseconds(100)))
            return result->outcomes.at(0);
    throw Abandoned();
}

}  // namespace hone::detail
