#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/os/file.hpp"
#include "support/check.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

/// Builds and launches each kernel of the header's winner, with no file to read, and prints the result.
const std::string header_user = R"(#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include "w.h"
int main(void)
{
    cl_platform_id platforms[8];
    cl_device_id device = NULL;
    cl_uint count, i;
    int y = 0;
    clGetPlatformIDs(8, platforms, &count);
    for (i = 0; i < count && !device; ++i)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, &y, NULL);
    for (i = 0; i < w_table[0].kernel_count; ++i) {
        const w_kernel_build *k = &w_table[0].kernels[i];
        cl_program program = clCreateProgramWithSource(context, k->string_count, k->strings, NULL, NULL);
        clBuildProgram(program, 1, &device, k->options, NULL, NULL);
        cl_kernel kernel = clCreateKernel(program, k->name, NULL);
        clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
        clEnqueueNDRangeKernel(queue, kernel, k->dimensions, NULL, k->global_size,
                               k->local_size[0] ? k->local_size : NULL, 0, NULL, NULL);
    }
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof y, &y, 0, NULL, NULL);
    printf("%d %s", y, W_DEFINES);
    return 0;
}
)";

TEST_CASE("the header and --format build hold all that builds the verified kernels")
{
    const ScratchFolder folder;
    folder.write("seven.h", "// ?\?/ */ \" \\ " + std::string(5000, '-') + "\n#define SEVEN 7\n");
    folder.write("k.cl",
                 "#include FILE\n"
                 "kernel void first(global int* y) { *y = R * SEVEN * get_local_size(0); }\n"
                 "kernel void second(global int* y) { *y = *y * R + step + sizeof(TEXT) + EXTRA; }\n");
    const std::string campaign = folder.write("c.yaml", R"(parameters: {step: [2], FILE: [seven.h]}
derived: {twice: 2 * step}
arguments: {y: {type: int, shape: [1], role: output}}
kernels:
  - {source: k.cl, name: first, global: [2], local: [2], defines: {R: twice, TEXT: 0, EXTRA: 0}}
  - {source: k.cl, name: second, global: [1], defines: {R: 10, TEXT: "'\"a b\"'"}, options: -DEXTRA=1000}
verify: {expected: {y: 1566}}
)");
    REQUIRE(run_hone(folder, {"tune", campaign}).exit.code == 0);

    CHECK_CONTAINS(run_hone(folder, {"export", "--format", "c"}).err, "export from the campaign file");
    CHECK_CONTAINS(run_hone(folder, {"export", campaign, "-o", folder / "w.h", "--prefix", "w"}).err,
                   "-DR=4");
    const CommandResult built =
        run_command({{"cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                      folder.write("use.c", header_user), "-o", folder / "use", "-lOpenCL"}},
                    60);
    REQUIRE_MESSAGE(built.exit.is_success(), built.err);
    CHECK(run_command({{folder / "use"}}, 120).out == "1566 -Dstep=2 -DFILE=seven.h");

    CHECK_CONTAINS(run_hone(folder, {"best", campaign, "--format", "defines"}).err, "-DEXTRA=1000");
    CHECK_CONTAINS(run_hone(folder, {"best", "--format", "build"}).err, "needs the campaign file");
    const Json kernels = Json::parse(run_hone(folder, {"best", campaign, "--format", "build"}).out);
    CHECK(kernels.at(0).at("local") == Json::array({2}));
    CHECK_CONTAINS(kernels.at(1).at("options").get<std::string>(), "-DR=10");
    CHECK_CONTAINS(kernels.at(1).at("source").get<std::string>(), "#define TEXT \"a b\"");
}

TEST_CASE("results are not reused when the driver's own flags, or a header that it finds, have changed")
{
    const ScratchFolder folder;
    const std::string campaign = folder.write("campaign/c.yaml", R"(parameters: {unseen: [1]}
arguments: {y: {type: int, shape: [1], role: output}}
kernels:
  - name: k
    global: [1]
    code: |
      #ifndef K
      #include "in_working_folder.h"
      #endif
      kernel void k(global int* y) { *y = K; }
verify: {expected: {y: 2}}
)");
    const auto tune = [&](const char* flags) {
        Command command = hone_command(folder, {"tune", campaign});
        command.arguments.insert(command.arguments.begin(), {"env", "-C", folder.path()});
        command.environment.set("POCL_EXTRA_BUILD_FLAGS", flags);
        return run_command(command, 300);
    };
    folder.write("in_working_folder.h", "#define K 2\n");
    const CommandResult first = tune("");
    CHECK(first.exit.code == 0);
    CHECK_CONTAINS(first.err, "'unseen' has no effect");
    CHECK_CONTAINS(run_hone(folder, {"check", campaign}).err, "'unseen' has no effect");
    CHECK(run_hone(folder, {"best", "--format", "defines"}).err == "");

    const CommandResult flagged = tune("-DK=3");
    CHECK(flagged.exit.code == 1);
    CHECK_CONTAINS(flagged.err, "POCL_EXTRA_BUILD_FLAGS: -DK=3");
    folder.write("in_working_folder.h", "#define K 3\n");
    CHECK(tune("").exit.code == 1);
}

}  // namespace
}  // namespace hone::detail
