#include "api/sanitizer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "evaluate/pool/pool.hpp"
#include "evaluate/pool/worker_link.hpp"
#include "plan/rehearsal.hpp"

namespace hone::detail {
namespace {

/// Oclgrind is an interpreter, about a thousand times slower than PoCL.
constexpr std::uint64_t small_enough_elements = 8192;
constexpr std::uint64_t few_enough_commands = 64;
constexpr double simulation_limit_seconds = 300;

/// An odd size stays odd, since ragged edges are where accesses go wrong.
Value halved(const Value& value)
{
    if (value.is_list()) {
        Value::List items;
        for (const Value& item : value.as_list())
            items.push_back(halved(item));
        return items;
    }
    return value.is_int() && value.as_int() > 32 ? Value(value.as_int() / 2 | value.as_int() % 2) : value;
}

std::uint64_t largest_argument(const Plan& plan)
{
    std::uint64_t largest = 0;
    for (const Argument& argument : plan.arguments)
        largest = std::max(largest, argument.has_memory() ? element_count(argument.shape) : 0);
    return largest;
}

/// Oclgrind exits 0 whatever it finds, so its log is the only verdict.
std::vector<std::string> oclgrind_command(const Device& device, const std::filesystem::path& log)
{
    return {"oclgrind",
            "--data-races",
            "--max-errors",
            "5",
            "--log",
            log.string(),
            "--max-wgsize",
            std::to_string(std::max<std::uint64_t>(device.max_work_group_size, 1024)),
            "--local-mem-size",
            std::to_string(std::max<std::uint64_t>(device.local_mem_size, 1 << 20)),
            "--constant-mem-size",
            std::to_string(std::clamp<std::uint64_t>(device.max_constant_size, 1 << 16, 1 << 30)),
            "--global-mem-size",
            std::to_string(std::uint64_t{1} << 31)};
}

/// A campaign's winner, at other sizes and on other devices.
struct WinnerTrials {
    const CampaignFile& campaign;
    const TuneOptions& options;
    std::uint64_t seed;
    const Configuration& winner;

    /// The problem with other variables, if the winner can be planned in it.
    std::shared_ptr<const Problem> resized(const Problem& problem, const Variables& variables) const
    {
        auto other = campaign.bind(variables, problem.info().device, seed);
        const auto config = other->space().find(winner);
        if (!config || !other->space().is_valid(*config))
            throw InputError(fmt::format("{} is not valid with {}", to_string(winner), to_string(variables)));
        std::ignore = other->plan(*config);
        return other;
    }

    /// The problem itself, then ever smaller ones.
    std::vector<std::shared_ptr<const Problem>> shrink(std::shared_ptr<const Problem> problem) const
    {
        std::vector ladder{std::move(problem)};
        for (;;) {
            const Plan plan = ladder.back()->plan(ladder.back()->space().find(winner).value());
            std::vector<std::string> names;
            if (largest_argument(plan) > small_enough_elements)
                names = campaign.size_variables();
            if (rehearse(plan.steps, few_enough_commands).is_too_long)
                std::ranges::copy(campaign.loop_variables(), std::back_inserter(names));
            const Variables& variables = ladder.back()->info().variables;
            Variables halves;
            for (const std::string& name : names)
                if (const Value* value = variables.find(name); value != nullptr && halved(*value) != *value)
                    halves.set(name, halved(*value));
            try {
                if (halves.empty())
                    break;
                ladder.push_back(resized(*ladder.back(), with_variables(variables, halves)));
            } catch (const InputError&) {
                break;
            }
        }
        return ladder;
    }

    Outcome check_on(Evaluator& evaluator, const std::shared_ptr<const Problem>& problem,
                     bool is_simulated) const
    {
        MeasureSettings settings{.compile_seconds = campaign.measure().compile_seconds,
                                 .run_seconds = campaign.measure().run_seconds};
        if (is_simulated)
            settings.run_seconds = simulation_limit_seconds;
        const auto make_workload = [problem, is_simulated, workload_seed = seed] {
            Workload workload = problem->workload(workload_seed);
            return is_simulated ? Workload{.seed = workload.seed, .inputs = std::move(workload.inputs)}
                                : workload;
        };
        const ValueIndices config = problem->space().find(winner).value();
        evaluator.submit({.task = Task::check,
                          .candidates = {{config, problem->plan(config)}},
                          .workload = std::make_shared<SharedWorkload>(make_workload, settings)});
        std::string obstacle = "interrupted";
        try {
            while (!options.is_cancelled || !options.is_cancelled())
                if (auto job_result = evaluator.wait(std::chrono::milliseconds(100)))
                    return std::move(job_result->outcomes[0]);
        } catch (const InputError& error) {
            obstacle = error.what();
        }
        evaluator.cancel();
        return failure(Status::launch_error, obstacle);
    }
};

}  // namespace

Variables with_variables(Variables variables, const Variables& changes)
{
    std::vector<std::string> names;
    for (const auto& [name, value] : variables)
        names.push_back(name);
    for (const auto& [name, value] : changes) {
        if (!variables.contains(name))
            throw InputError(
                fmt::format("the campaign has no variable '{}'{}", name, did_you_mean(name, names)));
        variables.set(name, value);
    }
    return variables;
}

void require_oclgrind()
{
    if (!find_program("oclgrind"))
        throw InputError(
            "--sanitize needs Oclgrind in PATH; on Debian and Ubuntu, install the package oclgrind");
}

Sanitized sanitize(const CampaignFile& campaign, const TuneOptions& options, std::uint64_t seed,
                   const std::shared_ptr<const Problem>& problem, const Configuration& winner,
                   Evaluator& device)
{
    const WinnerTrials trials{campaign, options, seed, winner};
    std::shared_ptr<const Problem> small = problem;
    if (options.sanitize_variables.empty()) {
        // A kernel may assume a least size, and its faults below that would be false alarms.
        auto ladder = trials.shrink(problem);
        while (ladder.size() > 1 && !trials.check_on(device, ladder.back(), false).is_ok())
            ladder.pop_back();
        small = ladder.back();
    } else {
        small =
            trials.resized(*problem, with_variables(problem->info().variables, options.sanitize_variables));
    }

    const TemporaryFolder folder;
    const auto log = folder.path() / "oclgrind.log";
    const auto launcher = oclgrind_command(problem->info().device, log);
    // Guard zones would make an overrun a legal access to the larger buffer.
    const auto simulator = make_pool({.devices = {discover_devices(launcher).at(0)},
                                      .compilers = 1,
                                      .launcher = launcher,
                                      .has_guards = false});
    const Outcome outcome = trials.check_on(*simulator, small, true);

    std::string message(trim(std::filesystem::exists(log) ? read_file(log) : ""));
    if (message.empty() && !outcome.is_ok())
        message = "it did not finish under Oclgrind: " + outcome.message +
                  (outcome.status == Status::timeout ? "; give a smaller size with --sanitize-set" : "");
    return {.is_clean = message.empty(), .variables = small->info().variables, .message = message};
}

}  // namespace hone::detail
