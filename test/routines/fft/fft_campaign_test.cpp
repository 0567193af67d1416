#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/npy.hpp"
#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "campaign/campaign.hpp"
#include "results/store/store.hpp"
#include "routines/fft/fft_trial.hpp"
#include "routines/registry.hpp"
#include "runtime/dispatcher.hpp"
#include "runtime/stored_winners.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

std::shared_ptr<const Problem> bind_fft(const std::string& variables, const Device& device = made_up_hopper())
{
    const auto file = CampaignFile::parse("routine: fft\nvariables: {" + variables + "}", "mine.yaml",
                                          {.routines = routine_kinds()});
    return file.bind(file.combinations()[0], device, 1);
}

TEST_CASE("the default configuration is in the space on every kind of device")
{
    Device small = made_up_hopper(), processor = made_up_hopper();
    small.compute_capability = processor.compute_capability = 0;
    small.local_mem_size = 16 << 10;
    processor.type = "cpu";
    for (const Device& device : {made_up_hopper(), small, processor}) {
        for (const std::string variables : {"shape: [9, 37]", "shape: [64], precision: double"}) {
            const auto problem = bind_fft(variables, device);
            CHECK(problem->space().values(problem->default_config()) ==
                  default_fft_config(fft_problem_of(problem->info().variables), device).values());
        }
    }
}

TEST_CASE("a campaign holds results to the bounds of the manual")
{
    const auto bound = [](const std::string& variables) {
        return bind_fft(variables)->workload(1).tolerances.at("y").norm_rtol;
    };
    CHECK(bound("shape: [37, 31], axes: [1]") == 1e-6);
    CHECK(bound("shape: [37, 31], axes: [0]") == 2e-6);
    CHECK(bound("shape: [37], precision: double") == 1e-13);
}

TEST_CASE("mistakes in an FFT's campaign are named")
{
    const std::vector<std::pair<std::string, std::string>> cases{
        {"shape: []", "'shape' is empty"},
        {"shape: 64", "must be a list of sides"},
        {"shape: [8, 1.5]", "'shape[1]' must be a whole number"},
        {"axes: []", "at least one axis"},
        {"axes: [0, 0]", "axis 0 is repeated"},
        {"axes: [2]", "axis 2 is out of range"},
        {"inverse: 2", "true or false"},
        {"real: 2", "'real' must be true or false"},
        {"norm: orto", "did you mean 'ortho'"},
        {"precision: half", "single or double, not 'half'"}};
    for (const auto& entry : cases)
        CHECK_CONTAINS(error_of([&] { bind_fft(entry.first); }), entry.second);
    Device device = made_up_hopper();
    device.has_double = false;
    CHECK_CONTAINS(error_of([&] { bind_fft("precision: double", device); }), "has no double precision");
}

TEST_CASE("a winner is not out of date at a batch whose tiles hold fewer lines")
{
    const ProblemInfo large = bind_fft("shape: [4096, 64], axes: [1]")->info();
    const ProblemInfo single = bind_fft("shape: [1, 64], axes: [1]")->info();
    CHECK(large.identity.at("options") != single.identity.at("options"));
    const RoutineKind& kind = routine_kinds().at("fft");
    CHECK(Dispatcher({{large}}, &kind).rank(request_for(kind, single.variables, single.device)).at(0).match ==
          Match::nearest_size);
}

TEST_CASE("a change in any kernel file that a campaign builds makes its results stale")
{
    const RoutineKind& kind = routine_kinds().at("fft");
    const std::vector<std::string_view> templates =
        kind.make(overlaid(kind.defaults, {{"real", true}}), {})->templates();
    for (const auto& file : std::filesystem::directory_iterator(source_path("kernels/fft")))
        if (file.path().filename() != "fft_offset_pass.cl")
            CHECK_MESSAGE(std::ranges::count(templates, read_file(file.path())) == 1, file.path().string());
}

