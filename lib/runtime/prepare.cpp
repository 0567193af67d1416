#include "runtime/prepare.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runtime/lookup.hpp"

namespace hone::detail {
namespace {

/// A source that no longer compiles must not cost a build for each size that was ever tuned.
constexpr std::size_t max_winners_built = 8;

}  // namespace

std::shared_ptr<Launcher> make_launcher(Plan plan, ProgramCache& programs)
{
    std::vector<cl::Program> built;
    for (const Program& program : plan.programs) {
        const Build build = programs.get(program);
        if (!build.is_ok())
            throw InputError(fmt::format("the kernel does not build on {}:\n{}", programs.device().info.name,
                                         build.explanation()));
        built.push_back(build.program);
    }
    return std::make_shared<Launcher>(programs.device(), std::move(plan), built);
}

Prepared prepare_first(std::vector<Choice> choices, const std::function<Plan(const Configuration&)>& plan_of,
                       ProgramCache& programs, const WinnerEntry* here)
{
    std::vector<std::string> skipped;
    for (std::size_t i = 0;; ++i) {
        try {
            choices.at(i).skipped = skipped;
            require_not_wrong(here, choices[i].config);
            return {choices[i], make_launcher(plan_of(choices[i].config), programs)};
        } catch (const Error& error) {
            if (i + 1 == choices.size())
                throw;
            skipped.push_back(fmt::format("{}: {}", to_string(choices[i].config), error.what()));
        }
    }
}

Prepared prepare(const Problem& problem, std::span<const WinnerEntry> entries, ProgramCache& programs)
{
    const std::vector<Winner> winners = winners_of(entries);
    const auto launcher_of = [&](const ValueIndices& config) {
        require_not_wrong(entry_here(problem.info(), entries), problem.space().values(config));
        return make_launcher(problem.plan(config), programs);
    };
    std::vector<std::string> skipped;
    std::set<ValueIndices> tried;
    for (const auto& [winner, match] : rank_winners(problem.info(), winners)) {
        try {
            const ValueIndices config = adopt_config(problem, winner->config);
            if (!tried.insert(config).second)
                continue;
            auto launcher = launcher_of(config);
            const Configuration values = problem.space().values(config);
            // They differ if the campaign has gained or lost a parameter.
            return {{values == winner->config ? match : Match::outdated, values, winner->problem.variables,
                     winner->problem.device.name, skipped, winner->provisional},
                    std::move(launcher)};
        } catch (const Error& error) {
            skipped.push_back(fmt::format("{}, the best of {}: {}", to_string(winner->config),
                                          title_of(winner->problem), error.what()));
        }
        if (tried.size() == max_winners_built)
            break;
    }
    const ValueIndices config = problem.default_config();
    auto launcher = launcher_of(config);
    return {{.config = problem.space().values(config), .skipped = skipped}, std::move(launcher)};
}

}  // namespace hone::detail
