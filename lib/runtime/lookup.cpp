#include "runtime/lookup.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/format.h>

#include "plan/identity.hpp"

namespace hone::detail {
namespace {

constexpr double other_kind_distance = 1000;

double value_distance(const Value& left, const Value& right)
{
    if (left == right)
        return 0;
    if (left.is_list() && right.is_list() && left.as_list().size() == right.as_list().size()) {
        double sum = 0;
        for (std::size_t i = 0; i < left.as_list().size(); ++i)
            sum += value_distance(left.as_list()[i], right.as_list()[i]);
        return sum;
    }
    if (!left.is_number() || !right.is_number() || left.is_bool() || right.is_bool())
        return other_kind_distance;
    const double a = left.as_float(), b = right.as_float();
    // asinh is a logarithm that also takes zero and negative numbers.
    const double distance = std::abs(a > 0 && b > 0 ? std::log(a / b) : std::asinh(a) - std::asinh(b));
    return std::isfinite(distance) ? distance : other_kind_distance;
}

bool have_same_part(const ProblemInfo& left, const ProblemInfo& right, const char* part)
{
    return agree_on(left.identity, right.identity, part);
}

bool is_same_model(const Device& left, const Device& right)
{
    return left.name == right.name && left.vendor == right.vendor &&
           left.compute_units == right.compute_units;
}

/// The data that a kernel was tuned on, and how it was checked and timed, do not make it another kernel.
Match match_of(const ProblemInfo& problem, const ProblemInfo& tuned)
{
    const bool is_same_size = problem.variables == tuned.variables;
    const bool is_same_device = is_same_model(problem.device, tuned.device);
    // These parts follow the variables and the device, so they can be compared only where both are the same.
    const bool is_same_launch = have_same_part(problem, tuned, "options") &&
                                have_same_part(problem, tuned, "arguments") &&
                                have_same_part(problem, tuned, "geometry");
    if (!have_same_part(problem, tuned, "source") || (is_same_size && is_same_device && !is_same_launch))
        return Match::outdated;
    if (!is_same_device)
        return Match::similar_device;
    return is_same_size ? Match::exact : Match::nearest_size;
}

}  // namespace

double size_distance(const Variables& left, const Variables& right)
{
    double sum = 0;
    for (const auto& [name, value] : left)
        sum += right.contains(name) ? value_distance(value, right.at(name)) : other_kind_distance;
    for (const auto& [name, value] : right)
        sum += left.contains(name) ? 0 : other_kind_distance;
    return sum;
}

std::vector<Guess> rank_winners(const ProblemInfo& problem, std::span<const Winner> winners)
{
    const Device& device = problem.device;
    const auto rank_of = [&](const Winner& winner) {
        const ProblemInfo& tuned = winner.problem;
        return std::tuple(match_of(problem, tuned), !is_same_model(device, tuned.device),
                          device.vendor != tuned.device.vendor,
                          size_distance(problem.variables, tuned.variables),
                          std::abs(device.compute_capability - tuned.device.compute_capability),
                          value_distance(device.compute_units, tuned.device.compute_units),
                          device.driver != tuned.device.driver, winners.data() - &winner);
    };
    std::vector<std::pair<decltype(rank_of(winners[0])), const Winner*>> ranked;
    // What suits a CPU is a worse guess for a GPU than the defaults are, and the other way round.
    for (const Winner& winner : winners)
        if (winner.problem.name == problem.name && winner.problem.device.type == device.type)
            ranked.emplace_back(rank_of(winner), &winner);
    std::ranges::sort(ranked, [](const auto& left, const auto& right) { return left.first < right.first; });

    std::vector<Guess> guesses;
    guesses.reserve(ranked.size());
    for (const auto& [rank, winner] : ranked)
        guesses.push_back({winner, std::get<Match>(rank)});
    return guesses;
}

const WinnerEntry* entry_here(const ProblemInfo& problem, std::span<const WinnerEntry> entries)
{
    const WinnerEntry* here = nullptr;
    for (const WinnerEntry& entry : entries)
        if (entry.problem.name == problem.name && match_of(problem, entry.problem) == Match::exact)
            here = &entry;
    return here;
}

void require_not_wrong(const WinnerEntry* here, const Configuration& config)
{
    if (here == nullptr)
        return;
    if (const auto& wrong = here->wrong)
        if (const auto known = std::ranges::find(*wrong, config, &WrongConfig::config); known != wrong->end())
            throw InputError(fmt::format("{} failed when {} was tuned: {}{}{}", to_string(config),
                                         title_of(here->problem), to_string(known->status),
                                         known->message.empty() ? "" : ": ", known->message));
    if (!here->winner && !(here->wrong && here->wrong->empty()))
        throw InputError(
            fmt::format("no configuration was right when {} was tuned, so {} cannot be trusted there",
                        title_of(here->problem), to_string(config)));
}

ValueIndices adopt_config(const Problem& problem, const Configuration& values)
{
    const std::vector<Parameter>& parameters = problem.space().parameters();
    ValueIndices config = problem.default_config();
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const auto& [name, allowed] = parameters[i];
        const Value* value = values.find(name);
        if (value == nullptr)
            continue;
        const auto found = std::ranges::find(allowed, *value);
        if (found == allowed.end())
            throw InputError(fmt::format("{} is not a value of '{}' here", value->to_string(), name));
        config[i] = static_cast<std::uint32_t>(found - allowed.begin());
    }
    if (const Constraint* broken = problem.space().broken_by(config))
        throw InputError(fmt::format("it breaks the constraint '{}'", broken->text));
    if (!problem.space().is_valid(config))
        throw InputError("it is not valid here");
    return config;
}

}  // namespace hone::detail

namespace hone {

std::string_view to_string(Match match)
{
    switch (match) {
    case Match::forced: return "forced";
    case Match::exact: return "exact";
    case Match::nearest_size: return "nearest_size";
    case Match::similar_device: return "similar_device";
    case Match::outdated: return "outdated";
    case Match::defaults: break;
    }
    return "defaults";
}

std::string to_string(const Choice& choice)
{
    const std::string size = choice.tuned_variables.empty() ? "" : " at " + to_string(choice.tuned_variables);
    const auto reason = [&]() -> std::string {
        switch (choice.match) {
        case Match::forced: return "forced by the caller";
        case Match::exact: return "the best for this device and size";
        case Match::nearest_size: return fmt::format("the best{}, the nearest size", size);
        case Match::similar_device:
            return fmt::format("the best{} on {}, a similar device", size, choice.tuned_device);
        case Match::outdated:
            return fmt::format("the best{} on {} before the kernel changed", size, choice.tuned_device);
        case Match::defaults: break;
        }
        return "the defaults: no stored winner applies";
    };
    return fmt::format("{} ({}{}{})", to_string(choice.config), reason(),
                       choice.provisional ? "; provisional: it has not met the final checks" : "",
                       choice.missing_database.empty() ? ""
                                                       : "; there is no database " + choice.missing_database);
}

}  // namespace hone
