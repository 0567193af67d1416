#include <algorithm>
#include <csignal>
#include <future>
#include <map>

#include <fcntl.h>

#include "base/os/process.hpp"
#include "base/random.hpp"
#include "results/store/store.hpp"
#include "support/hone_json.hpp"
#include "support/processes.hpp"

namespace hone::detail {
namespace {

/// 150 configurations that share one build and take at least 10 ms each.
struct LongSearch {
    static constexpr std::size_t size = 150;
    ScratchFolder folder;
    std::string campaign = folder.write("long.yaml", R"(
parameters: {unseen: range(150)}
arguments: {y: {type: int, shape: [4], role: output}}
kernels: [{name: ones, global: [4], code: "kernel void ones(global int* y) { y[get_global_id(0)] = 1; }"}]
verify: {expected: {y: 1}}
measure: {cooldown_seconds: 0.01}
)");

    [[nodiscard]] std::unique_ptr<Process> start(const std::vector<std::string>& arguments) const
    {
        const Descriptor out(
            ::open((folder / "out").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
        return std::make_unique<Process>(hone_command(folder, arguments), std::vector{out.get(), out.get()});
    }

    /// The samples of each stored configuration, after checking that none was stored twice.
    [[nodiscard]] std::map<std::string, std::vector<double>> stored() const
    {
        std::map<std::string, std::vector<double>> samples;
        if (!std::filesystem::exists(folder / "hone.db"))
            return samples;
        const Store store(folder / "hone.db", Store::Access::read);
        std::size_t added = 0;
        for (const StoredProblem& problem : store.problems()) {
            for (const StoredResult& result : store.results(problem.id)) {
                CHECK(result.outcome.is_ok());
                samples[to_string(result.config)] = result.outcome.samples_ms;
            }
            for (const StoredRun& run : store.runs(problem.id))
                added += run.result_count;
        }
        CHECK(added == samples.size());
        return samples;
    }

    [[nodiscard]] bool has_said(std::string_view text) const
    {
        return read_file(folder / "out").find(text) != std::string::npos;
    }
};

TEST_CASE_FIXTURE(LongSearch,
                  "killed at random moments, it loses nothing, repeats nothing and leaves no worker")
{
    Random random(2);
    std::map<std::string, std::vector<double>> before;
    for (int kill = 0; kill < 12; ++kill) {
        const auto hone = start({"tune", campaign});
        // Half of the kills fall while it starts, and half among the results, however slow the machine.
        if (kill % 2 == 1)
            REQUIRE(wait_until([&] { return has_said(" left, best") || has_said("/150, best"); }));
        std::this_thread::sleep_for(std::chrono::milliseconds(random.below(kill % 2 == 1 ? 400 : 150)));
        ::kill(hone->id(), SIGKILL);
        hone->finish(10'000);
        CHECK(wait_until([&] { return workers_of(hone->id()).empty(); }));
        const auto after = stored();
        CHECK(std::ranges::includes(after, before));
        before = after;
    }
    CHECK_FALSE(before.empty());
    const auto tuning = hone_json(folder, {"tune", campaign});
    CHECK(tuning["reused"] == before.size());
    CHECK(tuning["evaluated"] == size - before.size());
    CHECK(stored().size() == size);
}

TEST_CASE_FIXTURE(LongSearch, "Ctrl-C prints the best so far, exits 130, and keeps all that was finished")
{
    const auto hone = start({"tune", campaign});
    REQUIRE(wait_until([&] { return has_said(", best"); }));
    ::kill(hone->id(), SIGINT);
    CHECK(hone->finish(60'000).value().code == 130);
    CHECK(has_said("Best so far: unseen="));
    CHECK(has_said("\n" + std::to_string(stored().size()) + " evaluated"));
    CHECK(stored().size() < size);
    CHECK(workers_of(hone->id()).empty());
}

TEST_CASE_FIXTURE(LongSearch, "a time limit ends brute force with a winner")
{
    const auto tuning = hone_json(folder, {"tune", campaign, "--strategy=brute_force", "--time-limit=0.2"});
    CHECK(tuning["evaluated"] < size);
    CHECK(tuning["best"]["verified"] == true);
}

TEST_CASE_FIXTURE(LongSearch, "two processes tune into one database at once")
{
    const auto tune = [&](const std::string& seed) {
        return run_hone(folder, {"tune", campaign, "--strategy=random_sample", "--max-evals=40", "--fresh",
                                 "--seed=" + seed});
    };
    auto other = std::async(std::launch::async, tune, "2");
    CHECK(tune("3").exit.is_success());
    CHECK(other.get().exit.is_success());
    const Store store(folder / "hone.db", Store::Access::read);
    const auto runs = store.runs(store.problems().at(0).id);
    REQUIRE(runs.size() == 2);
    CHECK(runs[0].result_count + runs[1].result_count == 80);
}

TEST_CASE_FIXTURE(LongSearch,
                  "a full disk stops it with the cause, and a later run goes on from what was stored")
{
    // No file may pass 512 KiB, which the database's log does after some dozens of results.
    Command limited = hone_command(folder, {"tune", campaign});
    limited.arguments.insert(limited.arguments.begin(), {"prlimit", "--fsize=524288:"});
    const auto exempt_worker =
        folder.write("worker", "#!/bin/sh\nulimit -S -f unlimited\nexec \"$REAL_WORKER\" \"$@\"\n");
    std::filesystem::permissions(exempt_worker, std::filesystem::perms::owner_all);
    limited.environment.set("HONE_WORKER", exempt_worker);
    limited.environment.set("REAL_WORKER", build_path("tools/hone-worker"));
    std::ignore = hone_json(folder, {"tune", campaign, "--max-evals=1"});
    const CommandResult result = run_command(limited, 300);
    CHECK(result.exit.code == 1);
    CHECK_CONTAINS(result.err, "hone.db");
    CHECK_CONTAINS(result.out, "Best");
    const std::size_t kept = stored().size();
    CHECK(kept > 1);
    CHECK(kept < size);
    CHECK(hone_json(folder, {"tune", campaign})["reused"] == kept);
}

TEST_CASE_FIXTURE(LongSearch, "a database with an edited header is refused and left as it is")
{
    std::ignore = hone_json(folder, {"tune", campaign, "--max-evals=1"});
    std::string edited = read_file(folder / "hone.db");
    edited.at(63) = 99;  // SQLite's user version
    folder.write("hone.db", edited);
    const CommandResult result = run_hone(folder, {"tune", campaign});
    CHECK(result.exit.code == 2);
    CHECK_CONTAINS(result.err, "newer");
    CHECK((read_file(folder / "hone.db") == edited));
}

}  // namespace
}  // namespace hone::detail
