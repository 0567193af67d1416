#include <algorithm>
#include <cmath>
#include <thread>

#include "backend/opencl/devices.hpp"
#include "base/os/file.hpp"
#include "campaign/open_campaign.hpp"
#include "plan/likeness.hpp"
#include "runtime/prepare.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"
#include "support/winner_entries.hpp"

namespace hone::detail {
namespace {

const DeviceContext& first_device()
{
    static const DeviceContext device = open_device(0);
    return device;
}

/// Writes its parameter `block`. With `flaw` 1 it does not compile, and with 2 it fits no device.
const CampaignFile& stamp_campaign()
{
    static const auto file = CampaignFile::parse(R"(
variables: {n: 64}
parameters: {block: [1, 2, 4, 128], flaw: [0, 1, 2]}
constraints: [block <= n]
arguments:
  y: {type: int, shape: [1], role: output}
  stamp: {type: int, value: block}
kernels:
  - name: put
    global: [1]
    local: ["2**20 if flaw == 2 else 1"]
    defines: {BROKEN: flaw == 1}
    code: |
      #if BROKEN
      #error not this one
      #endif
      kernel void put(global int* y, int stamp) { y[0] = stamp; }
)",
                                                 "stamp.yaml");
    return file;
}

std::shared_ptr<const Problem> stamp_problem(int n)
{
    return stamp_campaign().bind({{"n", n}}, first_device().info, 0);
}

DispatchRequest stamp_request(int n)
{
    static const OpenCampaign open({stamp_campaign().for_launch()}, {}, first_device().info);
    return {"stamp",
            {{"n", n}},
            first_device().info,
            std::make_shared<OpenCampaign::Size>(open, Variables{{"n", n}})};
}

Winner winner_at(int n, int block, int flaw = 0)
{
    return {.problem = stamp_problem(n)->info(), .config = {{"block", block}, {"flaw", flaw}}};
}

int stamp_of(Launcher& launcher, std::vector<Binding> bindings = {})
{
    const cl::CommandQueue queue(first_device().context, first_device().device);
    const cl::Buffer y(first_device().context, CL_MEM_READ_WRITE, sizeof(int));
    bindings.push_back({.argument = 0, .memory = y()});
    launcher.launch(queue(), bindings, {}, nullptr);
    int stamp = 0;
    queue.enqueueReadBuffer(y, CL_TRUE, 0, sizeof stamp, &stamp);
    return stamp;
}

LauncherCache& shared_launchers()
{
    static LauncherCache launchers(first_device(), {});
    return launchers;
}

}  // namespace

TEST_CASE("sizes are compared by ratio, and another kind of problem is further than any size")
{
    CHECK(size_distance({{"n", 1000}}, {{"n", 4000}}) == doctest::Approx(std::log(4)));
    CHECK(size_distance({{"n", 1000}}, {{"n", 1900}}) < size_distance({{"n", 1000}}, {{"n", 500}}));
    CHECK(size_distance({{"shape", Value::List{8, 8}}}, {{"shape", Value::List{16, 2}}}) ==
          doctest::Approx(std::log(8)));
    CHECK(size_distance({{"k", 0}}, {{"k", 1}}) < size_distance({{"k", 0}}, {{"k", 9}}));
    const double vast = size_distance({{"n", 1}}, {{"n", 1e18}});
    CHECK(size_distance({{"precision", "half"}}, {{"precision", "single"}}) > vast);
    CHECK(size_distance({{"transposed", true}}, {{"transposed", false}}) > vast);
    CHECK(size_distance({}, {{"n", 1}}) > vast);
}

Prepared prepare_among(const std::vector<Winner>& winners, LauncherCache& launchers = shared_launchers())
{
    return prepare(Dispatcher(entries_with(winners)), stamp_request(64), launchers);
}

