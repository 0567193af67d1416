#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "results/store/encoding.hpp"
#include "support/check.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {

/// Devices for posing_driver.cpp to present.
struct Pose {
    std::string devices;            ///< entries of devices.json, with commas between them
    Json changes = Json::object();  ///< to the first

    /// `command`, with that driver as its only one.
    [[nodiscard]] Command around(Command command) const
    {
        command.environment.set("OCL_ICD_VENDORS", build_path("test/devices").string());
        command.environment.set("HONE_POSE_AS", devices);
        command.environment.set("HONE_POSE_CHANGES", changes.dump());
        command.environment.set("HONE_DEVICE", "");
        return command;
    }

    [[nodiscard]] CommandResult run(const ScratchFolder& folder, std::vector<std::string> arguments) const
    {
        return run_command(around(hone_command(folder, std::move(arguments))), 300);
    }

    /// What a `hone` that must succeed prints with --json.
    [[nodiscard]] Json document(const ScratchFolder& folder, std::vector<std::string> arguments) const
    {
        arguments.emplace_back("--json");
        const CommandResult result = run(folder, std::move(arguments));
        INFO(result.out, result.err);
        REQUIRE(result.exit.is_success());
        return Json::parse(result.out);
    }
};

/// An entry of devices.json.
[[nodiscard]] inline Device listed_device(const std::string& entry)
{
    Device device;
    decode(Json::parse(read_file(source_path("test/devices/devices.json"))).at(entry), device);
    return device;
}

/// A campaign of three configurations, of which one has groups of 512 and one needs 48 KiB of local memory.
inline std::string write_reversal(const ScratchFolder& folder)
{
    folder.write("reverse.cl", R"(
kernel void reverse(global int* y, global const int* x)
{
    local int held[HELD];
    const int item = get_local_id(0), spread = HELD / GROUP;
    held[item * spread] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[get_global_id(0) ^ 1] = held[(item ^ 3) * spread];
})");
    return folder.write("reverse.yaml", R"(
name: reverse
parameters: {GROUP: [64, 512], HELD: [512, 12288]}
constraints: [GROUP == 64 or HELD == 512]
arguments:
  y: {type: int, shape: [2048], role: output}
  x: {type: int, shape: [2048], fill: i}
kernels: [{source: reverse.cl, name: reverse, args: [y, x], global: [2048], local: [GROUP]}]
verify: {expected: {y: i ^ 2}}
)");
}

}  // namespace hone::detail
