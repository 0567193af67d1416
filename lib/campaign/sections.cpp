#include "campaign/sections.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "campaign/by_value.hpp"
#include "campaign/literal.hpp"

namespace hone::detail {
namespace {

/// The number under `key`, if there is one. `wanted` describes those that `is_good` accepts.
template <class Test>
std::optional<Value> read_setting(const Yaml& map, std::string_view key, std::string_view wanted,
                                  Test is_good)
{
    const Yaml* node = map.find(key);
    if (node == nullptr)
        return std::nullopt;
    Context context;
    Value value = read_literal(*node, context, key);
    if (!value.is_number() || value.is_bool() || !std::isfinite(value.as_float()) || !is_good(value))
        node->fail(fmt::format("{} must be {}, not '{}'", key, wanted, value.to_string()));
    return value;
}

template <class Test>
std::optional<double> read_real(const Yaml& map, std::string_view key, std::string_view wanted, Test is_good)
{
    const auto value = read_setting(map, key, wanted, [&](const Value& v) { return is_good(v.as_float()); });
    return value ? std::optional(value->as_float()) : std::nullopt;
}

template <class Integer>
std::optional<Integer> read_count(const Yaml& map, std::string_view key, std::int64_t least,
                                  std::int64_t most)
{
    const bool is_open = most == std::numeric_limits<std::int64_t>::max();
    const auto value = read_setting(
        map, key,
        fmt::format("a whole number from {} {}", least, is_open ? "up" : fmt::format("to {}", most)),
        [&](const Value& v) {
            return holds_number(Scalar::i64, v) && v.as_int() >= least && v.as_int() <= most;
        });
    return value ? std::optional(static_cast<Integer>(value->as_int())) : std::nullopt;
}

/// About 30 years, so that a deadline in nanoseconds cannot overflow.
constexpr double max_seconds = 1e9;

}  // namespace

std::optional<double> read_seconds(const Yaml& map, std::string_view key)
{
    return read_real(map, key, "a number of seconds above 0, and at most 1e9",
                     [](double seconds) { return seconds > 0 && seconds <= max_seconds; });
}

SearchSettings read_search(const Yaml& root)
{
    SearchSettings search;
    const Yaml* node = root.find("search");
    if (node == nullptr)
        return search;
    node->allow_keys(
        "search", {"strategy", "options", "seed", "max_evals", "fraction", "time_limit_seconds", "target"});
    if (const Yaml* strategy = node->find("strategy"))
        search.strategy = strategy->text("strategy");
    if (const Yaml* options = node->find("options")) {
        Context context;
        for (const auto& [key, value] : options->map("options"))
            search.options.set(key.scalar, read_literal(value, context, "an option"));
    }
    constexpr auto any = std::numeric_limits<std::int64_t>::max();
    search.seed = read_count<std::uint64_t>(*node, "seed", 0, any).value_or(search.seed);
    search.max_evals = read_count<std::uint64_t>(*node, "max_evals", 1, any);
    search.fraction = read_real(*node, "fraction", "above 0 and at most 1",
                                [](double fraction) { return fraction > 0 && fraction <= 1; });
    search.time_limit_seconds = read_seconds(*node, "time_limit_seconds");
    search.target = read_real(*node, "target", "a number", [](double) { return true; });
    return search;
}

MeasureSettings read_measure(const Yaml& root)
{
    MeasureSettings measure;
    if (const Yaml* node = root.find("timeouts")) {
        node->allow_keys("timeouts", {"compile_seconds", "run_seconds"});
        measure.compile_seconds = read_seconds(*node, "compile_seconds");
        measure.run_seconds = read_seconds(*node, "run_seconds");
    }
    const Yaml* node = root.find("measure");
    if (node == nullptr)
        return measure;
    node->allow_keys("measure", {"iterations", "warmup", "cold_cache", "cooldown_seconds", "observers"});
    constexpr int max_runs = 1000000;
    measure.iterations = read_count<int>(*node, "iterations", 1, max_runs);
    measure.warmup = read_count<int>(*node, "warmup", 0, max_runs);
    if (const Yaml* cold = node->find("cold_cache"))
        measure.cold_cache = cold->flag("cold_cache");
    measure.cooldown_seconds =
        read_real(*node, "cooldown_seconds", "a number of seconds from 0 to 1e9", [](double seconds) {
            return seconds >= 0 && seconds <= max_seconds;
        }).value_or(0);
    if (const Yaml* observers = node->find("observers")) {
        std::vector<std::string> known;
        for (const auto& [name, values] : observer_values())
            known.push_back(name);
        for (const Yaml& item : observers->list("observers")) {
            const std::string& name = known[item.choice("observer", known)];
            if (std::ranges::count(measure.observers, name) > 0)
                item.fail(fmt::format("the observer '{}' appears twice", name));
            measure.observers.push_back(name);
        }
    }
    return measure;
}

}  // namespace hone::detail