TEST_CASE("two devices are as alike as the first difference between them allows")
{
    const Device ours{.name = "G1",
                      .vendor = "Acme",
                      .type = "gpu",
                      .driver = "1",
                      .compute_units = 8,
                      .compute_capability = 90};
    Device theirs = ours;
    theirs.index = 1;
    CHECK(likeness(ours, theirs) == Likeness::interchangeable);
    theirs.driver = "2";
    CHECK(likeness(ours, theirs) == Likeness::same_model);
    theirs.compute_units = 4;
    CHECK(likeness(ours, theirs) == Likeness::same_architecture);
    theirs.name = "G2";
    CHECK(likeness(ours, theirs) == Likeness::same_architecture);
    theirs.compute_capability = 80;
    CHECK(likeness(ours, theirs) == Likeness::same_type);
    theirs.type = "cpu";
    CHECK(likeness(ours, theirs) == Likeness::none);
    CHECK(likeness({.name = "G1"}, {.name = "G2"}) == Likeness::same_type);
}

TEST_CASE("winners rank by kernel, device and size, whatever their order")
{
    const auto changed = [](Winner winner, const auto& change) {
        change(winner.problem);
        return winner;
    };
    const Winner here = winner_at(64, 1);
    const std::vector<std::pair<Winner, Match>> expected{
        {changed(here, [](auto& info) { info.identity.set("inputs", "other"); }), Match::exact},
        {changed(here, [](auto& info) { info.device.driver = "older"; }), Match::exact},
        {winner_at(100, 1), Match::nearest_size},
        {winner_at(32, 1), Match::nearest_size},
        {changed(winner_at(4, 1), [](auto& info) { info.device.name = "kin"; }), Match::similar_device},
        {changed(here, [](auto& info) { info.device.vendor = "rival"; }), Match::similar_device},
        {changed(here, [](auto& info) { info.identity.set("geometry", "older"); }), Match::outdated},
        {changed(winner_at(32, 1), [](auto& info) { info.identity.set("source", "older"); }),
         Match::outdated}};
    std::vector<Winner> winners{changed(here, [](auto& info) { info.name = "another"; }),
                                changed(here, [](auto& info) { info.device.type = "another"; })};
    for (const auto& [winner, match] : expected) {
        winners.push_back(winner);
        winners.back().seed = winners.size() - 3;
    }
    for (std::size_t turn = 0; turn < winners.size(); ++turn) {
        std::ranges::rotate(winners, winners.begin() + 1);
        const Dispatcher dispatcher(entries_with(winners));
        const auto guesses = dispatcher.rank(stamp_request(64));
        REQUIRE(guesses.size() == expected.size());
        for (std::size_t i = 0; i < guesses.size(); ++i) {
            CHECK(guesses[i].entry->winner->seed == i);
            CHECK(guesses[i].match == expected[i].second);
        }
    }
    CHECK(
        Dispatcher(entries_with({here, winner_at(64, 2)})).choices(stamp_request(64))[0].config.at("block") ==
        Value(2));
}

TEST_CASE("a winner that is invalid, does not build or does not fit gives way to the next")
{
    std::vector winners{winner_at(128, 128), winner_at(200, 2, 1), winner_at(300, 2, 2), winner_at(400, 4)};
    const Prepared nearest = prepare_among(winners);
    CHECK(stamp_of(*nearest.launcher) == 4);
    CHECK(to_string(nearest.choice) == "block=4, flaw=0 (the best at n=400, the nearest size)");
    REQUIRE(nearest.choice.skipped.size() == 3);
    CHECK_CONTAINS(nearest.choice.skipped[0], "breaks the constraint 'block <= n'");
    CHECK_CONTAINS(nearest.choice.skipped[1], "not this one");
    CHECK_CONTAINS(nearest.choice.skipped[2], "passes the device's limit");

    winners.pop_back();
    const Prepared last = prepare_among(winners);
    CHECK(last.choice.match == Match::defaults);
    CHECK(stamp_of(*last.launcher) == 1);
}

