#include "results/formats/units.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {

std::optional<TimeUnit> TimeUnit::parse(std::string_view name)
{
    static const Named<double> prefixes{{"", 1e3},   {"m", 1},         {"milli", 1},     {"mili", 1},
                                        {"u", 1e-3}, {"\u00b5", 1e-3}, {"\u03bc", 1e-3}, {"micro", 1e-3},
                                        {"n", 1e-6}, {"nano", 1e-6}};
    const std::string lower = to_lower(trim(name));
    for (const std::string_view seconds : {"seconds", "second", "secs", "sec", "s"})
        if (lower.ends_with(seconds))
            if (const double* factor = prefixes.find(lower.substr(0, lower.size() - seconds.size())))
                return TimeUnit(*factor);
    return std::nullopt;
}

TimeUnit TimeUnit::read(const JsonField& field)
{
    if (const auto unit = parse(field.text()))
        return *unit;
    field.fail(fmt::format("unknown unit '{}'; expected seconds, milliseconds, microseconds or nanoseconds",
                           field.text()));
}

std::optional<double> units_in(std::string_view from, std::string_view to)
{
    static const Named<double> prefixes{{"", 1},    {"n", 1e-9}, {"u", 1e-6}, {"\u00b5", 1e-6}, {"m", 1e-3},
                                        {"k", 1e3}, {"M", 1e6},  {"G", 1e9},  {"T", 1e12}};
    for (const auto& [from_prefix, from_factor] : prefixes)
        for (const auto& [to_prefix, to_factor] : prefixes)
            if (from.starts_with(from_prefix) && to.starts_with(to_prefix) && from != from_prefix &&
                from.substr(from_prefix.size()) == to.substr(to_prefix.size()))
                return from_factor / to_factor;
    return std::nullopt;
}

}  // namespace hone::detail
