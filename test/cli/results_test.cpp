// The commands that read stored results: best, export, report, runs and compare.

#include "base/os/command.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "results/store/record.hpp"
#include "support/check.hpp"
#include "support/hone_cli.hpp"
#include "support/scratch_folder.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {
namespace {

/// A folder with a database, in which `hone` runs without any OpenCL device.
struct ResultsFolder {
    ScratchFolder folder;
    Store store{folder / "hone.db", Store::Access::write};

    [[nodiscard]] CommandResult hone(const std::string& words) const
    {
        return run_command(
            {{"sh", "-c", R"(cd "$1" && exec "$0" )" + words, build_path("tools/hone"), folder.path()},
             {{"HONE_DB", ""}, {"OCL_ICD_VENDORS", folder.path()}}},
            60);
    }

    [[nodiscard]] std::string output(const std::string& words, int exit_code = 0) const
    {
        const CommandResult result = hone(words);
        INFO(words, "\n", result.err);
        CHECK(result.exit.signal == 0);
        CHECK(result.exit.code == exit_code);
        return exit_code == 2 ? result.err : result.out;
    }
};

ProblemInfo edited_problem(int n = 1024)
{
    ProblemInfo info = example_problem(n);
    info.identity.set("source", "s2");
    return info;
}

TEST_CASE_FIXTURE(ResultsFolder, "best prints the winner as a table, JSON or flags")
{
    const StoredRun run = add_run(store, example_problem(), {timed(3), timed(2), timed(2.01)});
    store.save_ranking(
        run, {{{{"block", 3}}, timed(2.5), 2.4, 2.6}, {{{"block", 2}}, timed(2.55), 2.5, 2.6, true}});
    CHECK_CONTAINS(output("best"), "scale (n=1024) on Acme G1\n  best      block=3\n  time      2.5");
    CHECK_CONTAINS(output("best"), "tie       block=2");
    CHECK(output("best hone.db --format defines") == "-Dblock=3\n");
    CHECK(output("best --json | python3 -c 'import json, sys; d = json.load(sys.stdin); "
                 "print(d[\"campaign\"], d[\"device\"][\"name\"], d[\"variables\"], d[\"best\"][\"config\"], "
                 "d[\"best\"][\"time_ms\"], d[\"ties\"])'") ==
          "scale Acme G1 {'n': 1024} {'block': 3} 2.5 [{'block': 2}]\n");
    CHECK_CONTAINS(output("best --format define", 2), "did you mean 'defines'");

    add_run(store, edited_problem(), {failure(Status::incorrect, "")});
    CHECK_CONTAINS(output("best", 1), "no good result");
    CHECK_CONTAINS(output("best --json", 1), "\"best\": null");
    CHECK(output("best --format defines", 1).empty());
}

TEST_CASE_FIXTURE(ResultsFolder, "filters choose among problems, and a miss lists what is stored")
{
    CHECK_CONTAINS(output("best", 2), "no results yet");
    ProblemInfo larger_card = example_problem();
    larger_card.device.name = "Acme G1 Max";
    add_run(store, example_problem(), {timed(1)});
    add_run(store, example_problem(4096), {timed(2), timed(1)});
    add_run(store, larger_card, {timed(3), timed(2), timed(1)});
    add_run(store, edited_problem(4096), {});

    CHECK(output("best --json").starts_with("["));
    CHECK_CONTAINS(output("best scale --format defines", 2), "3 match");
    CHECK(output("best scale --set n=2**12 --device gpu --format defines") == "-Dblock=2\n");
    CHECK(output("best --device max --format defines") == "-Dblock=3\n");
    CHECK(output("best --device 'acme g1' --set n=1024 --format defines") == "-Dblock=1\n");
    CHECK_CONTAINS(output("best scal", 2), "did you mean 'scale'");
    CHECK_CONTAINS(output("report --device cpu", 2), "\n  scale (n=4096) on Acme G1\n");
    CHECK_CONTAINS(output("export --format t4", 2), "3 match");
    CHECK_CONTAINS(output("export --set n", 2), "NAME=VALUE");
    CHECK_CONTAINS(output("best --db absent.db", 2), "there is no database absent.db");
    CHECK(!std::filesystem::exists(folder / "absent.db"));
}

TEST_CASE_FIXTURE(ResultsFolder,
                  "a campaign file selects the results of its present source and its own variables")
{
    const std::string text = R"(
version: 1
variables: {n: 64}
parameters: {block: [1, 2, 3]}
arguments:
  y: {type: float, shape: [n], role: inout, fill: {uniform: [0, 1]}}
kernels:
  - {source: k.cl, name: k, args: [y], global: [n], local: [block]}
)";
    const auto path = folder.write("fill.yaml", text);
    const auto write_source = [&](int version) {
        folder.write("k.cl", "kernel void k(global float* y) { y[0] = " + std::to_string(version) + "; }");
    };
    const auto tune = [&](int n, int block) {
        const auto problem = CampaignFile::parse(text, path).bind({{"n", n}}, example_problem().device, 9);
        store.add(store.begin_run(problem->info(), {}, "", 9), {{"block", block}}, timed(1), 0);
    };
    write_source(1);
    tune(64, 1);
    tune(128, 2);
    CHECK(output("best fill.yaml --format defines") == "-Dblock=1\n");
    CHECK(output("best fill.yaml --set n=128 --format defines") == "-Dblock=2\n");
    CHECK(output("export -o winners.json").empty());
    CHECK(output("best fill.yaml --db winners.json --format defines") == "-Dblock=1\n");