TEST_CASE("a winner from before a parameter was added is completed, and is not exact")
{
    Winner winner = winner_at(64, 2);
    CHECK(prepare_among({winner}).choice.match == Match::exact);
    winner.config = {{"block", 2}};
    const Choice choice = prepare_among({winner}).choice;
    CHECK(choice.match == Match::outdated);
    CHECK(choice.config == Configuration{{"block", 2}, {"flaw", 0}});
}

TEST_CASE("a value passed to one launch does not reach the next, and memory must be passed")
{
    const auto launcher = prepare_among({}).launcher;
    const int stamp = 77;
    CHECK(stamp_of(*launcher, {{.argument = 1, .value = std::as_bytes(std::span(&stamp, 1))}}) == 77);
    CHECK(stamp_of(*launcher) == 1);
    CHECK_CONTAINS(error_of([&] { launcher->launch(nullptr, {}, {}, nullptr); }), "passed for 'y'");
}

TEST_CASE("a launch that waits on one queue does not hold up the scratch memory of another")
{
    Plan plan = stamp_problem(64)->plan({0, 0});
    plan.arguments[0].role = Role::scratch;
    const auto launcher = shared_launchers().make(plan);
    const cl::CommandQueue one(first_device().context, first_device().device);
    const cl::CommandQueue other(first_device().context, first_device().device);
    cl::UserEvent gate(first_device().context);
    cl::Event first, second;
    launcher->launch(one(), {}, {&gate(), 1}, &first());
    launcher->launch(other(), {}, {}, &second());
    CHECK(second.wait() == CL_SUCCESS);
    CHECK(first.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    gate.setStatus(CL_COMPLETE);
    CHECK(first.wait() == CL_SUCCESS);
}

TEST_CASE("scratch memory grows to what a launch needs, and each queue has its own")
{
    const cl::CommandQueue one(first_device().context, first_device().device);
    const cl::CommandQueue other(first_device().context, first_device().device);
    ScratchPool pool(first_device().info);
    const auto memory = [&](const cl::CommandQueue& queue, std::uint64_t floats) {
        return cl::Buffer(
            pool.set_for(queue(), 0)->fit(first_device(), 0, {.shape = {floats}}).memory->native(), true);
    };
    const cl::Buffer first = memory(one, 1000);
    CHECK(memory(one, 10)() == first());
    CHECK(memory(other, 10)() != first());
    const cl::Buffer grown = memory(one, 1001);
    CHECK(grown.getInfo<CL_MEM_SIZE>() >= 4004);
    CHECK(memory(one, 1002)() == grown());
}

TEST_CASE("launchers of one program share its kernel, and each keeps its own values")
{
    const auto two = shared_launchers().make(stamp_problem(64)->plan({1, 0}));
    const auto four = shared_launchers().make(stamp_problem(64)->plan({2, 0}));
    CHECK(&two->family() == &four->family());
    for (int round = 0; round < 2; ++round) {
        CHECK(stamp_of(*two) == 2);
        CHECK(stamp_of(*four) == 4);
    }
}

TEST_CASE("launchers that share a kernel each keep their own tables")
{
    const auto launcher_with = [](std::array<int, 2> table) {
        const auto bytes = std::as_bytes(std::span(table));
        const auto source = std::make_shared<const std::string>(
            "kernel void look(global int* y, global const int* table) { y[0] = table[1]; }");
        return shared_launchers().make(
            {.arguments = {{.type = {Scalar::i32}, .shape = {1}, .role = Role::output},
                           {.type = {Scalar::i32},
                            .shape = {2},
                            .role = Role::scratch,
                            .value = {bytes.begin(), bytes.end()}}},
             .programs = {{source}},
             .launches = {{.kernel = "look", .arguments = {0, 1}, .global = {1}}}});
    };
    const auto three = launcher_with({0, 3}), five = launcher_with({0, 5});
    CHECK(&three->family() == &five->family());
    for (int round = 0; round < 2; ++round) {
        CHECK(stamp_of(*five) == 5);
        CHECK(stamp_of(*three) == 3);
        CHECK(stamp_of(*three) == 3);
    }
}

TEST_CASE("a rule orders the winners at a size that was not tuned, and a constraint passes over its first")
{
    std::vector<WinnerEntry> entries =
        entries_with({winner_at(128, 128), winner_at(200, 2), winner_at(9000, 4)});
    const auto rule = std::make_shared<const SelectionRule>(
        SelectionRule{{entries[0].winner->config, entries[1].winner->config, entries[2].winner->config},
                      "[0, 2, 1] if n <= 150 else [2, 7, 1, 0] if n <= 1000 else [1 // 0]"});
    for (WinnerEntry& entry : entries)
        entry.rule = rule;
    const Dispatcher dispatcher(parse_winners(format_winners(entries), "winners.json"));
    const auto choice_at = [&](int n) { return dispatcher.choices(stamp_request(n)).at(0); };
    CHECK(to_string(choice_at(201)) ==
          "block=4, flaw=0 (the best at n=9000, and the rule's pick for this size)");
    CHECK(choice_at(140).config.at("block") == Value(128));
    CHECK(choice_at(100).config.at("block") == Value(4));
    CHECK(choice_at(100).skipped.size() == 1);
    CHECK(to_string(choice_at(200)) == "block=2, flaw=0 (the best for this device and size)");
    CHECK(to_string(choice_at(1001)) == "block=2, flaw=0 (the best at n=200, the nearest size)");
    CHECK(dispatcher.choices(stamp_request(140)).size() == 4);
}

TEST_CASE("past its limit the program cache drops what was used longest ago, and no file of the user's")
{
    const ScratchFolder scratch;
    const auto foreign = scratch.write(std::string(32, 'a'), std::string(100, 'x'));
    const auto is_remembered = [&](int number) {
        bool was_judged = false;
        std::ignore = ProgramCache(first_device(), scratch.path())
                          .verdict_on({.arguments = {value_argument("number", {Scalar::i32}, number)}}, [&] {
                              was_judged = true;
                              return std::string(1000, 'v');
                          });
        // Files are stamped by a coarse clock.
        std::this_thread::sleep_for(std::chrono::milliseconds(25));
        return !was_judged;
    };
    setenv("HONE_PROGRAM_CACHE_MAX_MB", "0.0035", 1);
    for (const int number : {1, 2, 3})
        CHECK(!is_remembered(number));
    CHECK(is_remembered(1));
    CHECK(!is_remembered(4));
    for (const int number : {1, 3, 4})
        CHECK(is_remembered(number));
    CHECK(!is_remembered(2));
    CHECK(exists(foreign));
    setenv("HONE_PROGRAM_CACHE_MAX_MB", "1 GB", 1);
    CHECK_CONTAINS(error_of([&] { is_remembered(1); }), "HONE_PROGRAM_CACHE_MAX_MB must be a number");
    unsetenv("HONE_PROGRAM_CACHE_MAX_MB");
}

TEST_CASE("a cached program is not compiled again, unless it is damaged or another driver's")
{
    const ScratchFolder scratch;
    const auto compilations = [&](const std::filesystem::path& folder, const std::string& driver = "1") {
        DeviceContext device = first_device();
        device.info.driver = driver;
        LauncherCache launchers(device, folder);
        CHECK(stamp_of(*prepare_among({}, launchers).launcher) == 1);
        return launchers.programs().compiled_count();
    };
    CHECK(compilations(scratch / "cache") == 1);
    CHECK(compilations(scratch / "cache") == 0);

    const auto file = std::filesystem::directory_iterator(scratch / "cache")->path();
    const std::string whole = read_file(file);
    std::string flipped = whole;
    flipped[whole.size() / 2] ^= 1;
    for (const std::string& damaged : {whole.substr(0, whole.size() / 2), flipped, std::string()}) {
        write_file(file, damaged);
        CHECK(compilations(scratch / "cache") == 1);
    }
    CHECK(compilations(scratch / "cache") == 0);
    CHECK(compilations(scratch / "cache", "2") == 1);
    CHECK(compilations(scratch.write("a file", "") / "cache") == 1);
}

}  // namespace hone::detail
