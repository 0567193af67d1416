#include "routines/fft/miniature.hpp"
#include "routines/fft/plan.hpp"
#include "routines/fft/reference.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

class FftRoutine : public Routine {
public:
    FftRoutine(FftProblem given, const Device& device) : planner_(std::move(given), device)
    {
        check_scalar(device, problem().type().scalar);
    }

    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        return fft_parameters(problem(), planner_.device());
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
        return default_fft_config(problem(), planner_.device()).values();
    }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        return planner_.plan(FftConfig::of(values));
    }

    /// It has no vectors and the shortest butterflies.
    [[nodiscard]] std::optional<Configuration> fallback() const override
    {
        const FftConfig usual = default_fft_config(problem(), planner_.device());
        return FftConfig{.radix = 4,
                         .tile = 512,
                         .item_elements = 8,
                         .local_kib = usual.local_kib,
                         .twiddles = FftTwiddles::table}
            .values();
    }

    [[nodiscard]] std::vector<KnownAnswer> known_answers(const Configuration& values) const override
    {
        const auto small = std::make_shared<const FftRoutine>(fft_miniature(problem(), planner_.device()),
                                                              planner_.device());
        if (small->problem().elements() <= 1 << 15)
            return {known_answer_of(small, values)};
        // This one's planner has Bluestein's tables already.
        const FftRoutine& planning = small->problem().shape == problem().shape ? *this : *small;
        return {sparse_fft_answer(small->problem(), planning.plan(values))};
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
        for (const auto& [name, text] : fft_files())
            if (name.ends_with(".cl"))
                texts.push_back(text);
        return texts;
    }

    /// The direction and the outer batch change no kernel.
    [[nodiscard]] bool can_learn_from(const Variables& tuned) const override
    {
        const FftProblem other = fft_problem_of(tuned);
        return other.is_double == problem().is_double && other.long_axes() == problem().long_axes();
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
    [[nodiscard]] const FftProblem& problem() const { return planner_.problem(); }

    FftPlanner planner_;
};

}  // namespace

std::vector<RoutineKind> fft_kinds()
{
    return {{.name = "fft",
             .winners = fft_files().at("fft_winners.json"),
             .defaults = {{"shape", Value::List{1024, 1024}},
                          {"axes", "all"},
                          {"inverse", false},
                          {"precision", "single"}},
             .size_variables = {"shape"},
             .selftests = {{{"shape", Value::List{12, 64}}, {"precision", "single"}},
                           {{"shape", Value::List{12, 64}}, {"precision", "double"}}},
             .make = [](const Variables& variables, const Device& device) {
                 return std::make_unique<const FftRoutine>(fft_problem_of(variables), device);
             }}};
}

}  // namespace hone::detail
