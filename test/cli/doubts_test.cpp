#include <fmt/format.h>

#include "hone/hone.hpp"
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
    CHECK_CONTAINS(run_hone(folder, {"tune", campaign_with(folder, "y[i] *= 1.00001f;",
                                                           "{expected: {y: 'y[i] * 1.00001'}}")})
                       .err,
                   "a kernel that skips most of it would pass");
}

TEST_CASE("a reference configuration that agrees only with itself is called suspect")
{
    const ScratchFolder folder;
    const std::string file = campaign_with(folder, "y[i] = W * x[i];", "{configuration: default}");
    CHECK_CONTAINS(run_hone(folder, {"tune", file}).err, "W=1, agrees only with itself");
    CHECK_CONTAINS(run_hone(folder, {"best"}).err, "agrees only with itself");
}

TEST_CASE("a kernel that remembers a sum, which no order of its inputs changes, does not win")
{
    const ScratchFolder folder;
    const auto file = folder.write("c.yaml", R"(
arguments:
  y: {type: int, shape: [1], role: output}
  x: {type: int, shape: [2], fill: {integers: 100000}}
  memo: {type: int, shape: [2], role: scratch}
kernels:
  - name: k
    global: [1]
    code: "kernel void k(global int* y, global int* x, global int* memo) { *y = memo[1] = *memo == 7 ? memo[1] : x[0] + x[1]; *memo = 7; }"
verify: {expected: {y: "x[0] + x[1]"}}
)");
    CHECK_CONTAINS(hone_json(folder, {"tune", file.string()}, 1)["results"][0]["message"].get<std::string>(),
                   "a launch with other inputs");
}

TEST_CASE("a leader stays provisional through an export and an import")
{
    for (const char* format : {"t4", "kernel-tuner"}) {
        const ScratchFolder folder, other;
        const std::string file = campaign_with(folder, "y[i] = x[i];", "{expected: {y: 'x[i]'}}");
        const std::string exported = (other / "results.json").string();
        const auto best_after_import = [&] {
            std::filesystem::remove(other / "hone.db");
            REQUIRE(run_hone(folder, {"export", "--format", format, "-o", exported}).exit.is_success());
            REQUIRE(run_hone(other, {"import", exported}).exit.is_success());
            return hone_json(other, {"best"})["best"];
        };
        (void)evaluate(Campaign::load(file), {{{"W", 1}}}, {.device = "cpu", .database = folder / "hone.db"});
        CHECK(best_after_import()["provisional"] == true);
        CHECK_CONTAINS(run_hone(folder, {"export", "--format", "header"}).out, "/* Provisional");
        REQUIRE(run_hone(folder, {"tune", file, "--max-evals", "1"}).exit.is_success());
        CHECK(best_after_import()["verified"] == true);
    }
}

TEST_CASE("a run that reuses only failures says how to run them again")
{
    const ScratchFolder folder;
    const std::string file = campaign_with(folder, "y[i] = 5;", "{expected: {y: 'x[i]'}}");
    CHECK(run_hone(folder, {"tune", file}).err.find("--retry-failed") == std::string::npos);
    CHECK_CONTAINS(run_hone(folder, {"tune", file}).err, "--retry-failed");
}

}  // namespace hone::detail