    write_source(2);
    CHECK_CONTAINS(output("best fill.yaml", 2), "measured with different source");
    tune(64, 3);
    CHECK(output("best fill.yaml --format defines") == "-Dblock=3\n");

    write_source(1);
    CHECK(output("best fill.yaml --format defines") == "-Dblock=1\n");
    CHECK(output("best fill --set n=64 --format defines") == "-Dblock=3\n");

    write_source(2);
    tune(256, 2);
    write_source(3);
    tune(128, 1);
    CHECK(output("best fill.yaml --format defines") == "-Dblock=1\n");
    CHECK_CONTAINS(hone("best fill.yaml").err, "skipped the stale results of fill (n=64)");
    CHECK_CONTAINS(output("report fill.yaml -o fill.yaml", 2), "input");
}

/// Blocks 1, 2 and 3 took 3, 2 and 1 ms in the search. Then 2 beat 3 in the race.
struct RacedFolder : ResultsFolder {
    RacedFolder()
    {
        const auto problem =
            CampaignFile::parse(edit(""), folder / "c.yaml").bind({}, example_problem().device, 9);
        const StoredRun run = store.begin_run(problem->info(), problem->space().parameters(), "", 9);
        for (const int block : {1, 2, 3})
            store.add(run, {{"block", block}}, timed(4 - block), 0);
        store.save_ranking(
            run, {{{{"block", 2}}, timed(1.5), 1.4, 1.6}, {{{"block", 3}}, timed(1.6), 1.5, 1.7, true}});
    }

    std::string edit(const std::string& more, const std::string& blocks = "[1, 2, 3]")
    {
        const std::string text = "parameters: {block: " + blocks + R"(}
arguments: {y: {type: int, shape: [6], role: output}}
kernels: [{name: k, global: [6], local: [block], code: "kernel void k(global int* y) {}"}]
)" + more;
        folder.write("c.yaml", text);
        return text;
    }

    [[nodiscard]] std::string best() const { return output("best c.yaml --format defines"); }
};

TEST_CASE_FIXTURE(RacedFolder, "the winner is the best result that the campaign file now allows")
{
    CHECK(best() == "-Dblock=2\n");
    edit("constraints: [block != 2]");
    CHECK(best() == "-Dblock=3\n");
    CHECK_CONTAINS(output("export c.yaml --format c"), "#define HONE_C_BLOCK 3");
    CHECK(!contains(output("export c.yaml --format kernel_tuner"), "\"2\":"));
    edit("", "[1]");
    CHECK(best() == "-Dblock=1\n");
    edit("constraints: [block != 3]");
    CHECK_CONTAINS(output("best c.yaml"), "time      1.5");
    CHECK(!contains(output("best c.yaml"), "tie"));
    edit("", "[6]");
    CHECK_CONTAINS(output("best c.yaml", 1), "no good result");
}

TEST_CASE_FIXTURE(RacedFolder, "the winner follows the campaign file's present metrics and objective")
{
    edit("metrics: {rate: 3 / time}\nobjective: {maximize: rate}");
    CHECK(best() == "-Dblock=2\n");
    CHECK_CONTAINS(output("best c.yaml"), "rate      2");
    edit("metrics: {area: block}\nobjective: {minimize: area}");
    CHECK(best() == "-Dblock=1\n");
    edit("metrics: {area: block}\nobjective: {maximize: area}");
    CHECK(best() == "-Dblock=3\n");
}

