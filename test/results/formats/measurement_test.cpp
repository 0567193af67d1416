#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "results/formats/recording_file.hpp"
#include "results/formats/stored.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

using doctest::Approx;

Recording read_text(std::string_view text, const std::vector<Objective>& objectives = {})
{
    const ScratchFolder folder;
    return read_recording(folder.write("data", text), objectives);
}

/// A cache whose records have w = 1, 2, ... and these fields. The header comes last, as with sorted keys.
std::string cache_with(const std::vector<std::string>& records, std::string_view header = "")
{
    std::string text = R"({"cache": {)";
    for (std::size_t i = 0; i < records.size(); ++i)
        text += fmt::format(R"({0}"{1}": {{"w": {1}, {2}}})", i > 0 ? "," : "", i + 1, records[i]);
    return text + "}, " + std::string(header) + R"("tune_params_keys": ["w"]})";
}

std::string t4_with(const std::vector<std::string>& results, std::string_view metadata = "")
{
    std::string text = R"({"results": [)";
    for (std::size_t i = 0; i < results.size(); ++i)
        text += fmt::format(R"({}{{"configuration": {{"w": {}}}, "correctness": 1, {}}})", i > 0 ? "," : "",
                            i + 1, results[i]);
    return text + R"(], "metadata": {)" + std::string(metadata) + "}}";
}

std::string measured(std::string_view name, double value, std::string_view unit)
{
    return fmt::format(R"("measurements": [{{"name": "{}", "value": {}, "unit": "{}"}}])", name, value, unit);
}

Recording through_database(const Recording& recording)
{
    Store store(":memory:", Store::Access::write);
    import_recording(store, stream_of(recording));
    return recording_of(store, store.problems().at(0));
}