/// The choice on an H200, with the winners that are shipped.
Choice shipped_choice(const Variables& variables)
{
    const RoutineKind& kind = routine_kinds().at("fft");
    const Device device = shipped_entries(&kind).front().problem.device;
    return Dispatcher(shipped_entries(&kind), &kind).choices(request_for(kind, variables, device)).front();
}

TEST_CASE("a winner from before `real` and `norm` is exact for their defaults, and serves no real transform")
{
    Variables variables{{"shape", Value::List{16384, 1024}}, {"axes", Value::List{1}}};
    CHECK(shipped_choice(variables).match == Match::exact);
    variables.set("real", true);
    CHECK(shipped_choice(variables).match == Match::defaults);
}

TEST_CASE("commands and headers take a winner from before `real` and `norm` for one that has their defaults")
{
    const ScratchFolder folder;
    const RoutineKind& kind = routine_kinds().at("fft");
    WinnerEntry entry = shipped_entries(&kind).front();
    Variables& variables = entry.problem.variables;
    variables = {{"shape", Value::List{8}}, {"axes", "all"}, {"inverse", false}, {"precision", "single"}};
    const std::string before = folder.write("before.json", format_winners({entry}));
    variables = overlaid(kind.defaults, variables);
    const std::string after = folder.write("after.json", format_winners({entry}));
    variables.set("real", true);
    const std::string real = folder.write("real.json", format_winners({entry}));
    CHECK_CONTAINS(run_hone(folder, {"compare", before, after}).out, "0 of 1 regressed");
    CHECK_CONTAINS(run_hone(folder, {"compare", after, before}).out, "0 of 1 regressed");
    CHECK_CONTAINS(run_hone(folder, {"compare", before, real}).err, "nothing is comparable");
    CHECK_CONTAINS(run_hone(folder, {"best", "fft", "--db", before, "--set", "real=false"}).out, "radix");
    CHECK_CONTAINS(run_hone(folder, {"best", "fft", "--db", before, "--set", "real=true"}).err, "no results");

    const std::string lookup = folder.write("lookup.c", R"(#include "tuned.h"
int main(void) { return !hone_fft_find("fft", NULL, "shape=[8], axes=all, inverse=false, precision=single"); })");
    for (const std::string& winners : {before, after, real}) {
        std::ignore = run_hone(folder, {"export", "--db", winners, "-o", folder / "tuned.h"});
        REQUIRE(run_command({{"cc", lookup, "-o", folder / "lookup"}}, 60).exit.is_success());
        CHECK(run_command({{folder / "lookup"}}, 60).exit.is_success() == (winners != real));
    }
}

TEST_CASE("the nearest winner serves lengths of its own kind")
{
    const auto tuned_length = [](int length) {
        const Choice choice = shipped_choice({{"shape", Value::List{99, length}}, {"axes", Value::List{1}}});
        return choice.match == Match::nearest_size ? choice.tuned_variables.at("shape").as_list()[1].as_int()
                                                   : 0;
    };
    CHECK(tuned_length(1000) == 1024);
    CHECK(tuned_length(500) == 513);
    CHECK(tuned_length(499) == 511);  // both need Bluestein's method
    CHECK(tuned_length(2048) == 0);
}

TEST_CASE("hone run checks a real transform in both directions")
{
    const ScratchFolder folder;
    Array x = Array::zeros({Scalar::f32}, {4});
    x.set(1, 8);
    const auto run_with = [&](const char* direction, const std::filesystem::path& from, const char* to) {
        const CommandResult result =
            run_hone(folder, {"run", source_path("configs/fft.yaml"), "--set", "shape=[4]", "--set",
                              "real=true", "--set", "norm=ortho", "--set", direction, "--input",
                              "x=" + from.string(), "--output", "y=" + (folder / to).string()});
        REQUIRE_MESSAGE(result.exit.is_success(), result.err);
        return parse_npy(read_file(folder / to));
    };
    const Array y = run_with("inverse=false", folder.write("x.npy", format_npy(x)), "y.npy");
    CHECK(std::ranges::equal(y.as<float>(), std::vector<float>{4, 0, 0, -4, -4, 0}));
    const Array back = run_with("inverse=true", folder / "y.npy", "back.npy");
    CHECK(std::ranges::equal(back.as<float>(), x.as<float>()));
}

