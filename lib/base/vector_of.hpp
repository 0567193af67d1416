#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace hone::detail {

/// What `convert` makes of each item, in order.
template <class Range, class Convert = std::identity>
auto vector_of(const Range& items, Convert convert = {})
{
    std::vector<std::remove_cvref_t<decltype(std::invoke(convert, *items.begin()))>> results;
    results.reserve(items.size());
    for (const auto& item : items)
        results.push_back(std::invoke(convert, item));
    return results;
}

}  // namespace hone::detail
