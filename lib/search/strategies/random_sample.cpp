#include "search/strategies/methods.hpp"
#include "search/strategies/stepwise.hpp"

namespace hone::detail {
namespace {

class RandomSample final : public StepwiseStrategy {
public:
    explicit RandomSample(const StrategySetup& setup) : StepwiseStrategy(setup) {}

private:
    std::optional<ValueIndices> propose() override { return random_unvisited(); }
};

}  // namespace

std::unique_ptr<Strategy> make_random_sample(const StrategySetup& setup, StrategyOptions&)
{
    return std::make_unique<RandomSample>(setup);
}

}  // namespace hone::detail
