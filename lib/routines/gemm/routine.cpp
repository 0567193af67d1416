#include "routines/gemm/routine.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "plan/likeness.hpp"
#include "plan/vendor.hpp"
#include "routines/gemm/defaults.hpp"
#include "routines/gemm/estimate.hpp"
#include "routines/gemm/miniature.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/gemm/reference.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// The share of a CPU that does useful work, going by idle units and by tiles that pass the edge.
double usefulness(const GemmConfig& config, const GemmProblem& problem, const Device& device)
{
    const auto real = [](std::uint64_t size) { return static_cast<double>(size); };
    const double sheets = real(problem.batch * config.split_k);
    const std::uint64_t n = problem.n * config.widening(problem);
    const double groups = sheets * real(divide_up(problem.m, config.tile_m) * divide_up(n, config.tile_n));
    return sheets * real(problem.m * n) / real(config.tile_m * config.tile_n) /
           std::max(groups, real(group_units(device)));
}

/// The product of the factors by which the sides differ. Up to `near_factor`, two sizes are near.
double size_factor(const GemmProblem& one, const GemmProblem& other)
{
    double factor = 1;
    for (const auto side : {&GemmProblem::m, &GemmProblem::n, &GemmProblem::k, &GemmProblem::batch}) {
        const auto [less, more] = std::minmax(one.*side, other.*side);
        factor *= static_cast<double>(more + 1) / static_cast<double>(less + 1);
    }
    return factor;
}

constexpr double near_factor = 8;

/// Layout matters, but less than a factor of two in one side does.
std::vector<double> gemm_coordinates(const Variables& variables)
{
    const GemmProblem problem = gemm_problem_of(variables);
    const auto scale = [](std::uint64_t side) { return std::log1p(static_cast<double>(side)); };
    return {scale(problem.m),
            scale(problem.n),
            scale(problem.k),
            scale(problem.batch),
            problem.a.is_transposed ? 0.3 : 0,
            problem.b.is_transposed ? 0.3 : 0,
            other_kind_distance * static_cast<double>(problem.precision)};
}

