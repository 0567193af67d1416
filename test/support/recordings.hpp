#pragma once

#include <functional>

#include "plan/recording.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// A parameter whose values are first, first + step, ...
inline Parameter stepped(std::string name, int count, int first = 0, int step = 1)
{
    Parameter parameter{std::move(name)};
    for (int i = 0; i < count; ++i)
        parameter.values.emplace_back(first + i * step);
    return parameter;
}

/// Every configuration of a listed space, with the outcome that `measure` makes up for it.
inline Recording record(const Space& space, const std::function<Outcome(const ValueIndices&)>& measure)
{
    Recording recording{.parameters = space.parameters()};
    for (std::optional<ValueIndices> config = space.first(); config; config = space.next(*config))
        recording.entries.push_back({space.values(*config), measure(*config)});
    return recording;
}

}  // namespace hone::detail
