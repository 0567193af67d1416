#include "runtime/routine_call.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "base/text.hpp"
#include "runtime/call_cache.hpp"
#include "runtime/lookup.hpp"
#include "runtime/routine_winners.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_routine_guesses = 4;

/// A routine's space, for judging single configurations: listing it would cost more than a build.
class RoutineBounds {
public:
    explicit RoutineBounds(const Routine& routine)
        : parameters_(routine.parameters()), rules_(routine.rules())
    {
    }

    void check_names(const Configuration& values) const
    {
        std::vector<std::string> names;
        std::ranges::transform(parameters_, std::back_inserter(names), &Parameter::name);
        for (const auto& [name, value] : values)
            if (std::ranges::find(names, name) == names.end())
                throw InputError(
                    fmt::format("there is no parameter '{}'; there are {}", name, join(names, ", ")));
    }

    [[nodiscard]] std::optional<std::string> unknown_value(const Configuration& values) const
    {
        for (const auto& [name, offered] : parameters_)
            if (values.contains(name) && std::ranges::find(offered, values.at(name)) == offered.end())
                return fmt::format("{} is not among the values of '{}' here: {}", values.at(name).to_string(),
                                   name, Value(offered).to_string());
        return std::nullopt;
    }

    /// Why `values`, which name every parameter, are not in the space.
    [[nodiscard]] std::optional<std::string> obstacle(const Configuration& values) const
    {
        if (auto reason = unknown_value(values))
            return reason;
        for (const Rule& rule : rules_) {
            Configuration read;
            for (const std::string& name : rule.parameters)
                read.set(name, values.at(name));
            if (!rule.holds(read))
                return fmt::format("it breaks the constraint '{}'", rule.text);
        }
        return std::nullopt;
    }

private:
    std::vector<Parameter> parameters_;
    std::vector<Rule> rules_;
};

/// `values`, with those of `changes` that it has a name for.
Configuration overlaid(Configuration values, const Configuration& changes)
{
    for (const auto& [name, value] : changes)
        if (values.contains(name))
            values.set(name, value);
    return values;
}

[[noreturn]] void refuse_forced(const Device& device, const std::string& reason)
{
    throw InputError(fmt::format("the forced configuration cannot run on {}: {}", device.name, reason));
}

Variables variables_of(const RoutineCall& call)
{
    Variables variables = routine_kinds().at(call.routine).defaults;
    for (const auto& [name, value] : call.variables)
        variables.set(name, value);
    return variables;
}

Prepared build_routine(const RoutineCall& call, std::span<const WinnerEntry> entries, ProgramCache& programs)
{
    ProblemInfo info{.name = call.routine, .variables = variables_of(call), .device = programs.device().info};
    const auto routine = routine_kinds().at(call.routine).make(info.variables, info.device);
    if (std::ranges::any_of(
            entries, [&](const WinnerEntry& tuned) { return is_kin(info.device, tuned.problem.device); }))
        info.identity = identity_of(*routine);
    Configuration forced = call.config;
    for (const auto& [name, value] : call.required)
        forced.set(name, value);
    Prepared prepared = prepare_first(
        routine_choices(*routine, info, winners_of(entries), forced),
        [&](const Configuration& values) { return routine->plan(values); }, programs,
        call.config.empty() ? entry_here(info, entries) : nullptr);
    if (!call.config.empty())
        prepared.choice.match = Match::forced;
    prepared.choice.missing_database = missing_named_database(call.database);
    return prepared;
}

}  // namespace

std::vector<Choice> routine_choices(const Routine& routine, const ProblemInfo& info,
                                    std::span<const Winner> winners, const Configuration& forced)
{
    const RoutineBounds bounds(routine);
    bounds.check_names(forced);
    const Configuration defaults = routine.defaults();
    const auto is_relevant = [&](const ProblemInfo& tuned) {
        try {
            return is_kin(info.device, tuned.device) &&
                   (tuned.variables == info.variables || routine.can_learn_from(tuned.variables));
        } catch (const InputError&) {
            return false;  // a user's own campaign of the same name
        }
    };

    std::vector<Choice> choices;
    for (const auto& [winner, match] : rank_winners(info, winners)) {
        const ProblemInfo& tuned = winner->problem;
        const Configuration values = overlaid(overlaid(defaults, winner->config), forced);
        if (choices.size() < max_routine_guesses && is_relevant(tuned) &&
            std::ranges::find(choices, values, &Choice::config) == choices.end() && !bounds.obstacle(values))
            choices.push_back({match, values, tuned.variables, tuned.device.name, {}, winner->provisional});
    }
    const Configuration last = overlaid(defaults, forced);
    const std::optional<std::string> obstacle = forced.empty() ? std::nullopt : bounds.obstacle(last);
    if (!obstacle)
        choices.push_back({.config = last});
    else if (choices.empty())
        refuse_forced(info.device, *obstacle);
    return choices;
}

void check_forced_values(const RoutineCall& call, const Device& device)
{
    const RoutineBounds bounds(*routine_kinds().at(call.routine).make(variables_of(call), device));
    bounds.check_names(call.config);
    if (const auto reason = bounds.unknown_value(call.config))
        refuse_forced(device, *reason);
}

Prepared prepare_routine(cl_command_queue queue, const RoutineCall& call)
{
    if (queue == nullptr)
        throw InputError("there is no command queue");
    ProgramCache programs(context_of(cl::CommandQueue(queue, true)), default_program_folder());
    return build_routine(call, routine_entries(call.routine, call.database), programs);
}

std::shared_ptr<const Prepared> cached_routine(cl_command_queue queue, const RoutineCall& call)
{
    CallCache& cache = CallCache::instance();
    return cache.get(queue, call, [&](ProgramCache& programs) {
        return build_routine(call, *cache.winners(call.routine, call.database), programs);
    });
}

}  // namespace hone::detail