class GemmRoutine : public Routine {
public:
    GemmRoutine(const GemmProblem& problem, Device device) : problem_(problem), device_(std::move(device))
    {
        check_scalar(device_, problem_.types().sum.scalar);
    }

    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        return gemm_parameters(problem_, device_);
    }
    [[nodiscard]] std::vector<Rule> rules() const override { return gemm_rules(problem_, device_); }
    [[nodiscard]] Configuration defaults() const override { return default_config().values(); }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        return gemm_plan(problem_, GemmConfig::of(values), device_);
    }

    /// More can run than is worth searching.
    [[nodiscard]] std::optional<std::string> obstacle(const Configuration& values) const override
    {
        return gemm_obstacle(GemmConfig::of(values), problem_, device_);
    }

    /// That of the dense problem, which is the one that a campaign tunes.
    [[nodiscard]] Named<std::string> identity() const override
    {
        return GemmRoutine(gemm_problem_of(problem_.variables()), device_).Routine::identity();
    }

    [[nodiscard]] bool can_learn_from(const Variables& tuned) const override
    {
        return tuned.at("precision").as_text() == problem_.types().name;
    }

    [[nodiscard]] std::optional<Configuration> adapt(const ProblemInfo& tuned,
                                                     const Configuration& values) const override
    {
        GemmConfig config;
        try {
            config.set(values);
        } catch (const InputError&) {
            return std::nullopt;  // a user's own campaign of the same name
        }
        const GemmProblem other = gemm_problem_of(tuned.variables);
        if (tuned.device.name != device_.name &&
            stable_name(tuned.device.name) != stable_name(device_.name) &&
            !is_safe_guess(config.method, problem_, device_))
            return std::nullopt;
        if (config.uses_tensor_cores() && is_thin_and_complex(problem_) && !is_thin_and_complex(other))
            return std::nullopt;
        if (config.method != GemmMethod::vector && device_.type == "gpu")
            return adapt_by_estimate(config, other);
        // A GPU's kernel can win a tiny product on a CPU, and would take many times as long over a large one.
        if (device_.type == "cpu" && config.method != GemmMethod::vector &&
            size_factor(problem_, other) > near_factor)
            return std::nullopt;
        const double useful_then = usefulness(config, other, device_);
        if (!may_split(config, problem_, device_))
            config.split_k = 1;
        if (usefulness(config, problem_, device_) < 0.5 * useful_then)
            return std::nullopt;
        return config.values();
    }

    /// It needs no scratch memory, no inline assembly and only 16 work-items.
    [[nodiscard]] std::optional<Configuration> fallback() const override
    {
        return square_gemm_config(16).values();
    }

    [[nodiscard]] std::vector<KnownAnswer> known_answers(const Configuration& values) const override
    {
        const auto [small, config] = gemm_miniature(problem_, GemmConfig::of(values), device_);
        return {known_answer_of(std::make_shared<const GemmRoutine>(small, device_), config.values())};
    }

    [[nodiscard]] std::vector<Configuration> probes() const override
    {
        // Users' stored results are found by these, so the later methods have none.
        std::vector<Configuration> probes;
        for (const auto method : {GemmMethod::tiled, GemmMethod::vector, GemmMethod::mma, GemmMethod::wgmma})
            for (const std::uint64_t more : {0, 1})
                probes.push_back(
                    GemmConfig{method, 128, 128, 64, 64, 8, 4, 3, more, more, more, 1 + more}.values());
        return probes;
    }

    [[nodiscard]] Named<std::string> unread_inputs() const override
    {
        if (problem_.beta != 0.0)
            return {};
        return {{"c", "beta is 0"}};
    }

    [[nodiscard]] Named<Array> reference(const Named<Array>& inputs) const override
    {
        Named<Array> outputs;
        outputs.set("d", gemm_reference(problem_, {inputs.at("a"), inputs.at("b"), inputs.at("c")}));
        return outputs;
    }

    [[nodiscard]] Named<Tolerance> tolerances(const Named<Array>& inputs) const override
    {
        return {{"d", gemm_tolerance(problem_, {inputs.at("a"), inputs.at("b"), inputs.at("c")})}};
    }

private:
    [[nodiscard]] const GemmConfig& default_config() const
    {
        std::call_once(has_default_, [&] { default_ = default_gemm_config(problem_, device_); });
        return default_;
    }

    /// A winner must promise about as much here as the default does. At a size near its own, it gets credit
    /// for as much as the estimate was wrong about it there.
    [[nodiscard]] std::optional<Configuration> adapt_by_estimate(const GemmConfig& winner,
                                                                 const GemmProblem& other) const
    {
        constexpr double slack = 1.05;
        const double distance = size_factor(problem_, other);
        if (gemm_obstacle(winner, problem_, device_))
            return std::nullopt;
        if (distance == 1)
            return winner.values();
        const GemmEstimator here(problem_, device_), there(other, device_);
        const auto [config, cycles] = here.with_best_split(winner);
        const double loss = cycles / here.cycles(default_config());
        const auto loss_there = [&] {
            return there.cycles(winner) / there.cycles(default_gemm_config(other, device_));
        };
        if (loss <= slack || (distance <= near_factor && loss <= slack * loss_there()))
            return config.values();
        return std::nullopt;
    }

    GemmProblem problem_;
    Device device_;
    mutable std::once_flag has_default_;
    mutable GemmConfig default_;
};

}  // namespace

DispatchRequest gemm_request(const GemmProblem& problem, const Device& device)
{
    return {"gemm", problem.variables(), device, std::make_shared<GemmRoutine>(problem, device)};
}

std::vector<RoutineKind> gemm_kinds()
{
    return {{.name = "gemm",
             .winners = gemm_files().at("gemm_winners.json"),
             .defaults = GemmProblem{.m = 1024, .n = 1024, .k = 1024}.variables(),
             .size_variables = {"m", "n", "k", "batch"},
             .make =
                 [](const Variables& variables, const Device& device) {
                     return std::make_unique<const GemmRoutine>(gemm_problem_of(variables), device);
                 },
             .coordinates = gemm_coordinates}};
}

}  // namespace hone::detail
