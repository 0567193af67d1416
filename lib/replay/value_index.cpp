#include "replay/value_index.hpp"

#include <functional>

namespace hone::detail {
namespace {

/// Equal for equal values, such as 1, 1.0 and true.
std::size_t hash_of(const Value& value)
{
    if (value.is_number())
        return std::hash<double>{}(value.as_float());
    return value.is_text() ? std::hash<std::string>{}(value.as_text()) : value.as_list().size();
}

}  // namespace

ValueIndex::ValueIndex(const Parameter& parameter) : parameter_(&parameter)
{
    for (std::uint32_t index = 0; index < parameter.values.size(); ++index)
        if (!find(parameter.values[index]))
            by_hash_.emplace(hash_of(parameter.values[index]), index);
}

std::optional<std::uint32_t> ValueIndex::find(const Value& value) const
{
    for (auto [match, end] = by_hash_.equal_range(hash_of(value)); match != end; ++match)
        if (parameter_->values[match->second] == value)
            return match->second;
    return std::nullopt;
}

}  // namespace hone::detail
