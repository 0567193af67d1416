#include <csignal>
#include <future>

#include "evaluate/mpi/fixture.hpp"
#include "evaluate/mpi/mpirun.hpp"
#include "results/store/store.hpp"

namespace hone::detail {
namespace {

/// Two ranks, each started by a script that notes its process and its exit status.
/// The second works in an empty folder, where the campaign's relative path leads nowhere.
Command two_ranks(const ScratchFolder& folder, const std::vector<std::string>& flags)
{
    std::filesystem::create_directories(folder / "empty");
    const auto script = folder.write("rank.sh", R"sh(
here=$(dirname "$0") rank=$OMPI_COMM_WORLD_RANK
if [ "$rank" = 0 ]; then cd "$here"; else cd "$here/empty"; fi
"$@" &
echo $! > "$here/$rank.pid"
wait $!
echo $? > "$here/$rank.status"
)sh");
    Command command = hone_command(folder, {"tune", "campaign.yaml", "--json", "--db", "hone.db"});
    command.arguments.insert(command.arguments.begin(), {"sh", script.string()});
    command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
    // A killed rank may leave its lock behind.
    command.environment.set("TMPDIR", folder.path().string());
    return under_mpirun(2, std::move(command));
}

std::string statuses_in(const ScratchFolder& folder)
{
    return read_file(folder / "0.status") + read_file(folder / "1.status");
}

std::size_t stored_in(const ScratchFolder& folder)
{
    try {
        const Store store(folder / "hone.db", Store::Access::read);
        std::size_t count = 0;
        for (const StoredProblem& problem : store.problems())
            for (const StoredRun& run : store.runs(problem.id))
                count += run.result_count;
        return count;
    } catch (const Error&) {
        return 0;
    }
}

/// Sends the signal to the named processes once a new result is stored.
CommandResult stop_midway(const ScratchFolder& folder, int signal, const std::vector<std::string>& names)
{
    const std::size_t before = stored_in(folder);
    auto running = std::async(std::launch::async, run_command, two_ranks(folder, {}), 120);
    while (stored_in(folder) == before)
        REQUIRE(running.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);
    for (const std::string& name : names)
        ::kill(std::stoi(read_file(folder / (name + ".pid"))), signal);
    return running.get();
}

}  // namespace

TEST_CASE("ranks use the back end that the campaign's language asks for")
{
    const ScratchFolder folder;
    const Command tune =
        hone_command(folder, {"tune", source_path("configs/transpose_host.yaml"), "--set", "n=64", "--json"});
    const CommandResult result = run_command(under_mpirun(2, tune), 120);
    INFO(result.err);
    const auto tuning = nlohmann::json::parse(result.out);
    CHECK(tuning["device"]["backend"] == "host");
    CHECK(tuning["evaluated"] == 6);
    CHECK(tuning["best"]["verified"] == true);
}

TEST_CASE("other ranks run steps, and judge with a check that only the first has the source of")
{
    const ScratchFolder folder;
    folder.write("check.c", "int differs(const int* y, int n) { return y[n - 1] != 7; }");
    folder.write("campaign.yaml", R"(
variables: {n: 64}
parameters: {FAULT: [0, 1], twin: [0, 1, 2, 3, 4, 5]}
arguments:
  y: {type: int, shape: [n + twin], role: inout, fill: 0}
  next: {type: int, shape: [n + twin], role: scratch}
kernels:
  - for: {t: range(100)}
    until: y[0] == 7
    kernels:
      - {name: k, global: [n], args: [next, y], code: "kernel void k(global int* next, global int* y)
         { int i = get_global_id(0); next[i] = y[i] + 1 + FAULT * i; }"}
      - swap: [y, next]
verify: {check: {source: check.c, args: [y, {type: int, value: n}]}, also: [{n: 5}]}
search: {strategy: brute_force}
)");
    const auto tuning = document_of(run_command(two_ranks(folder, {}), 120));
    CHECK((tuning["results"].size() == 12 && tuning["best"]["kernels"][0]["launches"] == 7));
    for (const auto& result : tuning["results"])
        CHECK(result["status"] == (result["config"]["FAULT"] == 0 ? "ok" : "incorrect"));
}

TEST_CASE("ranks without the campaign's files share its search, and outlive kernels that crash")
{
    const ScratchFolder folder;
    // The first two jobs go to one rank each, and both crash.
    write_campaign(folder, "[3, 5, 0]");
    const CommandResult result = run_command(two_ranks(folder, {}), 200);
    const auto tuning = document_of(result);
    CHECK(statuses_in(folder) == "0\n0\n");
    CHECK(tuning["device_count"] == 2);
    CHECK(tuning["best"]["verified"] == true);
    for (const auto& entry : tuning["results"]) {
        const int fault = entry["config"]["FAULT"];
        CHECK(entry["status"] == (fault == 0 ? "ok" : fault == 5 ? "incorrect" : "crashed"));
    }
    CHECK(stored_in(folder) == tuning["space"]["valid"]);
    CHECK(count_of(result.err, "Tuning ") == 1);
    CHECK_CONTAINS(result.err, "take turns to time");
    CHECK(std::filesystem::is_empty(folder / "empty"));
}

TEST_CASE("a launcher that sets only PMIX_RANK starts one search, of any number of ranks")
{
    for (const int ranks : {1, 2}) {
        const ScratchFolder folder;
        Command command =
            hone_command(folder, {"tune", write_campaign(folder), "--max-evals", "2", "--json"});
        command.arguments.insert(command.arguments.begin(),
                                 {"env", "-u", "OMPI_COMM_WORLD_RANK", "-u", "OMPI_COMM_WORLD_SIZE"});
        const CommandResult result = run_command(under_mpirun(ranks, command), 120);
        CHECK(result.exit.is_success());
        CHECK(document_of(result)["device_count"] == ranks);
        CHECK(stored_in(folder) == 2);
    }
}

TEST_CASE("a job that is stopped gives its best so far, and one that is killed resumes")
{
    const ScratchFolder folder;
    write_campaign(folder, "[0]", "measure: {cooldown_seconds: 0.7}\n");
    const auto stopped = document_of(stop_midway(folder, SIGTERM, {"1"}));
    CHECK(statuses_in(folder) == "130\n130\n");
    CHECK(stopped["interrupted"] == true);
    CHECK(stopped["best"]["status"] == "ok");

    CHECK(stop_midway(folder, SIGKILL, {"0", "1"}).out.empty());
    const std::size_t kept = stored_in(folder);
    REQUIRE(kept < 6);

    const auto resumed = document_of(run_command(two_ranks(folder, {}), 120));
    CHECK(statuses_in(folder) == "0\n0\n");
    CHECK(resumed["reused"] == kept);
    CHECK(resumed["evaluated"] == 6 - kept);
    CHECK(stored_in(folder) == 6);
}

TEST_CASE("bad input ends every rank with status 2 and one message")
{
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"--max-evls", "3"}, "unknown flag '--max-evls'"},
        {{"--set", "size=3"}, "size"},
        {{"--device", "abacus"}, "no device matches 'abacus'"},
    };
    for (const auto& [flags, complaint] : cases) {
        const ScratchFolder folder;
        write_campaign(folder);
        const CommandResult result = run_command(two_ranks(folder, flags), 60);
        const std::string printed = result.out + result.err;
        CHECK_CONTAINS(printed, complaint);
        CHECK(count_of(printed, "hone: ") == 1);
        CHECK(statuses_in(folder) == "2\n2\n");
    }
}

}  // namespace hone::detail
