#include "api/advice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "api/conversions.hpp"
#include "backend/backend.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

void add_build_changes(const Program& from, const Program& to, std::vector<std::string>& changes)
{
    for (const auto& [name, value] : to.defines) {
        // Where a source pastes tokens, even the parameters for the work-group become macros.
        if (name.starts_with("local_") && !contains(*to.source, name))
            continue;
        if (const std::string* old = from.defines.find(name); old == nullptr)
            changes.push_back(fmt::format("Add -D{}={} to the build options.", name, value));
        else if (*old != value)
            changes.push_back(fmt::format("Build with -D{0}={1} in place of -D{0}={2}.", name, value, *old));
    }
    if (from.options != to.options)
        changes.push_back(
            fmt::format("Build with the options '{}' in place of '{}'.", to.options, from.options));
}

void add_size_changes(const Launch& from, const Launch& to, std::vector<std::string>& changes)
{
    const auto spell = [](const Shape& local) { return local.empty() ? "NULL" : spell_size(local); };
    if (from.local != to.local)
        changes.push_back(
            fmt::format("Pass a work-group size (local_work_size) of {} in place of {}.{}", spell(to.local),
                        spell(from.local),
                        to.local.empty() ? "" : " The global size of each launch must be a multiple of it."));
    if (from.global != to.global)
        changes.push_back(fmt::format("Pass a global size of {} in place of {}.", spell_size(to.global),
                                      spell_size(from.global)));
}

void add_argument_change(const Argument& from, const Argument& to, std::vector<std::string>& changes)
{
    if (from.size_bytes() != to.size_bytes())
        changes.push_back(fmt::format("Give '{}' {} bytes{} in place of {}.", to.name, to.size_bytes(),
                                      to.kind == ArgumentKind::local ? " of local memory" : "",
                                      from.size_bytes()));
    const auto numbers = [](const Argument& argument) {
        const Array array{argument.type, {1}, argument.value};
        std::vector<std::string> lanes(argument.type.lanes);
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
            lanes[lane] = fmt::format("{}", array.get(lane));
        return join(lanes, ", ");
    };
    if (to.kind == ArgumentKind::value && from.value != to.value)
        changes.push_back(to.is_struct ? fmt::format("Pass '{}' as the campaign computes it.", to.name)
                                       : fmt::format("Pass {} for '{}' in place of {}.", numbers(to), to.name,
                                                     numbers(from)));
}

/// Empty if they differ in more than one launch's build, sizes and arguments.
std::vector<std::string> changes_between(const Plan& from, const Plan& to)
{
    std::vector<std::string> changes;
    if (from.launches.size() != 1 || to.launches.size() != 1 ||
        from.launches[0].kernel != to.launches[0].kernel ||
        from.launches[0].arguments != to.launches[0].arguments)
        return changes;
    add_build_changes(from.programs[0], to.programs[0], changes);
    add_size_changes(from.launches[0], to.launches[0], changes);
    for (const std::size_t index : to.launches[0].arguments)
        add_argument_change(from.arguments[index], to.arguments[index], changes);
    return changes;
}

}  // namespace

std::string advise(const Problem& problem, const Tuning& tuning)
{
    if (!tuning.best)
        return "";
    const Result& best = *tuning.best;
    const std::optional<Result>& own = tuning.baseline;
    if (!own || own->status != Status::ok)
        return fmt::format("The program's own configuration {}, so no change to the program can be advised.",
                           own ? "fails here" : "was not measured");
    if (tuning.space.valid == 1)
        return "The campaign holds only the program's own configuration. To look for a faster one, add "
               "values to "
               "its parameters.";
    if (own->config == best.config || std::ranges::count(tuning.ties, own->config) > 0)
        return "Leave the program as it is: no configuration that was tried is measurably faster.";

    std::vector<std::string> changes = changes_between(problem.plan(problem.default_config()),
                                                       problem.plan(resolve_config(problem, best.config)));
    if (changes.empty())
        changes.push_back(fmt::format("Do what the campaign does with {}.", to_string(best.config)));
    return fmt::format("In your program:\n  - {}\nThe captured launch then takes {} in place of {} on {}. {}",
                       join(changes, "\n  - "), format_duration(best.time_ms), format_duration(own->time_ms),
                       tuning.device.name,
                       best.verified ? "It was verified on that launch's data and sizes only."
                                     : "It is not verified.");
}

}  // namespace hone::detail
