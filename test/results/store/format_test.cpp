// The fixtures were written by the first release. They never change: every later version must read them.

#include "base/text.hpp"
#include "results/store/record.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {
namespace {

std::string fixture(const std::string& name)
{
    return read_file(source_path("test/results/store/fixtures/" + name));
}

void check_blur_problem(const ProblemInfo& info)
{
    CHECK(title_of(info) == "blur (n=4096, shape=[19, 4097]) on Acme G1");
    CHECK(info.identity == Named<std::string>{{"source", "0a"}, {"arguments", "0b"}});
    CHECK(info.metric_names == std::vector<std::string>{"GB/s"});
    CHECK(info.objectives == std::vector<Objective>{{"GB/s", true}, {"error", false}});
    const Device& device = info.device;
    CHECK(join(std::vector{device.vendor, device.type, device.platform, device.driver, device.version,
                           device.extensions},
               "|") == "Acme|gpu|Acme CL|1.2.3|OpenCL 3.0|cl_khr_fp64 cl_khr_fp16");
    CHECK(std::vector{device.compute_units, device.clock_mhz, device.max_work_group_size,
                      device.local_mem_size, device.global_mem_size, device.global_cache_size,
                      device.max_alloc_size, device.max_constant_size, device.timer_resolution_ns} ==
          std::vector<std::uint64_t>{8, 1500, 1024, 49152, 8589934592, 4096, 2147483648, 65536, 1000});
    CHECK(device.max_work_item_sizes == std::array<std::uint64_t, 3>{1024, 512, 64});
    CHECK(device.compute_capability == 90);
    CHECK((device.has_double && device.has_images && device.shares_host_memory));
}

TEST_CASE("all of a database of format 1 is read back")
{
    const ScratchFolder folder;
    const Store store(folder.write("old.db", fixture("format-1.db")), Store::Access::read);
    const auto problems = store.problems();
    REQUIRE(problems.size() == 2);
    const StoredProblem& blur = problems[0];
    check_blur_problem(blur.info);
    CHECK(Value(blur.parameters.at(0).values).to_string() == "[32, 128, 64]");
    CHECK(Value(blur.parameters.at(1).values).to_string() == "[true, 1, 1.0, '1']");

    const auto runs = store.runs(blur.id);
    REQUIRE(runs.size() == 2);
    CHECK((runs[0].label == "baseline" && runs[0].strategy == "brute_force" && runs[0].seed == 7));
    CHECK((runs[1].label.empty() && runs[1].strategy == "random_sample" && runs[1].seed == 8));
    CHECK(runs[0].started.size() == std::string_view("2000-01-01T00:00:00Z").size());

    const auto results = store.results(blur.id);
    REQUIRE(results.size() == 4);
    const Outcome& first = results[0].outcome;
    CHECK((first.verified && first.time_ms == 2 && results[0].at_ms == 10));
    CHECK(first.samples_ms == std::vector{1.875, 2.0, 2.125});
    CHECK(first.costs == std::vector{-4.0, 0.5});
    CHECK((first.spent.compile_ms == 100 && first.spent.verify_ms == 20 && first.spent.measure_ms == 3));
    CHECK(results[0].config.at("mode").is_int());
    CHECK(results[1].config.at("mode").is_float());
    CHECK(results[2].config.at("mode").is_text());
    CHECK(results[2].outcome.status == Status::compile_error);
    CHECK(results[2].outcome.message == "error: caf\xe9\n");
    CHECK((results[3].config.at("mode").is_bool() && results[3].run == runs[1].id));
    CHECK(store.results(blur.id, runs[0].id).at(3).outcome.status == Status::timeout);

    const Ranking ranking = store.ranking(blur.id);
    REQUIRE(ranking.size() == 3);
    CHECK((ranking[0].outcome.time_ms == 0.5 && ranking[0].low_ms == 0.25 && ranking[0].high_ms == 0.75));
    CHECK((ranking[1].is_tied && !ranking[1].is_default && ranking[2].is_default));
    CHECK(to_string(store.ranking(blur.id, runs[0].id).at(0).config) == "block=32, mode=1.0");

    CHECK(title_of(problems[1].info) == "sum on cpu-x");
    CHECK(store.results(problems[1].id).at(0).outcome.message == "3 of 8 differ");
}

TEST_CASE("tuning resumes in a database of format 1")
{
    const ScratchFolder folder;
    Store store(folder.write("old.db", fixture("format-1.db")), Store::Access::write);
    const StoredProblem blur = store.problems().at(0);
    const StoredRun run = store.begin_run(blur.info, {}, "", 1);
    CHECK(run.problem == blur.id);
    for (const Value& mode : Value::List{1, 1.0, "1", true})
        store.add(run, {{"mode", mode}, {"block", 32}}, timed(1), 0);
    CHECK(store.results(blur.id).size() == 4);
}

TEST_CASE("a winners file of version 1 gives the same winner as its database, however it was saved")
{
    const ScratchFolder folder;
    const std::string text = fixture("winners-1.json");
    for (const std::string& content :
         {fixture("format-1.db"), text, "\xef\xbb\xbf" + join(split(text, '\n'), "\r\n")}) {
        const auto winners = winners_of(read_winner_entries(folder.write("shipped", content)));
        REQUIRE(winners.size() == 1);
        const Winner& winner = winners[0];
        check_blur_problem(winner.problem);
        CHECK(to_string(winner.config) == "block=32, mode=true");
        CHECK((winner.time_ms == 0.5 && winner.interval_ms.low == 0.25 && winner.interval_ms.high == 0.75));
        CHECK((winner.verified && winner.default_ms == 2 && winner.seed == 8));
        CHECK(winner.metrics == Metrics{{"GB/s", 16}});
        CHECK(to_string(winner.ties.at(0)) == "block=32, mode=1.0");
    }
}

TEST_CASE("a winners file is written the same in whatever order its winners come")
{
    std::vector<WinnerEntry> entries = parse_winners(fixture("winners-1.json"), "w.json");
    for (const int n : {128, 64})
        entries.push_back({example_problem(n)});
    const std::string text = format_winners(entries);
    CHECK(format_winners({entries.rbegin(), entries.rend()}) == text);
    CHECK(text.find("\"n\":64") < text.find("\"n\":128"));
    CHECK(format_winners(parse_winners(text, "w.json")) == text);
    CHECK(parse_winners(format_winners({}), "w.json").empty());
}

TEST_CASE("a wrong winners file is refused with the place and the cause")
{
    const std::string text = fixture("winners-1.json");
    const auto error_with = [&](const std::string& part, const std::string& other) {
        const std::string changed = std::string(text).replace(text.find(part), part.size(), other);
        return error_of([&] { (void)parse_winners(changed, "w.json"); });
    };
    CHECK_CONTAINS(error_with("\"version\": 1", "\"version\": 2"), "version 2");
    CHECK_CONTAINS(error_with("hone-winners", "other"), "neither a Hone database nor a winners file");
    CHECK_CONTAINS(error_with("\"time_ms\": 0.5", "\"time_ms\": \"fast\""),
                   "w.json: device 1, winner 1: \"time_ms\"");
    CHECK_CONTAINS(error_with("\"time_ms\": 0.5", "\"time_ms\": 0.5, \"time_ms\": 1"), "twice");
    CHECK_CONTAINS(error_with("\"name\"", "\"nom\""), "it has no \"name\"");
    CHECK_CONTAINS(error_with("\"config\"", "\"konfig\""), "\"config\"");
    CHECK_CONTAINS(error_with("\"version\"", "<<<<<<< HEAD"), "line 3");
    CHECK_CONTAINS(error_with("[0.25,0.75]", std::string(100'000, '[')), "nested too deeply");
    for (std::size_t size = 0; size < text.size() - 1; size += 7)
        CHECK(error_of([&] { (void)parse_winners(text.substr(0, size), "w.json"); }) != "no error");
}

TEST_CASE("the winner is the verdict's, else the cheapest, and never one that has failed since")
{
    Store store(":memory:", Store::Access::write);
    const StoredRun run =
        add_run(store, example_problem(), {timed(3), timed(1), failure(Status::crashed, ""), timed(2)});
    const auto best_block = [&] {
        const StoredProblem problem = store.problems().at(0);
        const Value block = winner_of(store, problem).value().config.at("block");
        CHECK(winner_of(read_record(store, problem)).value().config.at("block") == block);
        return block.as_int();
    };
    CHECK(best_block() == 2);
    store.save_ranking(run, {{{{"block", 4}}, timed(0.9)}, {{{"block", 2}}, timed(1)}});
    CHECK(best_block() == 4);
    store.add(run, {{"block", 2}}, failure(Status::incorrect, ""), 0);
    store.save_ranking(run, {{{{"block", 2}}, timed(1)}, {{{"block", 1}}, timed(1.5)}});
    CHECK(best_block() == 1);
    add_run(store, example_problem(), std::vector(4, failure(Status::crashed, "")));
    CHECK(!winner_of(store, store.problems().at(0)));
}

}  // namespace
}  // namespace hone::detail
