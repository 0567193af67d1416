#include "api/custom_strategy.hpp"

#include <unordered_set>

#include "api/conversions.hpp"

namespace hone::detail {
namespace {

class CustomStrategy : public Strategy, public SearchSpace {
public:
    CustomStrategy(const Problem& problem, const StrategyFactory& factory, std::uint64_t seed)
        : problem_(problem), random_(seed)
    {
        strategy_ = factory(*this);
        if (!strategy_)
            throw InputError("custom_strategy returned no strategy");
    }

    std::vector<ValueIndices> ask(std::size_t count) override
    {
        // A strategy that only repeats itself is taken to have nothing left.
        constexpr int max_fruitless_asks = 10'000;
        std::vector<ValueIndices> fresh;
        for (int asks = 0; fresh.empty() && asks < max_fruitless_asks; ++asks) {
            const auto offered = strategy_->ask(count);
            if (offered.empty())
                break;
            for (const Configuration& values : offered)
                if (ValueIndices config = resolve_config(problem_, values); seen_.insert(config).second)
                    fresh.push_back(std::move(config));
        }
        return fresh;
    }

    void tell(const ValueIndices& config, const Outcome& outcome) override
    {
        const bool is_reused = seen_.insert(config).second;
        strategy_->tell(result_of(problem_, {config, outcome, is_reused}));
    }

    const std::vector<Parameter>& parameters() const override { return space().parameters(); }
    SpaceSize size() const override { return size_of(space()); }
    Configuration sample() override { return space().values(space().sample(random_)); }

    bool is_valid(const Configuration& values) const override
    {
        const auto config = space().find(values);
        return config && space().is_valid(*config);
    }

    std::vector<Configuration> neighbours(const Configuration& values) const override
    {
        std::vector<Configuration> found;
        for (const ValueIndices& config :
             space().neighbours(resolve_config(problem_, values), Neighbourhood::hamming))
            found.push_back(space().values(config));
        return found;
    }

private:
    [[nodiscard]] const Space& space() const { return problem_.space(); }

    const Problem& problem_;
    Random random_;
    std::unordered_set<ValueIndices, ValueIndicesHash> seen_;
    std::unique_ptr<hone::Strategy> strategy_;
};

}  // namespace

std::unique_ptr<Strategy> adapt_strategy(const Problem& problem, const StrategyFactory& factory,
                                         std::uint64_t seed)
{
    return std::make_unique<CustomStrategy>(problem, factory, seed);
}

}  // namespace hone::detail
