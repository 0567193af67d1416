#include <fmt/format.h>

#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

/// A cache for w = 1 and w = 2, whose objective is `score`.
std::string write_scores(const ScratchFolder& folder, const std::string& device, std::string_view first,
                         std::string_view second)
{
    return folder.write(device + ".json",
                        fmt::format(R"({{"device_name": "{}", "kernel_name": "k", "objective": "score",
        "tune_params_keys": ["w"], "cache": {{"1": {{"w": 1, {}}}, "2": {{"w": 2, {}}}}}}})",
                                    device, first, second));
}

TEST_CASE("an imported objective is maximised when the user says so, and stays so")
{
    const ScratchFolder folder;
    const std::string cache =
        write_scores(folder, "G1", R"("score": 5, "time": 2)", R"("score": 7, "time": 3)");
    const auto best = [&](const std::vector<std::string>& arguments) {
        return hone_json(folder, arguments).at("best").at("config").at("w");
    };
    CHECK_CONTAINS(run_hone(folder, {"import", cache}).err, "--maximize score");
    CHECK(best({"best"}) == 1);
    CHECK(best({"best", "--maximize", "score"}) == 2);
    CHECK_CONTAINS(run_hone(folder, {"best", "--maximize", "scor"}).err, "did you mean 'score'?");
    CHECK(
        hone_json(folder, {"best", "--maximize", "score", "--minimize", "time"}).at("pareto_front").size() ==
        2);

    CHECK(run_hone(folder, {"import", cache, "--maximize", "score"}).err.empty());
    CHECK(best({"best"}) == 2);
    CHECK(run_hone(folder, {"import", cache}).err.empty());
    CHECK(best({"best"}) == 2);
}

TEST_CASE("results without a time go through every command")
{
    const ScratchFolder folder;
    const std::string cache = write_scores(folder, "G1", R"("score": 5)", R"("score": 7)");
    hone_json(folder, {"import", cache, "--maximize", "score"});
    CHECK(hone_json(folder, {"import", cache}).at("imports").at(0).at("added") == 0);
    CHECK(hone_json(folder, {"best"}).at("best").at("time_ms").is_null());
    CHECK(
        hone_json(folder, {"replay", folder / "hone.db"}).at("runs").at(0).at("best").at("config").at("w") ==
        2);
    CHECK(run_hone(folder, {"report", "-o", folder / "report.html"}).exit.is_success());
    for (const std::string format : {"winners", "csv", "junit", "json", "kernel-tuner", "t4"}) {
        CAPTURE(format);
        CHECK(run_hone(folder, {"export", "--format", format, "-o", folder / format}).exit.is_success());
        CHECK(read_file(folder / format).find("nan") == std::string::npos);
    }
    CHECK_CONTAINS(run_hone(folder, {"best", "--db", folder / "winners"}).out, "w=2\n  score ");

    hone_json(folder, {"import", write_scores(folder, "G1", R"("score": 1)", R"("score": 3.5)")});
    const auto worse =
        hone_json(folder, {"compare", folder / "winners", "latest"}, 1).at("comparisons").at(0);
    CHECK(worse.at("measure") == "score");
    CHECK(worse.at("ratio") == 0.5);
}

TEST_CASE("an imported winner's interval holds its time")
{
    const ScratchFolder folder;
    hone_json(folder, {"import", write_scores(folder, "G1", R"("score": 1, "time": 8, "times": [2, 2, 2])",
                                              R"("score": 2)")});
    CHECK(hone_json(folder, {"best"}).at("best").at("interval_ms") == nlohmann::json::array({2, 8}));
}

TEST_CASE("compare pairs two devices only on request")
{
    const ScratchFolder folder;
    const std::string database = folder / "hone.db";
    const std::string other = write_scores(folder, "G2", R"("score": 1, "time": 4)", R"("score": 2)");
    hone_json(folder, {"import", write_scores(folder, "G1", R"("score": 1, "time": 2)", R"("score": 2)"),
                       "--db", folder / "one.db"});
    hone_json(folder, {"import", other});
    CHECK_CONTAINS(run_hone(folder, {"compare", folder / "one.db", database}).err, "--old-device");

    hone_json(folder, {"import", folder / "G1.json"});
    const auto pair =
        hone_json(folder, {"compare", "latest", "latest", "--old-device", "G1", "--new-device", "G2"}, 1)
            .at("comparisons")
            .at(0);
    CHECK(pair.at("ratio") == 2);
    CHECK(pair.at("old_device").at("name") == "G1");
    CHECK(pair.at("device").at("name") == "G2");
    CHECK_CONTAINS(run_hone(folder, {"compare", database, database, "--old-device", "G1"}).err,
                   "choose one with --new-device");
}

TEST_CASE("check says why a T1 problem cannot be tuned")
{
    const ScratchFolder folder;
    std::ignore = folder.write("fill.cl", "kernel void fill() {}");
    const std::string problem = folder.write("fill.json", R"({
        "ConfigurationSpace": {"TuningParameters": [{"Name": "w", "Values": "[8]"}]},
        "KernelSpecification": {"Language": "OpenCL", "KernelName": "fill", "KernelFile": "fill.cl",
                                "GlobalSizeType": "OpenCL", "GlobalSize": {"X": "64"}, "LocalSize": {"X": "blok"}}})");
    CHECK_CONTAINS(run_hone(folder, {"check", problem}).out, "blok");
    CHECK_CONTAINS(hone_json(folder, {"check", problem}).at("cannot_run").get<std::string>(), "LocalSize");
}

}  // namespace
}  // namespace hone::detail