TEST_CASE_FIXTURE(RacedFolder, "a winners file says that its winner no longer applies")
{
    CHECK(output("export -o winners.json").empty());
    edit("constraints: [block != 2]");
    CHECK_CONTAINS(output("best c.yaml --db winners.json", 2), "block=2 no longer applies");
    edit("objective: {maximize: time}");
    CHECK_CONTAINS(output("best c.yaml --db winners.json", 2), "the objective has changed");
}

TEST_CASE_FIXTURE(RacedFolder, "commands accept the common flags, and hide those without a meaning")
{
    folder.write("k.cl", "kernel void k(global float* y) {}");
    for (const std::string command : {"check c.yaml", "replay hone.db", "best", "export", "export -o a.csv",
                                      "report", "runs", "compare hone.db hone.db", "init k.cl -o new.yaml"}) {
        const std::string text = output(command + " -q --json --db hone.db --device acme --seed 1 --jobs 1 "
                                                  "--strategy pso --max-evals 2 --time-limit 9");
        CHECK((text.starts_with('{') || text.starts_with('[')));
    }
    CHECK_CONTAINS(output("export --json"), "samples_ms");
    CHECK_CONTAINS(output("report --json -o r.html"), "r.html");
    CHECK_CONTAINS(output("export --json --format csv", 2), "name a file");
    CHECK(hone("report -q --seed 1").err.empty());
    CHECK_CONTAINS(hone("best --seed 1").err, "--seed has no effect on best");
    CHECK(!contains(output("best --help"), "--seed"));
    CHECK_CONTAINS(output("profile -q --help"), "-q");
    CHECK_CONTAINS(output("import a.json --device cpu", 2), "takes no --device");
    CHECK_CONTAINS(output("check c.yaml --strategy psoo", 2), "'pso'");
    CHECK_CONTAINS(output("tune c.yaml --time-limit 0", 2), "--time-limit");
    CHECK_CONTAINS(output("run c.yaml --output y=absent/y.npy", 2), "no folder absent");

    add_run(store, example_problem(64), {timed(1), timed(2)});
    add_run(store, example_problem(128), {timed(1)});
    CHECK_CONTAINS(output("replay hone.db --set n=64 --json"), "\"block\":2");
    CHECK_CONTAINS(output("replay hone.db --device other", 2), "no results for");
}

TEST_CASE_FIXTURE(RacedFolder, "a product replaces an earlier one, but no campaign or source")
{
    for (const char* name : {"k.cl", "k.txt", "k.h"})
        folder.write(name, "kernel void k() {}");
    folder.write("t1.json", R"({"ConfigurationSpace": {}})");
    for (const std::string name : {"c.yaml", "k.cl", "k.txt", "k.h", "t1.json"}) {
        const std::string before = read_file(folder / name);
        CHECK_CONTAINS(output("report -o " + name, 2), "would be lost");
        CHECK_CONTAINS(output("export --format csv -o " + name, 2), "would be lost");
        CHECK(read_file(folder / name) == before);
    }
    for (const char* command : {"export -o a.h", "export -o a.json --format kernel-tuner", "report"})
        for (int time = 0; time < 2; ++time)
            CHECK(output(command).empty());
    CHECK_CONTAINS(output("export --format json -o a.json.gz", 2), "gzip");
    CHECK_CONTAINS(output("best a.json", 2), "hone import a.json");
    CHECK_CONTAINS(output("report --db a.json", 2), "hone import a.json");
}

TEST_CASE("run takes the best result that is still allowed, and an index chooses stored results")
{
    const ScratchFolder folder;
    const std::string text = R"(
parameters: {unseen: [1, 2, 3]}
arguments: {y: {type: int, shape: [4], role: output}}
kernels: [{name: ones, global: [4], code: "kernel void ones(global int* y) { y[get_global_id(0)] = 1; }"}]
metrics: {size: unseen}
objective: {maximize: size}
)";
    const std::string campaign = folder.write("c.yaml", text);
    REQUIRE(run_hone(folder, {"tune", campaign, "--device", "0"}).exit.code == 0);
    CHECK(run_hone(folder, {"best", "--device", "0", "--format", "defines"}).out == "-Dunseen=3\n");
    folder.write("c.yaml", text + "constraints: [unseen < 3]");
    CHECK_CONTAINS(run_hone(folder, {"run", campaign, "--device", "0", "--jobs", "1"}).out, "unseen=2:");
}

