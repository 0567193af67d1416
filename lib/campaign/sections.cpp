#include "campaign/sections.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "campaign/by_value.hpp"
#include "campaign/literal.hpp"

namespace hone::detail {
namespace {

/// The number that `key` names, if one is given. `wanted` describes those that `is_good` accepts.
template <class Test>
std::optional<Value> read_setting(const std::optional<Term>& node, std::string_view key,
                                  std::string_view wanted, Test is_good)
{
    if (!node)
        return std::nullopt;
    Context context;
    Value value = read_literal(*node, context, key);
    if (!value.is_number() || value.is_bool() || !std::isfinite(value.as_float()) || !is_good(value))
        node->fail(fmt::format("{} must be {}, not '{}'", key, wanted, value.to_string()));
    return value;
}

template <class Test>
std::optional<double> read_real(const std::optional<Term>& node, std::string_view key,
                                std::string_view wanted, Test is_good)
{
    const auto value = read_setting(node, key, wanted, [&](const Value& v) { return is_good(v.as_float()); });
    return value ? std::optional(value->as_float()) : std::nullopt;
}

template <class Integer>
std::optional<Integer> read_count(const std::optional<Term>& node, std::string_view key, std::int64_t least,
                                  std::int64_t most)
{
    const bool is_open = most == std::numeric_limits<std::int64_t>::max();
    const auto value = read_setting(
        node, key,
        fmt::format("a whole number from {} {}", least, is_open ? "up" : fmt::format("to {}", most)),
        [&](const Value& v) {
            return holds_number(Scalar::i64, v) && v.as_int() >= least && v.as_int() <= most;
        });
    return value ? std::optional(static_cast<Integer>(value->as_int())) : std::nullopt;
}

/// About 30 years, so that a deadline in nanoseconds cannot overflow.
constexpr double max_seconds = 1e9;

}  // namespace

std::optional<double> read_seconds(const std::optional<Term>& node, std::string_view key)
{
    return read_real(node, key, "a number of seconds above 0, and at most 1e9",
                     [](double seconds) { return seconds > 0 && seconds <= max_seconds; });
}

SearchSettings read_search(const spec::Search& given)
{
    SearchSettings search;
    if (given.strategy)
        search.strategy = given.strategy->text;
    Context context;
    for (const auto& [name, value] : given.options)
        search.options.set(name.text, read_literal(value, context, "an option"));
    constexpr auto any = std::numeric_limits<std::int64_t>::max();
    search.seed = read_count<std::uint64_t>(given.seed, "seed", 0, any).value_or(search.seed);
    search.max_evals = read_count<std::uint64_t>(given.max_evals, "max_evals", 1, any);
    search.fraction = read_real(given.fraction, "fraction", "above 0 and at most 1",
                                [](double fraction) { return fraction > 0 && fraction <= 1; });
    search.time_limit_seconds = read_seconds(given.time_limit_seconds, "time_limit_seconds");
    search.target = read_real(given.target, "target", "a number", [](double) { return true; });
    search.patience = read_count<std::uint64_t>(given.patience, "patience", 1, any);
    return search;
}

MeasureSettings read_measure(const spec::Measure& given)
{
    MeasureSettings measure{.cold_cache = given.cold_cache,
                            .compile_seconds = read_seconds(given.compile_seconds, "compile_seconds"),
                            .run_seconds = read_seconds(given.run_seconds, "run_seconds")};
    constexpr int max_runs = 1000000;
    measure.iterations = read_count<int>(given.iterations, "iterations", 1, max_runs);
    measure.warmup = read_count<int>(given.warmup, "warmup", 0, max_runs);
    measure.cooldown_seconds =
        read_real(given.cooldown_seconds, "cooldown_seconds", "a number of seconds from 0 to 1e9",
                  [](double seconds) { return seconds >= 0 && seconds <= max_seconds; })
            .value_or(0);
    const std::vector<std::string> known = vector_of(std::views::keys(observer_values()));
    for (const Term& item : given.observers) {
        const std::string& name = known[item.choice("observer", known)];
        if (std::ranges::count(measure.observers, name) > 0)
            item.fail(fmt::format("the observer '{}' appears twice", name));
        measure.observers.push_back(name);
    }
    return measure;
}

}  // namespace hone::detail
