// What Hone must get right on any driver. tools/test-driver runs it, on the device in $HONE_DEVICE.

#include <cstdlib>
#include <map>

#include "hone/opencl.hpp"
#include "routines/registry.hpp"
#include "runtime/prepare.hpp"
#include "support/hone_json.hpp"
#include "support/routine_calls.hpp"

namespace hone::detail {
namespace {

struct Driver {
    ScratchFolder folder;
    const Device& device = tested_device().info;
    cl::CommandQueue queue{tested_device().context, tested_device().device};

    [[nodiscard]] std::vector<std::string> on_device(std::vector<std::string> arguments) const
    {
        arguments.insert(arguments.end(), {"--device", std::to_string(device.index)});
        return arguments;
    }
};

TEST_CASE_FIXTURE(Driver, "each fault of a kernel gets its status, and the campaign goes on")
{
    const auto campaign = folder.write("faults.yaml", R"(
parameters: {FAULT: [0, 1, 3, 4, 5, 6, 8, 9, 11, 100]}
arguments:
  y: {type: float, shape: [4096], role: output}
  x: {type: float, shape: [4096], fill: {uniform: [-1, 1]}}
  count: {type: int, value: 4096}
kernels: [{source: faults.cl, name: scale, global: [4096], local: [64]}]
verify: {expected: {y: "2 * x[i] + 1"}, atol: 1e-6}
timeouts: {run_seconds: 2, compile_seconds: 30}
search: {strategy: brute_force}
)");
    folder.write("faults.cl", read_file(source_path("test/campaigns/faults.cl")));
    std::map<int, std::string> found;
    const auto tuning = hone_json(folder, on_device({"tune", campaign}));
    for (const auto& result : tuning.at("results"))
        found[result["config"]["FAULT"]] =
            result["status"].get<std::string>() + ": " + result["message"].get<std::string>();
    const std::map<int, std::string> expected{{0, "ok: "},
                                              {1, "compile_error: "},
                                              // A GPU may drop a write to nowhere.
                                              {3, device.type == "cpu" ? "crashed: " : ": "},
                                              {4, "timeout: "},
                                              {5, "index 2048"},
                                              {6, "never written"},
                                              {8, "past the end of 'y'"},
                                              {9, "changed its input 'x'"},
                                              {11, "over_limits: "},
                                              {100, "ok: "}};
    for (const auto& [fault, text] : expected)
        CHECK_CONTAINS(found[fault], text);
    CHECK_CONTAINS(found[1], "faults.cl:21");
}

constexpr std::string_view scaling_campaign = R"(
variables: {FACTOR: float, stage_size: 4}
arguments:
  y: {type: float, shape: [4], role: output}
  factor: {type: FACTOR, value: 3}
  stage: {type: float, shape: [stage_size], space: local}
kernels:
  - name: scale
    global: [4]
    code: |
      kernel void scale(global float* y, PARAMETER factor, local float* stage)
      {
          y[get_global_id(0)] = stage[get_local_id(0)] = factor;
      }
verify: {expected: {y: 3}}
)";

/// Its kernel takes a float under this name.
std::string campaign_taking(const std::string& type)
{
    std::string text(scaling_campaign);
    text.replace(text.find("PARAMETER"), 9, type);
    return text.insert(text.find("kernel void"), "typedef float real;\n      ");
}

TEST_CASE_FIXTURE(Driver, "an argument of the wrong type or too much local memory is refused, though another "
                          "process built the kernel")
{
    const auto output_of = [&](const char* type, const char* setting) {
        const auto campaign = folder.write("scale.yaml", campaign_taking(type));
        const CommandResult result = run_hone(folder, on_device({"run", campaign, "--set", setting}));
        return result.out + result.err;
    };
    CHECK_CONTAINS(output_of("real", "FACTOR=float"), "verified");
    CHECK_CONTAINS(output_of("float", "FACTOR=int"),
                   "is a value of type int, but the kernel takes 'float factor'");
    CHECK_CONTAINS(output_of("real", "FACTOR=int"), "is a value of type int, but the kernel takes '");
    CHECK_CONTAINS(output_of("real", "stage_size=2**28"), "over_limits");
}

TEST_CASE_FIXTURE(Driver, "an application's arguments are checked against a program from the cache too")
{
    const Campaign campaign = Campaign::from_yaml(campaign_taking("float"));
    const auto kernel_for = [&](const char* type) {
        return TunedKernel(campaign, queue,
                           {.variables = {{"FACTOR", type}}, .cache_folder = folder / "programs"});
    };
    const cl::Buffer y = buffer_with(queue, std::vector(4, 7.0F));
    for (int build = 0; build < 2; ++build) {
        CHECK_CONTAINS(error_of([&] { return kernel_for("int"); }), "the kernel takes 'float factor'");
        kernel_for("float")(y);
        CHECK(content_of<float>(queue, y) == std::vector(4, 3.0F));
    }
}

TEST_CASE_FIXTURE(Driver, "the selftest passes, with its compensated groups and every routine")
{
    const CommandResult result = run_command(hone_command(folder, on_device({"selftest", "--json"})), 1800);
    const auto report = nlohmann::json::parse(result.out);
    CHECK(result.exit.is_success());
    CHECK(report.at("groups").size() == 8);
    CHECK(report.at("routines").size() == 2 * routine_kinds().size());
    for (const char* section : {"groups", "routines"}) {
        for (const auto& entry : report.at(section)) {
            INFO(entry.dump());
            CHECK(entry.at("status").get<std::string>() ==
                  (entry.at("precision") == "double" && !device.has_double ? "skipped" : "passed"));
        }
    }
}

TEST_CASE_FIXTURE(Driver,
                  "every routine's call is right with its first choice, from source and from the cache")
{
    setenv("HONE_PROGRAM_CACHE", (folder / "programs").c_str(), 1);
    for (int build = 0; build < 2; ++build) {
        clear_routine_cache();
        for (const auto& [name, choice] : call_every_routine(queue))
            for (const std::string& reason : choice.skipped)
                CHECK_CONTAINS(reason, "that the driver sets");
    }
    setenv("HONE_PROGRAM_CACHE", "off", 1);
    clear_routine_cache();
}

TEST_CASE_FIXTURE(Driver, "an FFT whose last vector is short of lines comes to an end, and is right")
{
    CHECK(call_fft({tested_device().context, tested_device().device}, 11).skipped.empty());
}

TEST_CASE_FIXTURE(Driver, "the driver compiles every routine's default for a GPU rightly")
{
    DeviceContext gpu = tested_device();
    gpu.info.type = "gpu";
    LauncherCache launchers(gpu, {});
    for (const auto& named : routine_kinds()) {
        const RoutineKind& kind = named.second;
        INFO(kind.name);
        const auto request_on = [&](const Device& limited) {
            return request_for(kind, kind.selftests.at(0), limited);
        };
        for (const std::string& reason :
             prepare_routine(Dispatcher({}, &kind), request_on, launchers).choice.skipped)
            CHECK_CONTAINS(reason, "that the driver sets");
    }
}

}  // namespace
}  // namespace hone::detail
