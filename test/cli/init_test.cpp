#include "base/os/command.hpp"
#include "base/text.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

CommandResult run_init(std::vector<std::string> words)
{
    words.insert(words.begin(), {build_path("tools/hone").string(), "init"});
    return run_command({words}, 60);
}

TEST_CASE("init writes beside the kernel, and replaces a file only when forced")
{
    const ScratchFolder folder;
    const std::string kernel = folder.write("fill.cl", "kernel void fill(global int* y) {}").string();
    CHECK_CONTAINS(run_init({kernel, "--output", "-"}).out, "name: fill");
    CHECK_FALSE(exists(folder / "fill.yaml"));
    CHECK(run_init({kernel}).exit.is_success());
    CHECK_CONTAINS(read_file(folder / "fill.yaml"), "source: fill.cl");

    folder.write("fill.yaml", "edited");
    CHECK(run_init({kernel}).exit.code == 2);
    CHECK(read_file(folder / "fill.yaml") == "edited");
    CHECK(run_init({kernel, "--force"}).exit.is_success());
    CHECK_CONTAINS(read_file(folder / "fill.yaml"), "source: fill.cl");
    CHECK_CONTAINS(run_init({kernel, "--force", "--output", kernel}).err, "the kernel itself");

    const auto elsewhere = folder.write("campaigns/c.yaml", "");
    CHECK(run_init({kernel, "--force", "--output", elsewhere.string()}).exit.is_success());
    CHECK_CONTAINS(read_file(elsewhere), "source: '../fill.cl'");
}

/// The campaign for this source, after checking that so many of its configurations run, and none fails.
std::string started(const std::string& source, std::vector<std::string> flags = {}, int evaluations = 0)
{
    const ScratchFolder folder;
    flags.insert(flags.begin(), {"init", folder.write("k.cl", source).string()});
    const nlohmann::json written = hone_json(folder, flags);
    const std::string campaign = read_file(folder / "k.yaml");
    INFO(campaign, written.dump());
    CHECK(written["runs"] == true);
    if (evaluations > 0) {
        const nlohmann::json results =
            hone_json(folder, {"tune", (folder / "k.yaml").string(), "--set", "n=96", "--max-evals",
                               std::to_string(evaluations)})["results"];
        CHECK(results.size() == evaluations);
        for (const nlohmann::json& result : results)
            CHECK(result["message"] == "");
    }
    return campaign;
}

TEST_CASE("init takes a name for a macro only if the compiler misses it")
{
    const std::string campaign = started(R"(
        #define DECLARE(name, value) const int name = value
        #define NEVER_USED (OTHER + 1)
        #define JOIN(a, b) a##b
        #define VECTOR(type, width) JOIN(type, width)
        INLINE float twice(float value) { return 2 * value; }
        kernel void k(global float* y, SPACE float* x)
        {
            union { uint u; float f; } first, second;
            struct { int a; } one = {1}, two = {2};
            DECLARE(three, 3);
            T sum = 0, count = STEP;
            VECTOR(float, VEC) lanes = 0;
            first.u = second.u = one.a + two.a + three;
        #if METHOD == 1
            sum += HIDDEN;
        #endif
            y[get_global_id(0)] = twice(first.f + second.f + sum + count + lanes.x + x[0]);
        })");
    CHECK_CONTAINS(campaign, "macro\n  METHOD: [0, 1]\n  T: [float]\n  STEP: [1, 2, 4]\n"
                             "  VEC: {values: [1, 2, 4], default: 2}\n  HIDDEN: [1, 2, 4]\n  local_size:");
    CHECK_CONTAINS(campaign, R"(defines: {INLINE: "''", SPACE: "'global'"})");
}

