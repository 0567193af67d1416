#include "routines/fft/routine.hpp"

#include <algorithm>
#include <cmath>

#include "routines/fft/miniature.hpp"
#include "routines/fft/plan.hpp"
#include "routines/fft/reference.hpp"
#include "routines/fft/steps.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// Whether two axes get the same kind of pass, with a tile of about the same size.
bool are_near_axes(const FftAxis& left, const FftAxis& right)
{
    if ((left.inner == 1) != (right.inner == 1) ||
        needs_bluestein(left.length) != needs_bluestein(right.length))
        return false;
    if (needs_bluestein(left.length))
        return padded_length(left.length) == padded_length(right.length);
    return 4 * std::max(left.length, right.length) <= 5 * std::min(left.length, right.length);
}

/// The nearest winner is the one whose lengths differ by the least factors. The outer batch is no part of it.
std::vector<double> fft_coordinates(const Variables& variables)
{
    constexpr std::size_t max_long_axes = 31;
    std::vector<double> coordinates;
    for (const FftAxis& axis : fft_problem_of(variables).long_axes())
        coordinates.insert(coordinates.end(), {std::log2(static_cast<double>(axis.length)),
                                               std::log2(static_cast<double>(axis.inner)) / 16});
    coordinates.resize(2 * max_long_axes);
    return coordinates;
}

class FftRoutine : public Routine {
public:
    FftRoutine(FftProblem given, const Device& device, std::optional<FftLayouts> layouts = {})
        : planner_(std::make_shared<const FftPlanner>(std::move(given), device, std::move(layouts)))
    {
        check_scalar(device, problem().type().scalar);
    }

    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        return fft_parameters(problem(), planner_->device());
    }

    [[nodiscard]] std::vector<Rule> rules() const override
    {
        return {{"item_elements is 16 with several lanes, where a group is one work-item",
                 {"lanes", "item_elements"},
                 [](const Configuration& values) {
                     return values.at("lanes") == 1 || values.at("item_elements") == 16;
                 }}};
    }

    [[nodiscard]] Configuration defaults() const override
    {
        return default_fft_config(problem(), planner_->device()).values();
    }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        return planner_->plan(FftConfig::of(values));
    }

    /// It has no vectors and the shortest butterflies.
    [[nodiscard]] std::optional<Configuration> fallback() const override
    {
        const FftConfig usual = default_fft_config(problem(), planner_->device());
        return FftConfig{.radix = 4,
                         .tile = 512,
                         .item_elements = 8,
                         .local_kib = usual.local_kib,
                         .twiddles = FftTwiddles::table}
            .values();
    }

    [[nodiscard]] std::vector<KnownAnswer> known_answers(const Configuration& values) const override
    {
        const auto small = std::make_shared<const FftRoutine>(can_check_in_full() ? *this : miniature());
        const FftLayouts &layouts = small->planner_->layouts(), dense = FftLayouts::dense(small->problem());
        if (small->problem().elements() <= 1 << 15 && layouts.x.strides == dense.x.strides &&
            layouts.y.strides == dense.y.strides)
            return {known_answer_of(small, values)};
        return {sparse_fft_answer(small->problem(), layouts, small->plan(values))};
    }

    [[nodiscard]] std::vector<Configuration> probes() const override
    {
        // Each holds as long a line as any default, so that it pads no problem past 2^31 that would run.
        return {FftConfig{.local_kib = 200}.values(),
                FftConfig{.lanes = 2, .local_kib = 512, .twiddles = FftTwiddles::table}.values()};
    }

    [[nodiscard]] std::vector<std::string_view> templates() const override
    {
        std::vector<std::string_view> texts;
        for (const char* name :
             {"fft.cl", "fft_pass.cl", "fft_radix.cl", "fft_stage.cl", "fft_tile.cl", "fft_weigh.cl"})
            texts.push_back(fft_files().at(name));
        if (problem().real_axis)
            texts.insert(texts.end(), {fft_files().at("fft_untangle.cl"), fft_files().at("fft_view.cl")});
        return texts;
    }

    /// The scaling and the outer batch change no kernel, nor does the direction of a complex transform.
    [[nodiscard]] bool can_learn_from(const Variables& tuned) const override
    {
        const FftProblem other = fft_problem_of(tuned);
        const auto kind_of = [](const FftProblem& either) {
            return std::tuple(either.is_double, either.x_type().lanes, either.y_type().lanes);
        };
        return kind_of(other) == kind_of(problem()) &&
               std::ranges::equal(other.long_axes(), problem().long_axes(), are_near_axes);
    }

    /// A tile that just held the tuned lengths may cost longer ones a pass.
    [[nodiscard]] std::optional<Configuration> adapt(const ProblemInfo& tuned,
                                                     const Configuration& config) const override
    {
        Configuration values = overlaid(defaults(), config);
        if (fft_problem_of(tuned.variables).long_axes() == problem().long_axes() || obstacle(values))
            return values;
        return step_count(values) <= step_count(defaults()) ? std::optional(values) : std::nullopt;
    }

    [[nodiscard]] Named<Array> reference(const Named<Array>& inputs) const override
    {
        Named<Array> outputs;
        outputs.set("y", fft_reference(problem(), inputs.at("x")));
        return outputs;
    }

    [[nodiscard]] Named<Tolerance> tolerances(const Named<Array>& /*inputs*/) const override
    {
        return {{"y", {.norm_rtol = problem().error_bound()}}};
    }

private:
    [[nodiscard]] const FftProblem& problem() const { return planner_->problem(); }

    [[nodiscard]] std::size_t step_count(const Configuration& values) const
    {
        std::size_t count = 0;
        for (const FftPhase& phase : fft_phases(problem(), FftConfig::of(values)))
            count += phase.steps.size();
        return count;
    }

    /// Whether a check can run the very plan of this problem.
    [[nodiscard]] bool can_check_in_full() const
    {
        const auto& [x, y] = planner_->layouts();
        const std::uint64_t most = max_checked_elements(problem(), planner_->device());
        return has_nested_strides(problem().x_shape(), x.strides) &&
               span_of(problem().x_shape(), x.strides).size <= most &&
               span_of(problem().y_shape(), y.strides).size <= most;
    }

    [[nodiscard]] FftRoutine miniature() const
    {
        const FftProblem small = fft_miniature(problem(), planner_->device());
        return {small, planner_->device(),
                planner_->is_for_call() ? std::optional(FftLayouts::dense(small)) : std::nullopt};
    }

    std::shared_ptr<const FftPlanner> planner_;
};

}  // namespace

DispatchRequest fft_request(const FftProblem& problem, const FftLayouts& layouts, const Device& device,
                            const Configuration& forced)
{
    auto routine = std::make_shared<const FftRoutine>(problem, device, layouts);
    if (!forced.empty())
        check_names(routine->parameters(), forced);
    return {"fft", problem.variables(), device, std::move(routine), forced};
}

std::vector<RoutineKind> fft_kinds()
{
    return {{.name = "fft",
             .winners = fft_files().at("fft_winners.json"),
             .defaults = FftProblem{{1024, 1024}, {0, 1}}.variables(),
             .size_variables = {"shape"},
             .selftests = {{{"shape", Value::List{12, 64}}, {"precision", "single"}},
                           {{"shape", Value::List{12, 64}}, {"precision", "double"}}},
             .make =
                 [](const Variables& variables, const Device& device) {
                     return std::make_unique<const FftRoutine>(fft_problem_of(variables), device);
                 },
             .coordinates = fft_coordinates,
             .later_variables = {"real", "norm"}}};
}

}  // namespace hone::detail
