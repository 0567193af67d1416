#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "hone/tune.hpp"
#include "results/report/analysis.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

/// Campaigns that set four numbers to one, with a driver cache of their own.
struct Ones {
    ScratchFolder folder;

    [[nodiscard]] std::string campaign(const std::string& head, const std::string& value = "1",
                                       const std::string& prelude = "") const
    {
        folder.write("ones.cl", fmt::format("{}\nkernel void ones(global int* y)\n{{\n"
                                            "    y[get_global_id(0)] = {};\n}}\n",
                                            prelude, value));
        return folder.write("ones.yaml", head + R"(
arguments: {y: {type: int, shape: [4], role: output}}
kernels: [{name: ones, global: [4], source: ones.cl}]
verify: {expected: {y: 1}}
)");
    }

    /// Runs `hone` after a line of shell, in the folder.
    [[nodiscard]] CommandResult run_after(const std::string& script, std::vector<std::string> arguments) const
    {
        Command command = hone_command(folder, std::move(arguments));
        command.arguments.insert(
            command.arguments.begin(),
            {"bash", "-c", "cd \"$0\"; " + script + "; exec \"$@\"", folder.path().string()});
        // PoCL takes no folder with a space.
        command.environment.set("POCL_CACHE_DIR", cache.path());
        return run_command(command, 300);
    }

    void check_nothing_is_blamed(const std::string& path) const
    {
        const auto later = hone_json(folder, {"tune", path});
        REQUIRE_FALSE(later["results"].empty());
        for (const auto& result : later["results"])
            CHECK(result["status"] == "ok");
    }

    TemporaryFolder cache;
};

TEST_CASE_FIXTURE(Ones, "a build that passes the limit on file size is not stored against its configuration")
{
    const std::string path =
        campaign("parameters: {T: [600000]}", "table[y[0] == 7 ? get_global_id(0) * 999 : 0] | 1",
                 "constant int table[T] = {1};");
    const CommandResult limited = run_after("ulimit -f 2000", {"tune", path});
    CHECK(limited.exit.code == 1);
    CHECK_CONTAINS(limited.err, "ulimit -f");
    check_nothing_is_blamed(path);
}

TEST_CASE_FIXTURE(Ones, "a driver that finds fault with every source is blamed, and the source is not")
{
    const std::string path = campaign("parameters: {unseen: [1, 2]}");
    const CommandResult broken =
        run_after("export POCL_EXTRA_BUILD_FLAGS=-Dget_global_id=lost_builtin+", {"tune", path});
    CHECK(broken.exit.code == 1);
    CHECK_CONTAINS(broken.err, "the driver or its installation is broken");
    check_nothing_is_blamed(path);
}

TEST_CASE_FIXTURE(Ones, "a driver that offers no device is explained")
{
    folder.write("file", "");
    CHECK_CONTAINS(run_after("export POCL_CACHE_DIR=file/cache", {"tune", campaign("")}).err,
                   "cannot write in file/cache: Not a directory");
    folder.write("vendors/gone.icd", "libgone.so\n");
    CHECK_CONTAINS(run_after("export OCL_ICD_VENDORS=$PWD/vendors OCL_ICD_FILENAMES=", {"devices"}).err,
                   "gone.icd does not load: libgone.so");
}

TEST_CASE("a shortage is told from a log that only mentions one")
{
    CHECK(shortage_in("ld: final link failed: Disk quota exceeded\nclang: error") == "Disk quota exceeded");
    CHECK(shortage_in("error: cannot open file 'a.h': Too many open files") == "Too many open files");
    CHECK_FALSE(shortage_in("error: k.cl:1:2: \"File too large\""));
}

TEST_CASE_FIXTURE(Ones, "a compile error that configurations share is shown once, with its place")
{
    const std::string path =
        campaign("parameters: {B: [1, 2, 3, 4]}", "B * nonesuch", "#if B == 4\n#error other\n#endif");
    const CommandResult result = run_hone(folder, {"tune", path});
    CHECK_CONTAINS(result.out, "3 compile_error");
    CHECK_CONTAINS(result.out, "ones.cl:6:");
    CHECK_CONTAINS(result.out, "1 compile_error, B=4");

    CHECK(placed_headline_of("a.cl:1:1: warning: w\nb.cl:9:2: error: no type\nfloat5 x;") ==
          "b.cl:9:2: no type");
    CHECK(placed_headline_of("error: /src/b.cl:9:2: no type") == "/src/b.cl:9:2: no type");
    CHECK(placed_headline_of("error: b.cl:9:2: no type") == "b.cl:9:2: no type");
    CHECK(placed_headline_of("error: /cache/tempfile_a1.cl:9:2: no type") == "no type");
}

