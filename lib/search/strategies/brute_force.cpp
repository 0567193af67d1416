#include "search/strategies/methods.hpp"
#include "search/strategies/stepwise.hpp"

namespace hone::detail {
namespace {

class BruteForce final : public StepwiseStrategy {
public:
    explicit BruteForce(const StrategySetup& setup) : StepwiseStrategy(setup) {}

private:
    std::optional<ValueIndices> propose() override { return first_unvisited(); }
};

}  // namespace

std::unique_ptr<Strategy> make_brute_force(const StrategySetup& setup, StrategyOptions&)
{
    return std::make_unique<BruteForce>(setup);
}

}  // namespace hone::detail