TEST_CASE("a large batch of a prime that fits a tile is not refused for padding that it does not need")
{
    CHECK(error_of([] { bind_fft("shape: [110000, 10007], axes: [1]"); }) == "no error");
}

TEST_CASE("hone tunes plans of different numbers of kernels, and Fft takes the winner for any batch")
{
    const ScratchFolder folder;
    const std::string campaign = folder.write(
        "fft.yaml",
        read_file(source_path("configs/fft.yaml")) +
            "parameters: {lanes: [1], radix: [4], tile: [512], item_elements: [8], columns: [8],\n"
            "  local_kib: [4, 16], least_run: [0], padding: [0], twiddles: [table]}\n");
    Command command =
        hone_command(folder, {"tune", campaign, "--set", "shape=[3,1024]", "--set", "axes=[1]", "--json"});
    command.environment.set("HONE_DEVICE", std::to_string(tested_device().info.index));
    const CommandResult tuned = run_command(command, 300);
    REQUIRE_MESSAGE(tuned.exit.is_success(), tuned.err);
    const Json report = Json::parse(tuned.out);
    REQUIRE(report["results"].size() == 2);
    for (const Json& result : report["results"]) {
        CHECK((result["status"] == "ok" && result["verified"] == true));
        CHECK(result["metrics"]["GFLOP/s"].get<double>() * result["time_ms"].get<double>() ==
              doctest::Approx(5 * 3072 * 10 / 1e6).scale(0));
    }

    const auto choice = [&](const Shape& shape) {
        return Fft(fft_queue(), {.shape = shape, .axes = {1}, .database = folder / "hone.db"}).choice();
    };
    CHECK(choice({3, 1024}).match == Match::exact);
    CHECK(choice({3, 1024}).config.at("local_kib") == report["best"]["config"]["local_kib"].get<int>());
    CHECK(choice({4, 1024}).match == Match::nearest_size);
    CHECK(choice({3, 2}).match == Match::defaults);
}

TEST_CASE("hone run transforms the user's array")
{
    const ScratchFolder folder;
    Array x = Array::zeros({Scalar::f32, 2}, {4});
    x.set(2, 8);
    const CommandResult result =
        run_hone(folder, {"run", source_path("configs/fft.yaml"), "--set", "shape=[4]", "--set",
                          "inverse=true", "--input", "x=" + folder.write("x.npy", format_npy(x)).string(),
                          "--output", "y=" + (folder / "y.npy").string()});
    REQUIRE_MESSAGE(result.exit.is_success(), result.err);
    const Array y = parse_npy(read_file(folder / "y.npy"));
    CHECK(std::ranges::equal(y.as<float>(), std::vector<float>{2, 0, 0, 2, -2, 0, 0, -2}));
}

TEST_CASE("a real array stands for a complex one of its shape")
{
    const ScratchFolder folder;
    Array x = Array::zeros({Scalar::i32}, {4});
    x.set(1, 8);
    const auto run_with = [&](const char* shape) {
        return run_hone(folder, {"run", source_path("configs/fft.yaml"), "--set", shape, "--input",
                                 "x=" + folder.write("x.npy", format_npy(x)).string(), "--output",
                                 "y=" + (folder / "y.npy").string()});
    };
    REQUIRE(run_with("shape=[4]").exit.is_success());
    const Array y = parse_npy(read_file(folder / "y.npy"));
    CHECK(std::ranges::equal(y.as<float>(), std::vector<float>{8, 0, 0, -8, -8, 0, 0, 8}));
    CHECK_CONTAINS(run_with("shape=[8]").err, "it holds int[4]");
}

}  // namespace
}  // namespace hone::detail