TEST_CASE("init has types and address spaces from the compiler, whatever macros give them")
{
    const std::string campaign = started(R"(
        #ifndef PRECISION
        #define PRECISION 64
        #endif
        #if PRECISION == 32
        typedef float real;
        #define SPACE __constant
        #else
        typedef double real;
        #define SPACE __global const
        #endif
        #define BUFFER(type, name) global type* restrict name
        #define WORK local
        typedef global short* Shorts;
        typedef union { int i; double d; } Either;
        typedef struct { real gain; int length; } Setting;
        kernel void k(BUFFER(real, y), SPACE float4* x, WORK uint* work, Shorts more, Either either, Setting setting,
                      global const Setting* settings)
        {
            y[get_global_id(0)] = x[0].x + more[0] + either.i + setting.gain + settings[0].gain;
        })");
    for (const char* line : {
             "PRECISION: {values: [64], default: 64}  # other values change the arguments",
             "y: {type: double, shape: [n], role: output}",
             "x: {type: float4, shape: [n]}",
             "work: {type: uint, shape: [local_size], space: local}",
             "more: {type: short, shape: [n]",
             "either: {type: struct, fields: {bytes: {type: uchar, shape: [8], value: 0}}}",
             "fields: {gain: {type: double, value: 1}, length: {type: int, value: n}}}",
             "settings: {type: uchar, shape: [n, 16], fill: 0}  # 16 is sizeof(Setting)",
         })
        CHECK_CONTAINS(campaign, line);
}

TEST_CASE("init finds how a work-group size that macros give follows the parameters")
{
    const std::string campaign = started(R"(
        #define OVER(a, b) ((a) / (b))
        #define KERNEL(name, x, y) kernel __attribute__((reqd_work_group_size(x, y, 1))) void name##_2d
        #define ROW get_global_id(1)
        #ifndef SPAN
        #define SPAN 16
        #endif
        KERNEL(fill, OVER(SPAN, EACH), 2)(global int* y, int n) { y[ROW * n + get_global_id(0)] = EACH; })",
                                         {}, 3);
    CHECK_CONTAINS(campaign, "name: fill_2d");
    CHECK_CONTAINS(campaign, "local: [SPAN // EACH, 2]");
}

TEST_CASE("init takes a kernel that is built, and tunes only its own macros")
{
    const std::string source = R"(
        #if 0
        kernel void never(global int* y) {}
        #endif
        kernel void first(global int* y) { y[get_global_id(0)] = STEP; }
        kernel void second(global int* y) { local int work[BLOCK]; y[get_global_id(0)] = work[0] = 1; })";
    const std::string first = started(source);
    CHECK_CONTAINS(first, "(--kernel): second.\n");
    CHECK_CONTAINS(first, "macro\n  STEP: [1, 2, 4]\n  local_size:");
    CHECK_CONTAINS(started(source, {"--kernel", "second"}), "local: [BLOCK]\n    defines: {STEP: 1}");
}

TEST_CASE("init joins several files, and says what is left to fix")
{
    const ScratchFolder folder;
    const std::string types =
        folder.write("types.h", "typedef int count; int next(int x) { return x + 1; }").string();
    const std::string kernel =
        folder.write("k.cl", "kernel void k(global int* y) { y[get_global_id(0)] = next(1); }").string();
    CHECK_CONTAINS(run_init({types, kernel}).out, "It runs on ");
    CHECK_CONTAINS(read_file(folder / "k.yaml"), "source: [types.h, k.cl]");

    const std::string alone = run_init({kernel, "--force"}).out;
    CHECK((contains(alone, "'next'") && contains(alone, "name all of the kernel's files")));

    folder.write("k.cl", "kernel void k(global int* y) { y[get_global_id(0) + 1] = 1; }");
    const nlohmann::json overrun = hone_json(folder, {"init", kernel, "--force"});
    CHECK(overrun["runs"] == false);
    CHECK_CONTAINS(overrun["message"].get<std::string>(), "correct the buffers' shapes");

    Command without_device = hone_command(folder, {"init", kernel, "--force"});
    without_device.environment.set("OCL_ICD_VENDORS", folder.path().string());
    CHECK_CONTAINS(run_command(without_device, 60).out, "guessed from the text");
}

TEST_CASE("init sends a program with a kernel inside it to capture")
{
    const ScratchFolder folder;
    const std::string script =
        "import pyopencl as cl\nsource = \"\"\"\nkernel void k(global int* y) {}\n\"\"\"\n";
    for (const auto& file :
         {folder.write("app.py", script), folder.write("app", script),
          folder.write("app.c", "const char* source = \"kernel void k() {}\";\nint main() {}")}) {
        const CommandResult result = run_init({file.string()});
        CHECK(result.exit.code == 2);
        CHECK_CONTAINS(result.err, "hone capture");
    }
    CHECK_FALSE(exists(folder / "app.yaml"));
}

}  // namespace
}  // namespace hone::detail