TEST_CASE("a measurement's unit counts, whatever it is called and however the unit is spelt")
{
    for (const std::string name : {"time", "TotalDuration", "latency"}) {
        for (const auto& [unit, value] : {std::pair{"Microseconds", 250.0},
                                          {"\u00b5s", 250},
                                          {"usec", 250},
                                          {"ns", 250'000},
                                          {"second", 0.00025}}) {
            CAPTURE(name);
            CAPTURE(unit);
            const std::string measurement = measured(name, value, unit);
            const Recording recording =
                read_text(t4_with({fmt::format(R"("objectives": ["{}"], {})", name, measurement),
                                   fmt::format(R"("times": {{"runtimes": [{0}], "compilation": {0}}}, {1})",
                                               value, measurement),
                                   R"("times": {"runtimes": [0.25], "compilation": 0.25}, )" + measurement}));
            for (const RecordedResult& entry : recording.entries) {
                CHECK(entry.outcome.time_ms == Approx(0.25));
                CHECK(entry.outcome.costs.at(0) == Approx(0.25));
            }
            for (const std::size_t i : {1, 2}) {
                CHECK(recording.entries[i].outcome.samples_ms.at(0) == Approx(0.25));
                CHECK(recording.entries[i].outcome.spent.compile_ms == Approx(0.25));
            }
        }
    }
}

TEST_CASE("a duration that is not the kernel's is no time")
{
    const Recording recording =
        read_text(t4_with({R"("times": {"runtimes": [3]}, )" + measured("upload", 2, "s")}));
    CHECK(recording.entries[0].outcome.time_ms == 3);
    CHECK(recording.entries[0].outcome.metrics.at("upload") == 2000);
    CHECK_CONTAINS(recording.notices.at(0), "no unit");
}

TEST_CASE("results in different units are compared in one, or refused")
{
    const std::vector<Objective> energy{{"energy", false}};
    const Recording recording =
        read_text(t4_with({measured("energy", 2, "J"), measured("energy", 500, "mJ")}), energy);
    CHECK(recording.entries[1].outcome.costs == std::vector{0.5});
    CHECK_CONTAINS(error_of([&] {
                       return read_text(t4_with({measured("energy", 2, "J"), measured("energy", 1, "Wh")}));
                   }),
                   "results[1].measurements[0].unit: 'Wh' cannot be compared with the 'J'");
    CHECK_CONTAINS(error_of([] { return read_text(t4_with({measured("time", 2, "cycles")})); }),
                   "unknown unit 'cycles'");
}

TEST_CASE("a time that cannot be real never wins")
{
    for (const std::string time :
         {"0", "-1", "NaN", "Infinity", "-Infinity", "1e20", "3.4e38", "18446744073709551615"}) {
        CAPTURE(time);
        for (const std::string& text :
             {cache_with({"\"time\": " + time}), cache_with({R"("times": [)" + time + "]"}),
              t4_with({R"("times": {"runtimes": [)" + time + "]}"}, R"("timeunit": "ns")"),
              t4_with({R"("measurements": [{"name": "time", "value": )" + time + "}]"})})
            CHECK(read_text(text).entries.at(0).outcome.status == Status::launch_error);
    }
    CHECK(read_text(cache_with({R"("time": 1)", R"("time": -2)", R"("time": 0)"})).notices ==
          std::vector<std::string>{
              "2 records have a time that cannot be real, which does not count (first at w=2)"});
}

TEST_CASE("samples that contradict the time, or cannot be real, are named")
{
    const Recording recording =
        read_text(cache_with({R"("time": 4, "times": [1, 1, 10])", R"("time": 8, "times": [0.02, 0.02])",
                              R"("times": [2, -1, 4])"}));
    REQUIRE(recording.notices.size() == 2);
    CHECK_CONTAINS(recording.notices[0],
                   "1 record has a time that disagrees with the samples; the time counts (first at w=2)");
    CHECK_CONTAINS(recording.notices[1], "samples that cannot be real");
    CHECK(recording.entries[1].outcome.time_ms == 8);
    CHECK(recording.entries[2].outcome.time_ms == 3);
}

TEST_CASE("a record that has the objective needs no time")
{
    const std::vector<std::string> records{R"("score": 0.5)", R"("score": 0.7, "time": 0)",
                                           R"("score": 1e20)", R"("other": 1)"};
    const Recording recording = read_text(cache_with(records, R"("objective": "score",)"));
    for (const Recording& copy : {recording, through_database(recording), read_text(t4_text(recording)),
                                  read_text(kernel_tuner_cache_text(recording))}) {
        CHECK(copy.entries[0].outcome.costs == std::vector{0.5});
        CHECK(copy.entries[1].outcome.costs == std::vector{0.7});
        CHECK(std::isnan(copy.entries[1].outcome.time_ms));
        CHECK_FALSE(copy.entries[2].outcome.is_ok());
        CHECK_FALSE(copy.entries[3].outcome.is_ok());
    }
    CHECK_CONTAINS(read_text(cache_with({records[0]})).notices.at(0), "--maximize with one of score");
    CHECK(read_text(cache_with(records), {{"score", true}}).entries[0].outcome.costs == std::vector{-0.5});
    CHECK_CONTAINS(error_of([&] { return read_text(cache_with(records), {{"scor", true}}); }),
                   "did you mean 'score'?");
}

TEST_CASE("a file may say which way is better in three forms")
{
    for (const std::string direction : {"true", "[true]", R"({"score": true})"}) {
        const Recording recording = read_text(cache_with(
            {R"("score": 2)"}, R"("objective": "score", "objective_higher_is_better": )" + direction + ","));
        CHECK(recording.objectives == std::vector<Objective>{{"score", true}});
        CHECK(recording.notices.empty());
    }
}

TEST_CASE("every field of a cache's record comes back from the database")
{
    const std::string text = cache_with(
        {R"("time": 2, "times": [1, 3], "strategy_time": 4, "framework_time": 5, "timestamp": "2020-02-03",
            "note": "x", "done": true, "trace": [1, {"a": null}], "GB/s": 7)",
         R"("time": "ErrorConfig", "times": [9], "power": 3, "strategy_time": 1)"});
    const Recording stored = through_database(read_text(text));
    for (const Recording& recording : {stored, through_database(read_text(t4_text(stored)))}) {
        const auto written = nlohmann::json::parse(kernel_tuner_cache_text(recording));
        const auto patch = nlohmann::json::diff(nlohmann::json::parse(text).at("cache"), written.at("cache"));
        for (const auto& change : patch)
            CHECK_MESSAGE(change.at("op") == "add", change.dump());
    }
}

