#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/outcome.hpp"
#include "plan/settings.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// Decides what to try next, with several candidates in flight.
class Strategy {
public:
    virtual ~Strategy() = default;

    /// `count` valid configurations that were never asked for or told; fewer only when the space runs out.
    [[nodiscard]] virtual std::vector<ValueIndices> ask(std::size_t count) = 0;

    /// In any order. A resumed run first tells configurations that were never asked for.
    virtual void tell(const ValueIndices& config, const Outcome& outcome) = 0;
};

/// Results of the same kernel on another device or at another size.
struct Prior {
    struct Point {
        ValueIndices config;         ///< valid in the space being searched
        std::optional<double> cost;  ///< of the first objective, lower being better; nothing if it failed
    };
    std::vector<Point> points;
};

struct StrategySetup {
    Space space;
    SearchSettings settings;
    std::size_t objective_count = 1;
    std::vector<Prior> priors;
};

/// The strategy that `setup.settings` names. Throws InputError on an unknown name or option.
[[nodiscard]] std::unique_ptr<Strategy> make_strategy(const StrategySetup& setup);

[[nodiscard]] std::vector<std::string> strategy_names();

/// How many configurations the settings allow: the least of `max_evals`, `fraction`, the options `max_fevals`
/// and `fraction`, and the size of a listed space. Nothing if there is no bound.
[[nodiscard]] std::optional<std::uint64_t> evaluation_budget(const SearchSettings& settings,
                                                             const Space& space);

/// Whether it may make only so many evaluations, however long each takes.
[[nodiscard]] bool counts_evaluations(const SearchSettings& settings);

/// Whether anything but the end of the space can stop the search.
[[nodiscard]] bool has_bound(const SearchSettings& settings);

/// Whether no result can change what the search tries, or where it stops.
[[nodiscard]] bool ignores_results(const SearchSettings& settings, const Space& space);

/// Whether the search is sure to visit every configuration, so that neither order nor priors matter.
[[nodiscard]] bool covers_space(const SearchSettings& settings, const Space& space);

}  // namespace hone::detail
