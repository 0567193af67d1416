#include <map>

#include <fmt/format.h>

#include "base/os/process.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

std::string doubling(const std::string& kernel, const std::string& parameters = "{K: [0]}")
{
    return "parameters: " + parameters + R"(
arguments:
  y: {type: float, shape: [64], role: output}
  x: {type: float, shape: [64]}
  n: {type: int, value: 64}
verify: {expected: {y: "2 * x[i]"}}
timeouts: {run_seconds: 1}
kernels:
  - )" + kernel +
           "\n";
}

std::map<int, std::string> statuses_by(const std::string& parameter, const nlohmann::json& tuning)
{
    std::map<int, std::string> statuses;
    for (const auto& result : tuning["results"])
        statuses[result["config"][parameter]] = result["status"];
    return statuses;
}

TEST_CASE("a C file is tuned on the host with OpenMP, and its results are stored")
{
    const ScratchFolder folder;
    const std::vector<std::string> tune{
        "tune", source_path("configs/transpose_host.yaml"), "--set", "n=100", "--device", "host"};
    const auto tuning = hone_json(folder, tune);
    CHECK(tuning["device"]["backend"] == "host");
    CHECK(tuning["evaluated"] == 6);
    CHECK(tuning["best"]["verified"] == true);
    CHECK(hone_json(folder, tune)["reused"] == 6);
    CHECK(hone_json(folder, {"best", tune[1], "--set", "n=100", "--device", "host"})["best"]["config"] ==
          tuning["best"]["config"]);
    CHECK_CONTAINS(run_hone(folder, {"export", tune[1], "--set", "n=100", "-o", folder / "t.hone"}).err,
                   "can launch only OpenCL kernels");
}

TEST_CASE("each fault of a host function gets its status")
{
    const ScratchFolder folder;
    folder.write("faults.cpp", R"(
template <int Fault>
void twice(float* y, float* x, unsigned long n)
{
    static_assert(Fault != 1, "no");
    static float factor = Fault == 9 ? 3 : 2;
    for (unsigned long i = Fault == 2; i < n + (Fault == 3); ++i)
        y[i] = factor * x[i];
    if (Fault == 4)
        x[7] = -1;
    if (Fault == 5)
        *(volatile float*)8 = 0;
    if (Fault == 6)
        throw 6;
    for (volatile long step = 0; Fault == 7 && step < 100000000000; step = step + 1) {}
})");
    const auto campaign =
        folder.write("faults.yaml", doubling("{source: faults.cpp, name: twice<K>}", "{K: range(10)}"));
    const auto tuning = hone_json(folder, {"tune", campaign});
    CHECK(statuses_by("K", tuning) == std::map<int, std::string>{{0, "ok"},
                                                                 {1, "compile_error"},
                                                                 {2, "incorrect"},
                                                                 {3, "incorrect"},
                                                                 {4, "incorrect"},
                                                                 {5, "crashed"},
                                                                 {6, "crashed"},
                                                                 {7, "timeout"},
                                                                 {8, "ok"},
                                                                 {9, "incorrect"}});
    CHECK_FALSE(contains(tuning["notices"].dump(), "'K'"));
}

TEST_CASE("a host function's own time counts only where the campaign says so, in C and in C++")
{
    const ScratchFolder folder;
    const std::string code =
        "float twice(float* restrict y, float* x, int n) { while (n--) y[n] = 2 * x[n]; return 125; }";
    for (const std::string name : {"own.c", "own.cpp"}) {
        folder.write(name, code);
        const auto time_with = [&](const std::string& keys) {
            const auto campaign =
                folder.write("own.yaml", doubling(fmt::format("{{name: twice, source: {}{}}}", name, keys)));
            return hone_json(folder, {"run", campaign})["results"][0]["time_ms"].get<double>();
        };
        CHECK(time_with(", returns_time: true") == 125);
        CHECK(time_with("") != 125);
    }
}

