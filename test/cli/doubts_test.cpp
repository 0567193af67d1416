#include <fmt/format.h>

#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

std::string campaign_with(const ScratchFolder& folder, const std::string& body, const std::string& verify)
{
    return folder
        .write("c.yaml", fmt::format(R"(
parameters: {{W: [1, 2]}}
arguments:
  y: {{type: float, shape: [64], role: inout}}
  x: {{type: float, shape: [64], fill: {{uniform: [1, 2]}}}}
kernels:
  - {{name: k, global: [64], code: "kernel void k(global float* y, global float* x) {{ int i = get_global_id(0) + 0 * W; {} }}"}}
verify: {}
)",
                                     body, verify))
        .string();
}

}  // namespace

TEST_CASE("a check that proves little is named when tuning, when resuming and beside the stored winner")
{
    const ScratchFolder folder;
    const std::string file = campaign_with(folder, "y[i] = 0;", "{expected: {y: '1e-9 * x[i]'}, atol: 1e-6}");
    for (const char* command : {"tune", "tune", "run", "best", "export"})
        CHECK_CONTAINS(run_hone(folder, {command, file}).err, "an output of zeros would pass");
    CHECK(hone_json(folder, {"best", file})["best"]["doubts"].size() == 1);
}

TEST_CASE("a sound check raises no doubt, and one of an inout that never changes does")
{
    const ScratchFolder folder;
    CHECK(hone_json(folder, {"tune", campaign_with(folder, "y[i] = x[i];",
                                                   "{expected: {y: 'x[i]'}}")})["best"]["verified"] == true);
    CHECK(hone_json(folder, {"best"})["best"]["doubts"].empty());
    CHECK_CONTAINS(run_hone(folder, {"tune", campaign_with(folder, "", "{expected: {y: 'y[i]'}}")}).err,
                   "a kernel that does nothing would pass");
}

TEST_CASE("a reference configuration that agrees only with itself is called suspect")
{
    const ScratchFolder folder;
    const std::string file = campaign_with(folder, "y[i] = W * x[i];", "{configuration: default}");
    CHECK_CONTAINS(run_hone(folder, {"tune", file}).err, "W=1, agrees only with itself");
}

TEST_CASE("a run that reuses only failures says how to run them again")
{
    const ScratchFolder folder;
    const std::string file = campaign_with(folder, "y[i] = 5;", "{expected: {y: 'x[i]'}}");
    CHECK(run_hone(folder, {"tune", file}).err.find("--retry-failed") == std::string::npos);
    CHECK_CONTAINS(run_hone(folder, {"tune", file}).err, "--retry-failed");
}

}  // namespace hone::detail
