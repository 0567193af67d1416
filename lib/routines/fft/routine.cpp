#include "routines/fft/plan.hpp"
#include "routines/fft/reference.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

class FftRoutine : public Routine {
public:
    FftRoutine(const Variables& variables, const Device& device) : planner_(fft_problem_of(variables), device)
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
             .make = [](const Variables& variables, const Device& device) {
                 return std::make_unique<const FftRoutine>(variables, device);
             }}};
}

}  // namespace hone::detail
