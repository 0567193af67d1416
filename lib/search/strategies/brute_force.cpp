#include "search/strategies/methods.hpp"
#include "search/strategies/stepwise.hpp"

namespace hone::detail {
namespace {

class BruteForce final : public StepwiseStrategy {
public:
    explicit BruteForce(const StrategySetup& setup) : StepwiseStrategy(setup), next_(space().first()) {}

private:
    std::optional<ValueIndices> propose() override
    {
        while (next_ && is_visited(*next_))
            next_ = space().next(*next_);
        return next_;
    }

    void learn(const ValueIndices&, const std::vector<double>&) override {}

    std::optional<ValueIndices> next_;
};

}  // namespace

std::unique_ptr<Strategy> make_brute_force(const StrategySetup& setup, StrategyOptions&)
{
    return std::make_unique<BruteForce>(setup);
}

}  // namespace hone::detail