TEST_CASE_FIXTURE(Ones, "a size that nothing fits is named, and the other sizes are tuned")
{
    std::string space = "parameters: {B: [16, 32]}\nconstraints: [n % B == 0]";
    SUBCASE("by a constraint") {}
    SUBCASE("by a parameter's values")
    {
        space = "parameters: {B: '[b for b in [16, 32] if n % b == 0]'}";
    }
    const std::string path = campaign("sweep: {n: [101, 64]}\n" + space);

    const auto checked = hone_json(folder, {"check", path}, 1);
    CHECK(checked[0]["space"]["valid"] == 0);
    CHECK_CONTAINS(checked[0]["notices"][0], "no configuration fits n=101");
    CHECK(checked[1]["space"]["valid"] == 2);

    const auto tuned = hone_json(folder, {"tune", path}, 1);
    CHECK(tuned[0]["best"].is_null());
    CHECK(tuned[1]["best"]["verified"] == true);

    const CommandResult best = run_hone(folder, {"best", path});
    CHECK(best.exit.is_success());
    CHECK_CONTAINS(best.out, "n=64");
    CHECK_CONTAINS(best.err, "no configuration fits n=101");

    const CommandResult alone = run_hone(folder, {"tune", path, "--set", "n=101"});
    CHECK(alone.exit.code == 2);
    CHECK_CONTAINS(alone.err, "no configuration fits n=101");
}

TEST_CASE("a key that has no effect gets a note")
{
    const auto notices = check(Campaign::from_yaml(R"(
arguments:
  count: {type: int, shape: [1], role: output, fill: 0}
  picture: {type: image2d, shape: [2, 2], space: constant}
kernels: [{name: k, global: [1], args: [count], code: "kernel void k(global int* count) {}"}]
verify:
  kernels: [{name: k, global: [1], args: [count], code: "kernel void k(global int* count) {}"}]
  types: {picture: double}
)"))
                             .at(0)
                             .notices;
    const std::string all = join(notices, "\n");
    CHECK_CONTAINS(all, "campaign:3:54: this fill is ignored");
    CHECK_CONTAINS(all, "role: inout");
    CHECK_CONTAINS(all, "this space is ignored");
    CHECK_CONTAINS(all, "the reference does not take 'picture'");
}

TEST_CASE_FIXTURE(Ones, "a database that was named and is missing is named")
{
    const std::string path = campaign("");
    CHECK_CONTAINS(run_hone(folder, {"run", path, "--db", "typo.db"}).err, "there is no database typo.db");
    CHECK_CONTAINS(run_after("export HONE_DB=typo.db", {"run", path}).err, "there is no database typo.db");
    CHECK_FALSE(contains(run_after("unset HONE_DB", {"run", path}).err, "there is no database"));
    for (const char* command : {"best", "export", "report", "runs"}) {
        CHECK_CONTAINS(run_after(":", {command, "typo.db"}).err, "typo.db");
        CHECK_CONTAINS(run_after(":", {command, path, "--db", "typo.db"}).err, "typo.db");
    }
}

TEST_CASE("lists that are too large to hold are refused before they are all made")
{
    std::string section = "parameters", value = "range(1000000)";
    SUBCASE("parameters") {}
    SUBCASE("derived values")
    {
        section = "derived";
    }
    SUBCASE("variables")
    {
        section = "variables";
    }
    std::string text = section + ":\n";
    for (int i = 0; i < 400; ++i)
        text += fmt::format("  p{}: {}\n", i, value);
    CHECK_CONTAINS(error_of([&] { return Campaign::from_yaml(text); }), "too many to hold");
}

TEST_CASE("a slow expected value is announced, can be cancelled, and is not booked as compiling")
{
    const Campaign campaign = Campaign::from_yaml(R"yaml(
arguments:
  y: {type: float, shape: [200000], role: output}
  x: {type: float, shape: [200000]}
kernels: [{name: k, global: [1], code: "kernel void k(global float* y, global float* x) {}"}]
verify: {expected: {y: "sum(x[:i + 1])"}}
)yaml");
    bool is_announced = false;
    TuneOptions options{.device = "cpu", .database = ":memory:"};
    options.on_notice = [&](const std::string& text) { is_announced |= contains(text, "slow to compute"); };
    options.is_cancelled = [&] { return is_announced; };
    const Stopwatch running;
    const Tuning tuning = tune(campaign, options);
    CHECK(tuning.interrupted);
    CHECK(tuning.time_spent.verify_ms > tuning.time_spent.compile_ms);
    CHECK(running.elapsed_ms() < 60'000);
}

}  // namespace
}  // namespace hone::detail
