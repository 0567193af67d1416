#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "support/check.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

/// A Kernel Tuner cache of x = 1..40. The time is 41 - x, the power is x, and each took a second to evaluate.
struct RecordedRamp {
    ScratchFolder folder;
    std::string file = write("ramp.json", "x");

    [[nodiscard]] std::string write(const std::string& name, const std::string& parameter) const
    {
        std::string records;
        for (int x = 1; x <= 40; ++x)
            records += fmt::format(R"({0}"{1}": {{"{2}": {1}, "time": {3}, "power": {1}, "compile_time": 900,
                "verification_time": 60, "benchmark_time": 40}})",
                                   x > 1 ? "," : "", x, parameter, 41 - x);
        return folder.write(
            name, fmt::format(R"({{"tune_params_keys": ["{}"], "cache": {{{}}}}})", parameter, records));
    }

    [[nodiscard]] CommandResult replay(std::vector<std::string> words, int exit_code = 0) const
    {
        words.insert(words.begin(), {"replay", file});
        CommandResult result = run_hone(folder, words);
        INFO(result.err);
        CHECK(result.exit.signal == 0);
        CHECK(result.exit.code == exit_code);
        return result;
    }

    [[nodiscard]] Json json(std::vector<std::string> words) const
    {
        words.emplace_back("--json");
        return Json::parse(replay(std::move(words)).out);
    }
};

TEST_CASE_FIXTURE(RecordedRamp, "replay gives each run's order, best and simulated time")
{
    const Json runs =
        json({"--strategy", "brute_force", "--max-evals", "3", "--seed", "7", "--repeats", "2"}).at("runs");
    REQUIRE(runs.size() == 2);
    CHECK(runs[1].at("seed") == 8);
    CHECK(dump(runs[0].at("order")) == R"([{"x":1},{"x":2},{"x":3}])");
    CHECK(dump(runs[0].at("best").at("config")) == R"({"x":3})");
    CHECK(runs[0].at("best").at("time_ms") == 38);
    CHECK(runs[0].at("simulated_ms") == 3000);
    CHECK_CONTAINS(replay({}).out, "Tried 40 of 40 configurations.\nBest: x=40");
}

TEST_CASE_FIXTURE(RecordedRamp, "a replayed run repeats for its seed, and keeps to simulated time")
{
    const Json both = json({"--time-limit", "6", "--repeats", "2"}).at("runs");
    CHECK(both[0].at("order").size() == 6);
    CHECK(json({"--time-limit", "6", "--seed", "2"}).at("runs")[0] == both[1]);
    CHECK(json({"--time-limit", "6", "--jobs", "4"}).at("runs")[0].at("order").size() > 18);
}

TEST_CASE_FIXTURE(RecordedRamp, "replay compares strategies in a table of scores")
{
    const std::vector<std::string> words{file,         "--strategy", "brute_force,pso", "--repeats", "3",
                                         "--score-at", "1,37"};
    const std::string table = replay(words).out;
    CHECK_CONTAINS(table, "N = 37");
    CHECK_CONTAINS(table, "0.025 +-0.000  0.250 +-0.000");
    const Json strategies = json(words).at("strategies");
    CHECK(strategies[0].at("scores").at("37").at("mean") == 0.25);
    CHECK(strategies[1].at("recordings")[1].at("scores").at("1").at("standard_error") > 0);
}

TEST_CASE_FIXTURE(RecordedRamp, "replay takes other objectives, and priors")
{
    CHECK(json({"--minimize", "power"}).at("runs")[0].at("best").at("time_ms") == 40);
    CHECK(json({"--minimize", "time", "--minimize", "power"}).at("runs")[0].at("pareto_front").size() == 40);
    CHECK(json({"--minimize", "time", "--maximize", "power"}).at("runs")[0].at("pareto_front").size() == 1);
    CHECK(dump(json({"--prior", file, "--max-evals", "1"}).at("runs")[0].at("order")) == R"([{"x":40}])");
    CHECK(json({file, "--others-as-priors", "--score-at", "1"})
              .at("strategies")[0]
              .at("scores")
              .at("1")
              .at("mean") == 1);
    CHECK_CONTAINS(replay({"--prior", write("other.json", "y")}).err,
                   "is not used as a prior: it says nothing about x");
}

TEST_CASE_FIXTURE(RecordedRamp, "replay refuses bad usage, and fails if nothing is good")
{
    CHECK_CONTAINS(replay({"--strategy", "auto,psoo"}, 2).err, "did you mean 'pso'?");
    CHECK_CONTAINS(replay({"--strategy", "pso", "--option", "w=fast"}, 2).err, "option 'w'");
    CHECK_CONTAINS(replay({"--maximize", "powr"}, 2).err, "did you mean 'power'?");
    CHECK_CONTAINS(replay({"--score-at", "5,x"}, 2).err, "--score-at");
    CHECK_CONTAINS(replay({"--time-limit", "0"}, 2).err, "--time-limit");
    CHECK_CONTAINS(replay({"--fraction", "2"}, 2).err, "fraction");
    CHECK_CONTAINS(replay({"--prior", "absent.json"}, 2).err, "absent.json");
    file = folder.write(
        "failed.json",
        R"({"tune_params_keys": ["x"], "cache": {"1": {"x": 1, "time": "RuntimeFailedConfig"}}})");
    CHECK_CONTAINS(replay({"--json"}, 1).out, R"("best":null)");
}

}  // namespace
}  // namespace hone::detail
