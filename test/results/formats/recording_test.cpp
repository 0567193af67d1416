#include "results/formats/recording_file.hpp"

#include <algorithm>
#include <tuple>

#include <zlib.h>

#include "base/random.hpp"
#include "results/formats/stored.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

const std::string cache_header = R"({
"device_name": "Bärlin \"9\"", "kernel_name": "blur", "problem_size": [640, 480],
"tune_params_keys": ["block", "type"], "tune_params": {"block": [64, 32, 16], "type": ["a,b", "NaN}"]},
"objective": ["time"],
"cache": {)";

const std::vector<std::string> cache_records{
    R"("64,a,b": {"block": 64, "type": "a,b", "time": 1.5e-1, "times": [0.1, NaN, 0.2], "compile_time": 30,
       "verification_time": 2, "benchmark_time": 4.5, "GB/s": 12, "power": -Infinity, "strategy_time": 0})",
    R"("32,a,b": {"block": 32, "type": "a,b", "time": "CompilationFailedConfig", "times": [], "GB/s": 1e-20})",
    R"("16,a,b": {"block": 16, "type": "a,b", "__error__": "InvalidConfig", "compile_time": 7})",
    R"("16,NaN}": {"block": 16, "type": "NaN}", "time": Infinity, "done": true, "note": "\u00e9\ud83d\ude00"})",
    R"("8,NaN}": {"block": 8, "type": "NaN}", "time": 2, "timestamp": "2024-01-02 03:04:05"})"};

/// Also gives the offset at which each record is whole.
std::string whole_cache(std::vector<std::size_t>* ends = nullptr)
{
    std::string text = cache_header;
    for (const std::string& record : cache_records) {
        text += (text == cache_header ? "\n" : ",\n") + record;
        if (ends != nullptr)
            ends->push_back(text.size());
    }
    return text + "}\n}";
}

const std::string t4_sample = R"({"schema_version": "1.0.0", "metadata": {"timeunit": "seconds"}, "results": [
 {"configuration": {"x": 8, "fast": true}, "times": {"compilation": 2, "validation": 1, "runtimes": [0.25, 0.75]},
  "invalidity": "correct", "correctness": 0, "objectives": ["GFLOP/s"],
  "measurements": [{"name": "time", "value": 0.375, "unit": ""}, {"name": "GFLOP/s", "value": 9, "unit": ""}]},
 {"configuration": {"fast": false, "x": 2}, "times": {"compilation_time": 3, "runtimes": [0.25, 0.75]},
  "invalidity": "correct", "correctness": 1},
 {"configuration": {"x": 4, "fast": true}, "times": {}, "invalidity": "runtime", "correctness": 1,
  "measurements": [{"name": "time", "value": "RuntimeFailedConfig", "unit": ""}]}]})";

const std::string clblast_sample =
    R"({"kernel_family": "copy", "precision": "32", "arg_m": "512", "arg_alpha": "2.00",
 "device": "Some GPU", "results": [
 {"kernel": "Copy", "time": 0.000, "parameters": {"WPT": 4}}, {"kernel": "Copy", "time": 0.250, "parameters": {"WPT": 1}},
 {"kernel": "Pad", "time": 1.000, "parameters": {"DIM": 8}}]})";

Recording recording_from(std::string_view text)
{
    const ScratchFolder folder;
    return read_recording(folder.write("data", text));
}

