#include "routines/gemm/choice.hpp"

#include <algorithm>
#include <cmath>

#include "routines/gemm/config.hpp"
#include "routines/gemm/routine.hpp"
#include "runtime/lookup.hpp"
#include "runtime/routine_winners.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_gemm_guesses = 4;

/// Layout matters, but less than a factor of two in one side does.
double gemm_distance(const GemmProblem& left, const GemmProblem& right)
{
    double sum = (left.a.is_transposed != right.a.is_transposed ? 0.3 : 0) +
                 (left.b.is_transposed != right.b.is_transposed ? 0.3 : 0);
    for (const auto side : {&GemmProblem::m, &GemmProblem::n, &GemmProblem::k, &GemmProblem::batch})
        sum += std::abs(std::log1p(static_cast<double>(left.*side)) -
                        std::log1p(static_cast<double>(right.*side)));
    return sum;
}

/// The share of the device that does useful work, going by idle units and by tiles that pass the edge.
double usefulness(const GemmConfig& config, const GemmProblem& problem, const Device& device)
{
    const auto real = [](std::uint64_t size) { return static_cast<double>(size); };
    const double sheets = real(problem.batch * config.split_k);
    const std::uint64_t n = problem.n * config.widening(problem);
    const double groups = sheets * real(divide_up(problem.m, config.tile_m) * divide_up(n, config.tile_n));
    return sheets * real(problem.m * n) / real(config.tile_m * config.tile_n) /
           std::max(groups, real(device.compute_units));
}

/// The winner's configuration, if it suits this problem. Throws InputError if it is not one of this routine.
std::optional<GemmConfig> adapt(const Winner& winner, const GemmProblem& tuned, const GemmProblem& problem,
                                const Device& device)
{
    GemmConfig config;
    config.set(winner.config);
    if (winner.problem.device.name != device.name && !is_safe_guess(config.method, problem, device))
        return std::nullopt;
    if (config.uses_tensor_cores() && is_thin_and_complex(problem) && !is_thin_and_complex(tuned))
        return std::nullopt;
    const double useful_then = usefulness(config, tuned, device);
    if (!may_split(config, problem, device))
        config.split_k = 1;
    if (gemm_obstacle(config, problem, device) || usefulness(config, problem, device) < 0.5 * useful_then)
        return std::nullopt;
    return config;
}

}  // namespace

ProblemInfo gemm_info(const GemmProblem& problem, const Device& device)
{
    ProblemInfo info{.name = "gemm", .variables = problem.variables(), .device = device};
    info.identity = identity_of(*gemm_kind().make(info.variables, device));
    return info;
}

std::vector<Choice> gemm_choices(const GemmProblem& problem, const Device& device,
                                 std::span<const Winner> winners)
{
    const ProblemInfo info = gemm_info(problem, device);
    std::vector<std::pair<std::pair<bool, double>, Choice>> ranked;
    for (const auto& [winner, match] : rank_winners(info, winners)) {
        const ProblemInfo& stored = winner->problem;
        try {
            const GemmProblem tuned = gemm_problem_of(stored.variables);
            if (tuned.precision != problem.precision || !is_kin(device, stored.device))
                continue;
            if (const auto config = adapt(*winner, tuned, problem, device))
                ranked.push_back({{match == Match::outdated, gemm_distance(problem, tuned)},
                                  {match,
                                   config->values(),
                                   stored.variables,
                                   stored.device.name,
                                   {},
                                   winner->provisional}});
        } catch (const InputError&) {
            continue;  // a user's own campaign of the same name
        }
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });

    std::vector<Choice> choices;
    for (std::size_t i = 0; i < std::min(ranked.size(), max_gemm_guesses); ++i)
        choices.push_back(std::move(ranked[i].second));
    choices.push_back({.config = default_gemm_config(problem, device).values()});
    return choices;
}

}  // namespace hone::detail