TEST_CASE("a named compiler that hangs is killed with its worker")
{
    const ScratchFolder folder;
    folder.write("f.cpp", "void f(float* y, float* x, int n) {}");
    folder.write("hang.sh", "echo $$ > \"$(dirname \"$0\")/pid\"; exec sleep 100");
    std::string campaign =
        doubling("{source: f.cpp, name: f, compiler: 'sh \"" + (folder / "hang.sh").string() + "\"'}");
    campaign.replace(campaign.find("run_seconds"), 3, "compile");
    CHECK(hone_json(folder, {"tune", folder.write("hang.yaml", campaign)}, 1)["results"][0]["status"] ==
          "timeout");
    CHECK(resident_bytes(std::stoi(read_file(folder / "pid"))) == 0);
}

TEST_CASE("a campaign that does not fit its language says why")
{
    const ScratchFolder folder;
    folder.write("few.c", "void f(float* y, float* x) {}");
    folder.write("wide.c", "void f(double* y, float* x, int n) {}");
    folder.write("wide.cpp", "void f(double* y, float* x, int n) {}");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"{source: few.c, name: f}", "too many arguments"},
        {"{source: wide.c, name: f}", "incompatible pointer type"},
        {"{source: wide.cpp, name: f}", "'y' in 'args' is a buffer of float, but 'f' takes another type"},
        {"{source: few.c, name: f, language: fortran}", "opencl, cuda, c"},
        {"{source: few.c, name: f, language: cuda, global: [64]}", "a CUDA kernel needs 'local'"},
        {"{source: few.c, name: f, global: [64], offset: [1]}", "only OpenCL has a global offset"},
        {"{source: few.c, name: f, language: opencl, global: [1], compiler: cc}",
         "only a function of 'language: c'"},
        {"{source: few.c, name: f}\n  - {code: f, name: f, global: [1]}", "this one's language is opencl"}};
    for (const auto& [kernel, reason] : cases) {
        const CommandResult result = run_hone(folder, {"tune", folder.write("bad.yaml", doubling(kernel))});
        CHECK(result.exit.code == 2);
        CHECK_CONTAINS(result.err, reason);
    }
}

TEST_CASE("OpenCL C in a file that ends in .c is still OpenCL C")
{
    const ScratchFolder folder;
    folder.write("twice.c", "kernel void f(global float* y, global float* x, int n) { y[get_global_id(0)] = "
                            "2 * x[get_global_id(0)]; }");
    const auto campaign = folder.write("twice.yaml", doubling("{source: twice.c, name: f, global: [64]}"));
    CHECK(hone_json(folder, {"run", campaign})["device"]["backend"] == "opencl");
    CHECK_CONTAINS(run_hone(folder, {"run", campaign, "--device", "host"}).err,
                   "language decides the back end");
    CHECK(hone_json(folder, {"devices"}).back()["backend"] == "host");
}

TEST_CASE("each fault of a CUDA kernel gets its status, or without a GPU, the campaign is refused")
{
    const ScratchFolder folder;
    Command command =
        hone_command(folder, {"tune", source_path("test/campaigns/faults_cuda.yaml"), "--json"});
    // Kernels crash here on purpose, so a GPU is used only if one is asked for.
    if (environment_variable("HONE_DEVICE") != "cuda") {
        command.environment.set("CUDA_VISIBLE_DEVICES", "-1");
        const CommandResult refused = run_command(command, 300);
        CHECK(refused.exit.code == 1);
        CHECK_CONTAINS(refused.err, "there is no CUDA device");
        return;
    }
    CHECK(statuses_by("FAULT", nlohmann::json::parse(run_command(command, 300).out)) ==
          std::map<int, std::string>{{0, "ok"},
                                     {1, "compile_error"},
                                     {2, "over_limits"},
                                     {3, "crashed"},
                                     {4, "timeout"},
                                     {5, "incorrect"},
                                     {6, "incorrect"},
                                     {7, "incorrect"},
                                     {8, "incorrect"},
                                     {9, "incorrect"},
                                     {10, "incorrect"},
                                     {11, "over_limits"},
                                     {100, "ok"}});
}

}  // namespace
}  // namespace hone::detail