std::string gzipped(const ScratchFolder& folder, const std::string& text)
{
    gzFile file = gzopen((folder / "zipped").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return read_file(folder / "zipped");
}

void check_same_results(const Recording& one, const Recording& other)
{
    CHECK(one.kernel_name == other.kernel_name);
    CHECK(one.device_name == other.device_name);
    CHECK(one.variables == other.variables);
    CHECK(one.objectives == other.objectives);
    REQUIRE(one.entries.size() == other.entries.size());
    for (std::size_t index = 0; index < one.entries.size(); ++index) {
        const Outcome& left = one.entries[index].outcome;
        const Outcome& right = other.entries[index].outcome;
        CHECK(one.entries[index].config == other.entries[index].config);
        CHECK(std::tie(left.status, left.message, left.verified, left.time_ms, left.samples_ms,
                       left.metrics) == std::tie(right.status, right.message, right.verified, right.time_ms,
                                                 right.samples_ms, right.metrics));
        CHECK(std::tie(left.spent.compile_ms, left.spent.verify_ms, left.spent.measure_ms) ==
              std::tie(right.spent.compile_ms, right.spent.verify_ms, right.spent.measure_ms));
    }
}

TEST_CASE("a Kernel Tuner cache gives its measurements and both spellings of a failure")
{
    const Recording recording = recording_from(whole_cache());
    CHECK(recording.device_name == "Bärlin \"9\"");
    CHECK(recording.variables == Variables{{"problem_size", Value::List{640, 480}}});
    CHECK(recording.parameters[0].values == Value::List{8, 16, 32, 64});
    CHECK(recording.parameters[1].values == Value::List{"a,b", "NaN}"});
    CHECK(recording.metric_names == std::vector<std::string>{"GB/s"});
    CHECK(recording.notices.empty());
    REQUIRE(recording.entries.size() == 5);

    const Outcome& good = recording.entries[0].outcome;
    CHECK(good.costs == std::vector{0.15});
    CHECK(good.samples_ms == std::vector{0.1, 0.2});
    CHECK(good.spent.compile_ms + good.spent.verify_ms + good.spent.measure_ms == 36.5);
    CHECK(recording.entries[1].outcome.status == Status::compile_error);
    CHECK(recording.entries[1].outcome.metrics.empty());
    CHECK(recording.entries[2].outcome.status == Status::over_limits);
    CHECK(recording.entries[2].outcome.spent.compile_ms == 7);
    CHECK(recording.entries[3].outcome.costs.empty());
}

TEST_CASE("a cache cut at any byte gives every whole record and says so")
{
    std::vector<std::size_t> ends;
    const std::string text = whole_cache(&ends);
    const ScratchFolder folder;
    for (std::size_t size = 0; size < text.size(); ++size) {
        CAPTURE(size);
        const auto path = folder.write("cut.json", text.substr(0, size));
        if (size < cache_header.size()) {
            CHECK_CONTAINS(error_of([&] { return read_recording(path); }), "cut.json");
            continue;
        }
        const Recording recording = read_recording(path);
        const auto whole =
            std::count_if(ends.begin(), ends.end(), [&](std::size_t end) { return end <= size; });
        CHECK(std::ssize(recording.entries) == whole);
        CHECK(recording.notices ==
              std::vector{"interrupted: read " + std::to_string(whole) + " whole records"});
    }
}

TEST_CASE("gzip, a byte-order mark and trailing zeros change nothing")
{
    const ScratchFolder folder;
    const Recording plain = recording_from(whole_cache());
    std::string zipped = gzipped(folder, whole_cache());
    check_same_results(recording_from(zipped), plain);
    check_same_results(recording_from("\xEF\xBB\xBF" + whole_cache() + std::string(9, '\0')), plain);
    CHECK_CONTAINS(recording_from(zipped.substr(0, zipped.size() - 30)).notices.at(0), "interrupted");
    zipped[zipped.size() - 6] ^= 1;
    CHECK_CONTAINS(error_of([&] { return recording_from(zipped); }), "gzip data is damaged");
}

TEST_CASE("T4 times follow the file's unit, and invalidity outranks correctness")
{
    const Recording recording = recording_from(t4_sample);
    CHECK(recording.parameters[0].values == Value::List{2, 4, 8});
    CHECK(recording.objectives == std::vector<Objective>{{"GFLOP/s", true}});
    REQUIRE(recording.entries.size() == 3);
    CHECK(recording.entries[0].outcome.time_ms == 375);
    CHECK(recording.entries[0].outcome.costs == std::vector{-9.0});
    CHECK(recording.entries[0].outcome.spent.compile_ms == 2000);
    CHECK(recording.entries[1].config.begin()->first == "x");
    CHECK(recording.entries[1].outcome.time_ms == 500);
    CHECK(recording.entries[1].outcome.spent.compile_ms == 3000);
    CHECK(recording.entries[2].outcome.status == Status::launch_error);
}

TEST_CASE("CLBlast's output gives a recording for each kernel")
{
    const ScratchFolder folder;
    const std::vector<Recording> recordings = read_recordings(folder.write("copy.json", clblast_sample));
    REQUIRE(recordings.size() == 2);
    CHECK(recordings[0].variables == Variables{{"precision", 32}, {"m", 512}, {"alpha", 2.0}});
    CHECK(recordings[0].entries.at(0).outcome.costs == std::vector{0.0});
    CHECK(recordings[0].entries.at(1).config == Configuration{{"WPT", 1}});
    CHECK(recordings[1].kernel_name == "Pad");
}

TEST_CASE("a wrong file is refused with the place and the cause")
{
    const auto error_in = [](const std::string& text) {
        return error_of([&] { return recording_from(text); });
    };
    CHECK_CONTAINS(error_in("block,time\n1,2\n"), "not a Kernel Tuner cache");
    CHECK_CONTAINS(error_in("{\"cache\": {},\n \"a\": ?, \"b\": 1}"), "data:2:7: this is not valid JSON");
    CHECK_CONTAINS(error_in(cache_header + R"("1,x": {"block": 1}}})"),
                   "cache[\"1,x\"]: the parameter 'type' is missing");
    CHECK_CONTAINS(error_in(cache_header + R"("1,x": {"block": 1, "type": "x", "time": "0.5"}}})"),
                   "time: expected a number");
    CHECK_CONTAINS(error_in(t4_sample.substr(0, 400)), "cut short");
    CHECK_CONTAINS(error_in(R"({"results": [{"configuration": {}, "invalidity": "odd"}]})"),
                   "results[0].invalidity: 'odd'");
    CHECK_CONTAINS(error_in("{\"cache\": " + std::string(100000, '[')), "nested more than 32 deep");
    CHECK_CONTAINS(error_of([] { return read_recording("no such file"); }), "cannot read no such file");
}

TEST_CASE("a damaged recording is read or refused, and nothing else")
{
    const ScratchFolder folder;
    Random random(5);
    int refused = 0;
    for (int round = 0; round < 1500; ++round) {
        std::string text = std::vector{whole_cache(), t4_sample, clblast_sample}[round % 3];
        const std::string piece = text.substr(random.below(text.size()), random.below(12));
        text.replace(random.below(text.size()), random.below(12), piece);
        refused +=
            error_of([&] { return read_recordings(folder.write("damaged", text)); }) != "no error" ? 1 : 0;
    }
    CHECK(refused > 500);
    CHECK(refused < 1450);
}

TEST_CASE("what is written reads back the same, in both formats")
{
    Recording recording = recording_from(whole_cache());
    recording.objectives = {{"time", false}, {"GB/s", false}};
    recording.entries[0].outcome.verified = true;
    recording.entries[1].outcome = failure(Status::crashed, "signal 11\n\"here\"");
    check_same_results(recording_from(kernel_tuner_cache_text(recording)), recording);
    check_same_results(recording_from(t4_text(recording)), recording);
}

TEST_CASE("a written cache has Python's keys and the ending that Kernel Tuner cuts off")
{
    const Configuration config{
        {"a", true}, {"b", 2.0}, {"c", 1e-5}, {"d", "half"}, {"e", Value::List{1, "x"}}};
    const std::string text = kernel_tuner_cache_text({.entries = {{config, {.time_ms = 1}, ""}}});
    CHECK_CONTAINS(text, "\"True,2.0,1e-05,half,[1, 'x']\": {");
    CHECK(text.ends_with("}}\n}"));
}

TEST_CASE("importing adds each result once, and the database reads as a recording")
{
    const ScratchFolder folder;
    const Recording whole = recording_from(whole_cache());
    Recording part = whole;
    part.entries.resize(2);
    Recording again = whole;
    again.entries[4].outcome.time_ms = 3;
    Store store(folder / "results.db", Store::Access::write);
    CHECK(import_recording(store, stream_of(part)).added == 2);
    CHECK(import_recording(store, stream_of(whole)).added == 3);
    check_same_results(read_recording(folder / "results.db"), whole);
    CHECK(import_recording(store, stream_of(again)).added == 1);
    CHECK(import_recording(store, stream_of(whole)).already_stored == 5);
    CHECK(store.problems().size() == 1);
    CHECK(store.runs(store.problems()[0].id).size() == 3);
}

TEST_CASE("files that name no device are not merged")
{
    Store store(":memory:", Store::Access::write);
    Recording recording = recording_from(whole_cache());
    recording.device_name.clear();
    import_recording(store, stream_of(recording));
    recording.entries[0].outcome.time_ms = 9;
    CHECK(import_recording(store, stream_of(recording)).added == 5);
    CHECK(store.problems().size() == 2);
}

}  // namespace
}  // namespace hone::detail
