#include "search/replay/value_index.hpp"

#include "plan/recording.hpp"

namespace hone::detail {

ValueIndex::ValueIndex(const Parameter& parameter) : parameter_(&parameter)
{
    for (std::uint32_t index = 0; index < parameter.values.size(); ++index)
        if (!find(parameter.values[index]))
            by_hash_.emplace(ValueHash{}(parameter.values[index]), index);
}

std::optional<std::uint32_t> ValueIndex::find(const Value& value) const
{
    for (auto [match, end] = by_hash_.equal_range(ValueHash{}(value)); match != end; ++match)
        if (parameter_->values[match->second] == value)
            return match->second;
    return std::nullopt;
}

}  // namespace hone::detail
