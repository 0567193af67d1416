#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "hone/export.hpp"
#include "hone/result.hpp"

namespace hone {

/// The configurations that a strategy may choose from.
class HONE_API SearchSpace {
public:
    virtual ~SearchSpace() = default;

    [[nodiscard]] virtual const std::vector<Parameter>& parameters() const = 0;
    [[nodiscard]] virtual SpaceSize size() const = 0;
    [[nodiscard]] virtual bool is_valid(const Configuration& config) const = 0;

    /// A valid configuration at random. The sequence follows the search's seed.
    [[nodiscard]] virtual Configuration sample() = 0;

    /// The valid configurations that differ from `config` in one parameter.
    [[nodiscard]] virtual std::vector<Configuration> neighbours(const Configuration& config) const = 0;
};

/// A search method of your own. Several candidates are in flight at once, so results come in any order.
class HONE_API Strategy {
public:
    virtual ~Strategy() = default;

    /// Up to `count` valid configurations. One that has been tried is skipped. Giving none waits for the
    /// candidates in flight, and ends the search if there are none.
    [[nodiscard]] virtual std::vector<Configuration> ask(std::size_t count) = 0;

    /// Called once for each configuration, starting with those reused from the database.
    virtual void tell(const Result& result) = 0;
};

/// Called for each problem. The space outlives the strategy.
using StrategyFactory = std::function<std::unique_ptr<Strategy>(SearchSpace& space)>;

}  // namespace hone