TEST_CASE("every field of a T4 result comes back from the database")
{
    const std::string text = t4_with(
        {R"("timestamp": "2020-02-03", "times": {"runtimes": [2], "framework": 5, "search_algorithm": 4, "data": 6},
            "compilation_data": {"registers": 12}, "measurements": [{"name": "time", "value": 2, "unit": "ms"},
            {"name": "energy", "value": 3, "unit": "J", "type": "Double"}, {"name": "clocks", "value": [1, 2], "unit": "MHz"}])"});
    const auto written = nlohmann::json::parse(t4_text(through_database(read_text(text))));
    for (const auto& change :
         nlohmann::json::diff(nlohmann::json::parse(text).at("results"), written.at("results")))
        CHECK_MESSAGE(change.at("op") == "add", change.dump());
}

TEST_CASE("KTT's output gives a recording for each kernel")
{
    const ScratchFolder folder;
    const auto recordings = read_recordings(folder.write("out.json", R"({
    "Metadata": {"Device": "Acme G1", "TimeUnit": "Microseconds", "Timestamp": "2024-05-06 07:08:09 UTC"}, "Results": [
     {"KernelName": "blur", "Status": "Ok", "TotalDuration": 500, "ValidationOverhead": 2000,
      "Configuration": [{"Name": "block", "Value": 64}, {"Name": "type", "Value": "half"}],
      "ComputationResults": [{"CompilationOverhead": 9000, "ProfilingData": {"Counters": [{"Name": "loads", "Value": 7}]}}]},
     {"KernelName": "sum", "Status": "ValidationFailed", "TotalDuration": 1, "Configuration": [{"Name": "tile", "Value": 2}]},
     {"KernelName": "blur", "Status": "DeviceLimitsExceeded", "TotalDuration": 0, "ComputationResults": [],
      "Configuration": [{"Name": "type", "Value": "half"}, {"Name": "block", "Value": 4096}]}]})"));
    REQUIRE(recordings.size() == 2);
    CHECK(recordings[0].device_name == "Acme G1");
    const RecordedResult& good = recordings[0].entries.at(0);
    CHECK(good.config == Configuration{{"block", 64}, {"type", "half"}});
    CHECK(good.timestamp == "2024-05-06 07:08:09 UTC");
    CHECK(good.outcome.time_ms == 0.5);
    CHECK(good.outcome.spent.compile_ms == 9);
    CHECK(good.outcome.spent.verify_ms == 2);
    CHECK(good.outcome.metrics == Metrics{{"loads", 7}});
    CHECK(recordings[0].entries.at(1).outcome.status == Status::over_limits);
    CHECK(recordings[1].kernel_name == "sum");
    CHECK(recordings[1].entries.at(0).outcome.status == Status::incorrect);
}

TEST_CASE("KTT's T4 files name their device, and spell numbers as text")
{
    const Recording recording =
        read_text(R"({"metadata": {"autotuner": "KTT", "device": "Acme G1", "timeunit": "seconds"},
        "results": [{"configuration": {"block": "32", "type": "half"}, "invalidity": "correct", "times": {"runtimes": [2]}}]})");
    CHECK(recording.device_name == "Acme G1");
    CHECK(recording.entries.at(0).config == Configuration{{"block", 32}, {"type", "half"}});
}

TEST_CASE("members that follow the records count as much as those before them")
{
    const Recording recording = read_text(
        R"({"tune_params_keys": ["w"], "cache": {"1": {"w": 1, "time": 2, "rate": 3}}, "objective": "rate",
            "objective_higher_is_better": true})");
    REQUIRE(recording.entries.size() == 1);
    CHECK(recording.entries[0].outcome.costs == std::vector{-3.0});
}

TEST_CASE("a cache with Hone's name where a database has it is still a cache")
{
    const std::string start = R"({"tune_params_keys": ["w"], "kernel_name":)";
    const std::string text = start + std::string(67 - start.size(), ' ') + R"("Hone", "cache": {}})";
    CHECK(read_text(text).kernel_name == "Hone");
}

TEST_CASE("of a repeated configuration the last record counts")
{
    const Recording recording = read_text(R"({"tune_params_keys": ["w"], "cache": {
        "1": {"w": 1, "time": 1}, "2": {"w": 2, "time": 2}, "1.0": {"w": 1.0, "time": 3}}})");
    REQUIRE(recording.entries.size() == 2);
    CHECK(recording.entries[1].config.at("w").is_int());
    CHECK(recording.entries[1].outcome.time_ms == 3);
    CHECK_CONTAINS(recording.notices.at(0), "1 records repeat");
}

TEST_CASE("a long import keeps every record, in order")
{
    std::vector<std::string> records;
    for (int w = 1; w <= 10'000; ++w)
        records.push_back(fmt::format(R"("time": {})", 2 * w));
    const Recording stored = through_database(read_text(cache_with(records)));
    int w = 0;
    const auto in_place = std::ranges::count_if(stored.entries, [&](const RecordedResult& entry) {
        ++w;
        return entry.config.at("w") == Value(w) && entry.outcome.time_ms == 2 * w;
    });
    CHECK(in_place == 10'000);
}

TEST_CASE("nobody sees part of an import, and one that fails leaves nothing")
{
    const ScratchFolder folder;
    const RecordingStream whole = stream_of(read_text(cache_with({R"("time": 1)", R"("time": 2)"})));
    Store store(folder / "results.db", Store::Access::write);
    RecordingStream failing = whole;
    failing.header.kernel_name = "other";
    failing.for_each = [&](const RecordingStream::Visit& visit) {
        whole.for_each(visit);
        CHECK(Store(folder / "results.db", Store::Access::read).problems().empty());
        throw MachineError("the disk is full");
    };
    const auto import_both = [&] {
        import_recording(store, whole);
        import_recording(store, failing);
    };
    CHECK_THROWS_AS(store.atomically(import_both), MachineError);
    CHECK(store.problems().empty());
    CHECK(import_recording(store, whole).added == 2);
}

}  // namespace
}  // namespace hone::detail
