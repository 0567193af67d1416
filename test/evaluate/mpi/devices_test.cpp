#include <atomic>
#include <filesystem>
#include <thread>

#include "api/tuning_run.hpp"
#include "base/os/file_lock.hpp"
#include "evaluate/mpi/division.hpp"
#include "evaluate/mpi/fixture.hpp"
#include "results/store/store.hpp"

namespace hone::detail {
namespace {

RankProfile rank_with(const std::string& host, int gpus)
{
    RankProfile profile{.host = host, .cores = {0, 1}, .usable_cores = 16, .memory_bytes = 1ULL << 40};
    for (int index = 0; index < gpus; ++index)
        profile.devices.push_back(
            {.index = index, .name = "card", .type = "gpu", .global_mem_size = 1ULL << 40});
    return profile;
}

std::string dealt(const Division& division)
{
    std::string text;
    for (const RankShare& share : division.shares) {
        text += std::to_string(share.rank) + ":";
        for (const Device& device : share.devices)
            text += std::to_string(device.index);
        text += share.timing_lock.empty() ? " " : "! ";
    }
    return text;
}

nlohmann::json tune_on_all(const ScratchFolder& folder, const std::string& devices,
                           const std::string& more = "")
{
    Command command =
        hone_command(folder, {"tune", write_campaign(folder, "[0]", more), "--device", "all", "--json"});
    // PoCL alone, whatever else the machine has.
    command.environment.set("OCL_ICD_VENDORS", "pocl.icd");
    command.environment.set("POCL_DEVICES", devices);
    const CommandResult result = run_command(command, 120);
    CHECK(result.exit.is_success());
    return document_of(result);
}

/// Two models, each of which fails as it is opened.
struct DeadDeviceSet : DeviceSet {
    std::vector<Device> models() const override { return {{.name = "first"}, {.name = "second"}}; }
    std::unique_ptr<Evaluator> open(const Device& model) override
    {
        throw MachineError(model.name + " is gone");
    }
};

}  // namespace

TEST_CASE("ranks on one host divide its GPUs and cores")
{
    const RankProfile four = rank_with("a", 4);
    const Division division =
        divide({four, rank_with("b", 2), four, rank_with("c", 0)}, four.devices[0], "job");
    CHECK(dealt(division) == "0:02 1:01 2:13 ");
    CHECK(division.shares[0].compilers == 16 / 2 - 2);
    CHECK(division.shares[1].compilers == 16 - 2);
    CHECK(division.notices.empty());
}

TEST_CASE("ranks that must share a GPU take turns, with a warning")
{
    const RankProfile two = rank_with("a", 2);
    const Division division = divide({two, two, two}, two.devices[0], "job");
    CHECK(dealt(division) == "0:0! 1:1 2:0! ");
    CHECK(division.shares[0].timing_lock == division.shares[2].timing_lock);
    CHECK_CONTAINS(division.notices.at(0), "2 ranks on a share card");
}

TEST_CASE("a lock has one holder at a time, and leaves no file")
{
    const ScratchFolder folder;
    std::atomic<int> holders = 0, clashes = 0;
    const auto take_turns = [&] {
        for (int turn = 0; turn < 20; ++turn) {
            const FileLock lock(folder / "lock");
            clashes += holders++;
            std::this_thread::sleep_for(std::chrono::microseconds(200));
            --holders;
        }
    };
    {
        const std::jthread first(take_turns), second(take_turns), third(take_turns);
    }
    CHECK(clashes == 0);
    CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("ranks that were given their own GPU and cores keep them")
{
    RankProfile first = rank_with("a", 1), second = first;
    second.visibility = "1";
    second.cores = {2, 3};
    const Division division = divide({first, second}, first.devices[0], "job");
    CHECK(dealt(division) == "0:0 1:0 ");
    CHECK(division.shares[1].compilers == 16 - 1);

    first.unbound_cores = 16;
    CHECK_CONTAINS(divide({first}, first.devices[0], "job").notices.at(0), "--bind-to none");
}

TEST_CASE("identical devices share one search, and both work")
{
    const ScratchFolder folder;
    // One device would need this long for the six cool-downs alone.
    constexpr double cooldowns_ms = 6 * 500;
    const auto tunings = tune_on_all(folder, "pthread pthread", "measure: {cooldown_seconds: 0.5}\n");
    REQUIRE(tunings.size() == 1);
    CHECK(tunings[0]["device_count"] == 2);
    CHECK(tunings[0]["evaluated"] == 6);
    CHECK(tunings[0]["worker_time_ms"]["measure"] >= cooldowns_ms);
    Store store(folder / "hone.db", Store::Access::read);
    const auto results = store.results(store.problems().at(0).id);
    REQUIRE(results.size() == 6);
    CHECK(results.back().at_ms - results.front().at_ms < cooldowns_ms - 500);
}

TEST_CASE("different devices get a search each")
{
    const ScratchFolder folder;
    const auto tunings = tune_on_all(folder, "pthread basic");
    REQUIRE(tunings.is_array());
    REQUIRE(tunings.size() == 2);
    CHECK(tunings[0]["device"]["name"] != tunings[1]["device"]["name"]);
    for (const auto& tuning : tunings) {
        CHECK(tuning["device_count"] == 1);
        CHECK(tuning["evaluated"] == 6);
    }
}

TEST_CASE("the loss of one model leaves the next its turn")
{
    const ScratchFolder folder;
    const Campaign campaign = Campaign::load(write_campaign(folder));
    DeadDeviceSet device_set;
    CHECK(error_of<MachineError>([&] {
              std::ignore = run_tuning(campaign, {.database = ":memory:"}, device_set, {}, {});
          }) == "first is gone\nsecond is gone");
}

TEST_CASE("without MPI, a launcher's ranks do not each tune")
{
    // An installation whose worker has no MPI module beside it.
    const ScratchFolder folder;
    std::filesystem::create_symlink(build_path("tools/hone-worker"), folder / "hone-worker");
    Command command = hone_command(folder, {"tune", write_campaign(folder), "--max-evals", "1"});
    command.environment.set("HONE_WORKER", (folder / "hone-worker").string());
    command.environment.set("SLURM_PROCID", "0");
    command.environment.set("SLURM_STEP_NUM_TASKS", "4");
    const CommandResult refused = run_command(command, 60);
    CHECK(refused.exit.code == 2);
    CHECK_CONTAINS(refused.err, "started as 4 ranks, but this build has no MPI");
    CHECK_FALSE(std::filesystem::exists(folder / "hone.db"));

    command.environment.set("HONE_MPI", "off");
    CHECK(run_command(command, 60).exit.is_success());
}

TEST_CASE("where a launcher tells only the rank and there is no MPI, rank 0 alone tunes")
{
    const ScratchFolder folder;
    std::filesystem::create_symlink(build_path("tools/hone-worker"), folder / "hone-worker");
    const auto tune_with = [&](const Named<std::string>& variables) {
        Command command = hone_command(folder, {"tune", write_campaign(folder), "--max-evals", "1"});
        command.environment.set("HONE_WORKER", (folder / "hone-worker").string());
        for (const auto& [name, value] : variables)
            command.environment.set(name, value);
        return run_command(command, 60);
    };
    CHECK_CONTAINS(tune_with({{"PMIX_RANK", "2"}}).err, "rank 2: started as 3 or more ranks");
    CHECK_CONTAINS(tune_with({{"PALS_RANKID", "0"}, {"PALS_LOCAL_SIZE", "4"}}).err,
                   "started as 4 or more ranks");
    CHECK_FALSE(std::filesystem::exists(folder / "hone.db"));
    CHECK(tune_with({{"PALS_RANKID", "0"}}).exit.is_success());
}

}  // namespace hone::detail
