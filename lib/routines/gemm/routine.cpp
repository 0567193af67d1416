#include "routines/gemm/routine.hpp"

#include "routines/gemm/plan.hpp"
#include "routines/gemm/reference.hpp"

namespace hone::detail {
namespace {

class GemmRoutine : public Routine {
public:
    GemmRoutine(const Variables& variables, Device device)
        : problem_(gemm_problem_of(variables)), device_(std::move(device))
    {
        check_scalar(device_, problem_.types().sum.scalar);
    }

    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        return gemm_parameters(problem_, device_);
    }
    [[nodiscard]] std::vector<Rule> rules() const override { return gemm_rules(problem_, device_); }
    [[nodiscard]] Configuration defaults() const override
    {
        return default_gemm_config(problem_, device_).values();
    }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        GemmConfig config;
        config.set(values);
        return gemm_plan(problem_, config, device_);
    }

    [[nodiscard]] std::vector<Configuration> probes() const override
    {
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
    GemmProblem problem_;
    Device device_;
};

}  // namespace

RoutineKind gemm_kind()
{
    return {.defaults = GemmProblem{.m = 1024, .n = 1024, .k = 1024}.variables(),
            .size_variables = {"m", "n", "k", "batch"},
            .make = [](const Variables& variables, const Device& device) {
                return std::make_unique<const GemmRoutine>(variables, device);
            }};
}

}  // namespace hone::detail
