#include "base/npy.hpp"
#include "support/arrays.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

TEST_CASE("--input gives tune another data set, whose results best then finds")
{
    const ScratchFolder folder;
    folder.write("x.npy", format_npy(array_with(Scalar::f32, {1, 2, 3})));
    const std::string other =
        "x=" + folder.write("other.npy", format_npy(array_with(Scalar::f64, {4, 5, 6, 7, 8}))).string();
    const std::string file = folder.write("c.yaml", R"(
arguments:
  x: {type: float, fill: {file: x.npy}}
  y: {type: float, shape: [len(x)], role: output}
  debug: {type: int, shape: [1], role: output}
kernels:
  - for: {place: range(len(x))}
    kernels:
      - {name: k, global: [1], offset: [place],
         code: "kernel void k(global float* x, global float* y, global int* d) { y[get_global_id(0)] = x[get_global_id(0)]; }"}
verify: {expected: {y: "x[i]"}, ignore: [debug]}
)");
    const std::string summary = run_hone(folder, {"tune", file, "--input", other}).out;
    CHECK_CONTAINS(summary, "100% k, 5 launches");
    CHECK_CONTAINS(summary, "unchecked: debug");
    const auto resumed = hone_json(folder, {"tune", file, "--input", other});
    CHECK((resumed["reused"] == 1 && resumed["best"]["kernels"][0]["launches"] == 5));
    CHECK(hone_json(folder, {"best", file, "--input", other})["best"]["verified"] == true);
    CHECK_CONTAINS(run_hone(folder, {"best", file, "--input", other, "--format", "build"}).err, "loops");
    CHECK(hone_json(folder, {"tune", file})["best"]["kernels"][0]["launches"] == 3);
    CHECK_CONTAINS(run_hone(folder, {"report", "-o", "-"}).out, R"("space":{"valid":1.0)");
}

TEST_CASE("--sanitize shortens a loop, and finds a race in it")
{
    const ScratchFolder folder;
    const auto sanitized = [&](const std::string& target, int exit_code) {
        const std::string file = folder.write("c.yaml", R"(
variables: {steps: 1000}
arguments:
  y: {type: int, shape: [8], role: inout}
  next: {type: int, shape: [8], role: scratch}
  seen: {type: int, shape: [8], role: scratch}
kernels:
  - for: {t: range(steps)}
    kernels:
      - {name: k, global: [8], args: [next, y, seen], code: "kernel void k(global int* next, global int* y, global int* seen)
         { int i = get_global_id(0); next[i] = y[i] + 1; seen[)" +
                                                            target + R"(] = i; }"}
      - swap: [y, next]
verify: {expected: {y: "y[i] + steps"}}
)");
        return hone_json(folder, {"tune", file, "--sanitize"}, exit_code)["sanitized"];
    };
    CHECK(sanitized("i", 0)["variables"]["steps"] == 63);
    CHECK_CONTAINS(sanitized("0", 1)["message"].get<std::string>(), "data race");
}

}  // namespace
}  // namespace hone::detail