TEST_CASE_FIXTURE(ResultsFolder,
                  "export takes its format from the file's name, and never replaces a database")
{
    add_run(store, example_problem(), {timed(2), timed(1)});
    for (const auto& [command, part] :
         Named<std::string>{{"export -o a.csv", "scale,Acme G1,1.0,1024,2,ok,true,1,"},
                            {"export -o a.xml", "tests=\"2\""},
                            {"export -o a.h", "#define HONE_SCALE_BLOCK 2"},
                            {"export -o a.winners.json", "\"config\": {\"block\":2}"},
                            {"export a.winners.json --prefix my -o b.h", "#define MY_BLOCK 2"},
                            {"export --format json --output a.json", "\"samples_ms\""},
                            {"export --format kernel-tuner -o cache.json", "\"tune_params_keys\""},
                            {"export -o a.t4.json", "\"invalidity\""},
                            {"report hone.db -o a.html", "<!DOCTYPE html>"}}) {
        CHECK(output(command).empty());
        CHECK_CONTAINS(read_file(folder / split(command, ' ').back()), part);
    }
    CHECK(output("export --format csv") == read_file(folder / "a.csv"));
    CHECK_CONTAINS(output("export -o b.json", 2), "give --format");
    CHECK_CONTAINS(output("report a.winners.json", 2), "needs a database");
    CHECK_CONTAINS(output("export --format csv -o hone.db", 2), "is a database");
    CHECK_CONTAINS(output("export --format csv -o hone.db-wal", 2), "is a database");
    CHECK(output("best --format defines") == "-Dblock=2\n");
}

TEST_CASE_FIXTURE(ResultsFolder,
                  "compare fails on a slowdown or a lost result, across sources and kinds of file")
{
    add_run(store, example_problem(), {timed(1)});
    add_run(store, example_problem(4096), {timed(4)});
    CHECK(output("export -o old.winners.json").empty());
    CHECK_CONTAINS(output("compare old.winners.json hone.db"), "0 of 2 regressed");

    add_run(store, edited_problem(), {timed(1.1)});
    CHECK_CONTAINS(output("compare old.winners.json hone.db", 1), "+10.0%  slower  other source");
    CHECK_CONTAINS(output("compare old.winners.json hone.db --json", 1), "\"regressed\": true");
    CHECK_CONTAINS(output("compare hone.db old.winners.json"), "faster");
    CHECK_CONTAINS(output("compare old.winners.json hone.db --margin 0.2"), "0 of 2");
    CHECK_CONTAINS(output("compare old.winners.json hone.db scale --set n=4096"), "0 of 1");
    CHECK_CONTAINS(output("compare old.winners.json hone.db --device cpu", 2), "nothing is comparable");
    CHECK_CONTAINS(output("compare old.winners.json hone.db --margin=-1", 2), "fraction");

    add_run(store, edited_problem(), {timed(1.1, 0.3)});
    CHECK_CONTAINS(output("compare old.winners.json hone.db"), "0 of 2");

    add_run(store, edited_problem(), {failure(Status::crashed, "")});
    CHECK(output("export -o new.winners.json").empty());
    CHECK_CONTAINS(output("compare old.winners.json new.winners.json", 1), "broken");
}

TEST_CASE_FIXTURE(ResultsFolder, "runs are listed, labelled and compared")
{
    add_run(store, example_problem(), {timed(1)});
    CHECK_CONTAINS(output("runs --label baseline"), "1  baseline");
    add_run(store, example_problem(4096), {timed(4)});
    CHECK_CONTAINS(output("compare 1 2", 2), "nothing is comparable");
    add_run(store, example_problem(), {timed(2)});
    CHECK_CONTAINS(output("compare baseline latest", 1), "+100.0%");
    CHECK_CONTAINS(output("compare 3 2"), "-50.0%");
    CHECK_CONTAINS(output("compare basline 3", 2), "did you mean 'baseline'");
    CHECK_CONTAINS(output("runs --label 7", 2), "cannot be a label");
    CHECK_CONTAINS(output("runs --label big --run 2 --set n=4096 --json"),
                   "\"run\": 2,\n    \"label\": \"big\"");
}

}  // namespace
}  // namespace hone::detail
