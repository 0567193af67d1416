// These need NVRTC and no GPU. CI installs it, and sets $HONE_NVRTC_PATH, which makes its absence a failure.

#include "backend/cuda/comparer.hpp"
#include "backend/cuda/module.hpp"
#include "campaign/campaign.hpp"
#include "evaluate/worker/observer.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

const Device hopper{.name = "H100", .compute_units = 132, .compute_capability = 90, .backend = "cuda"};

bool lacks_nvrtc()
{
    return cuda::why_no_nvrtc() && !environment_variable("HONE_NVRTC_PATH");
}

Plan cuda_plan(const std::string& name, const std::string& code, const std::string& more = "")
{
    const CampaignFile file = CampaignFile::parse(R"(
parameters: {T: [float], N: [4]}
arguments:
  y: {type: float, shape: [64], role: output}
  n: {type: int, value: 64}
  tile: {type: float, shape: [64], space: local}
  weights: {type: float, shape: [4], space: constant}
kernels:
  - {language: cuda, name: ')" + name + "', code: \"" +
                                                      code + "\", groups: [1], local: [64]" + more + "}\n",
                                                  "cuda.yaml");
    const auto problem = file.bind(file.combinations()[0], hopper, 1);
    return problem->plan(problem->default_config());
}

std::string refusal_of(const Plan& plan)
{
    cuda::Context context(hopper);
    const BuildResult built = cuda::build(context, plan.programs[0], "", {});
    INFO(built.log);
    REQUIRE(built.module);
    REQUIRE(built.module->binary().empty());
    return error_of<BadSignature>([&] { std::ignore = built.module->kernel(plan, plan.launches[0]); });
}

TEST_CASE(
    "a templated kernel is instantiated with the parameters in its name, and its log tells its registers" *
    doctest::skip(lacks_nvrtc()))
{
    const Plan plan =
        cuda_plan("maths::twice<T, N>",
                  R"(#include <stdint.h>\n#include <math.h>\nnamespace maths { template <class U, int K> )"
                  "__global__ void twice(U* __restrict__ y, int64_t n) { y[n % K] = std::sqrt(M_PI); } }",
                  ", options: -std=c++14");
    const cuda::Compilation compiled = cuda::compile(plan.programs[0], "--ptxas-options=-v", 90);
    INFO(compiled.log);
    REQUIRE(compiled.names.size() == 1);
    CHECK(compiled.names[0].starts_with("_ZN5maths5twiceIfLi4EE"));
    CHECK(compiled.image.at(1) == std::byte{'E'});
    const Metrics resources = resources_in_log(compiled.log, plan.launches[0].kernel);
    CHECK(resources.at("registers") > 0);
    CHECK(resources.at("spill_bytes") == 0);
}

TEST_CASE("arguments that a CUDA kernel does not take are the campaign's fault" *
          doctest::skip(lacks_nvrtc()))
{
    CHECK_CONTAINS(refusal_of(cuda_plan("f", "__global__ void f(float* y) {}")),
                   "'args' passes 2 arguments, but 'f' takes another number");
    CHECK_CONTAINS(refusal_of(cuda_plan("f", "__global__ void f(double* y, int n) {}")),
                   "'y' in 'args' is a buffer of float, but 'f' takes another type as its parameter 1");
    CHECK_CONTAINS(refusal_of(cuda_plan("f", "__global__ void f(float4* y, float n) {}")),
                   "'n' in 'args' is a value of type int");
    CHECK_CONTAINS(refusal_of(cuda_plan("g<N>", "__global__ void f(float* y, int n) {}")),
                   "\"g\" is undefined");
}

TEST_CASE("a CUDA source that does not compile gives the line, and a bad option is told apart" *
          doctest::skip(lacks_nvrtc()))
{
    cuda::Context context(hopper);
    const Plan plan = cuda_plan("f", R"(__global__ void f(float* y, int n) {\n y[0] = nonsense; })");
    const BuildResult built = cuda::build(context, plan.programs[0], "", {});
    CHECK_FALSE(built.module);
    CHECK_CONTAINS(built.log, "cuda.yaml(10): error: identifier \"nonsense\" is undefined");
    CHECK_FALSE(built.has_bad_options);
    CHECK(cuda::build(context, plan.programs[0], "--nonsense", {}).has_bad_options);
}

TEST_CASE("the CUDA kernels of Hone and of its examples compile" * doctest::skip(lacks_nvrtc()))
{
    std::vector<Plan> plans{cuda::comparing_plan(hopper)};
    for (const char* name : {"configs/stencil_cuda.yaml", "test/campaigns/faults_cuda.yaml"}) {
        const CampaignFile file = CampaignFile::parse(read_file(source_path(name)), source_path(name));
        const auto problem = file.bind(file.combinations()[0], hopper, 1);
        plans.push_back(problem->plan(problem->default_config()));
    }
    for (const Plan& plan : plans) {
        const cuda::Compilation compiled = cuda::compile(plan.programs[0], "", 80);
        INFO(compiled.log);
        CHECK(compiled.names.size() == plan.launches.size());
    }
}

}  // namespace
}  // namespace hone::detail
