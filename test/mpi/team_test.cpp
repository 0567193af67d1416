#include <algorithm>
#include <ctime>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "mpi/mpirun.hpp"
#include "mpi/team.hpp"
#include "os/system.hpp"
#include "support/evaluator_contract.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

/// Does what a job's configuration says, and reports what it saw. Its device's index is its rank.
class Puppet : public Evaluator {
public:
    enum Act : std::uint32_t { succeed, fail, die_on_rank_1, die };

    explicit Puppet(int rank) : rank_(rank) {}

    std::size_t capacity() const override { return 2; }
    void submit(Job job) override { jobs_.push_back(std::move(job)); }
    void cancel() override { jobs_.clear(); }

    std::optional<Report> wait(std::chrono::milliseconds patience) override
    {
        if (jobs_.empty()) {
            std::this_thread::sleep_for(patience);
            return std::nullopt;
        }
        const Job& job = jobs_.front();
        const auto act = job.candidates[0].config[0];
        if (act == die || (act == die_on_rank_1 && rank_ == 1))
            throw MachineError("the card fell off the bus");
        // As a pool does, on a thread: the workload arrives only while this one goes on.
        auto& loading = loaded_[job.bench->id()];
        if (!loading.valid())
            loading =
                std::async(std::launch::async, [bench = job.bench] { return summary_of(bench->workload()); });
        if (loading.wait_for(patience) != std::future_status::ready)
            return std::nullopt;

        Outcome outcome = act == fail ? failure(Status::crashed, "as told") : Outcome{.time_ms = 1};
        outcome.observed = {{"rank", rank_},
                            {"benches", static_cast<double>(loaded_.size())},
                            {"cpu_ms", 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC}};
        Report report{.id = job.id, .outcomes = {job.candidates.size(), outcome}, .printed = loading.get()};
        jobs_.pop_front();
        return report;
    }

    static std::string summary_of(const Workload& workload)
    {
        std::string summary = std::to_string(workload.seed);
        for (const auto& [name, array] : workload.inputs)
            summary += name + digest({reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size()});
        return summary;
    }

private:
    int rank_;
    std::deque<Job> jobs_;
    std::map<std::uint64_t, std::shared_future<std::string>> loaded_;
};

/// The selector names each rank's model by a letter, or has '-' where there is none.
RankMachine puppet_machine(int rank)
{
    return {[rank](const std::string& selector) {
                if (selector.at(rank) == '-')
                    throw MachineError("no driver");
                return std::vector<Device>{{.index = rank, .name = selector.substr(rank, 1)}};
            },
            [](const PoolOptions& options) { return std::make_unique<Puppet>(options.devices[0].index); }};
}

std::shared_ptr<const Bench> bench_of(std::function<Workload()> make = [] { return Workload{}; })
{
    return std::make_shared<Bench>(std::move(make), MeasureSettings{});
}

std::unique_ptr<Evaluator> open_first(Team& team, const std::string& selector)
{
    const auto fleet = team.muster(selector);
    return fleet->open(fleet->models().at(0));
}

std::vector<Report> run_jobs(Evaluator& evaluator, std::uint64_t count, Puppet::Act act,
                             const std::shared_ptr<const Bench>& bench = bench_of())
{
    for (std::uint64_t id = 0; id < count; ++id)
        evaluator.submit({.id = id, .candidates = {{{act}}}, .bench = bench});
    std::vector<Report> reports;
    std::set<std::uint64_t> ids;
    while (reports.size() < count)
        ids.insert(reports.emplace_back(next_report(evaluator)).id);
    CHECK(ids.size() == count);
    CHECK_FALSE(evaluator.wait(std::chrono::milliseconds(10)).has_value());
    return reports;
}

/// By rank, the latest that it observed.
std::map<int, double> observed_by(const std::vector<Report>& reports, const char* name)
{
    std::map<int, double> values;
    for (const Report& report : reports)
        values[static_cast<int>(*value_of(report.outcomes[0], "rank"))] = *value_of(report.outcomes[0], name);
    return values;
}

std::string notices_of(const std::vector<Report>& reports)
{
    std::string notices;
    for (const Report& report : reports)
        notices += join(report.notices, "\n");
    return notices;
}

void check_contract(Team& team)
{
    const auto bench = bench_of();
    for (const char* selector : {"aaa", "-aa", "a--"})
        check_evaluator_contract(*open_first(team, selector), [&](int index) {
            return Job{.candidates = {{{index == 1 ? Puppet::fail : Puppet::succeed}}}, .bench = bench};
        });
}

void check_models(Team& team)
{
    using Ranks = std::map<int, double>;
    const auto fleet = team.muster("aba");
    REQUIRE(fleet->models().size() == 2);
    CHECK(observed_by(run_jobs(*fleet->open(fleet->models()[0]), 9, Puppet::succeed), "rank") ==
          Ranks{{0, 0}, {2, 2}});
    CHECK(observed_by(run_jobs(*fleet->open(fleet->models()[1]), 9, Puppet::succeed), "rank") ==
          Ranks{{1, 1}});

    const auto evaluator = open_first(team, "-aa");
    evaluator->submit({.task = Task::race, .candidates = {{{0}}, {{0}}, {{0}}}, .bench = bench_of()});
    const Report race = next_report(*evaluator);
    CHECK(race.outcomes.size() == 3);
    CHECK_CONTAINS(notices_of({race}), "rank 0 on " + host_name() + " takes no part: no driver");
}

/// HONE_TEST_WORKLOAD_MIB=2200 takes it past what MPI can count, given 11 GiB of memory.
void check_workloads(Team& team)
{
    const std::uint64_t bytes = std::stoull(environment_variable("HONE_TEST_WORKLOAD_MIB").value_or("40"))
                                << 20;
    const auto bench = bench_of([&] {
        Array array = Array::zeros({Scalar::u8}, {bytes + 1});
        for (std::uint64_t i = 0; i <= bytes; i += 4096)
            array.bytes[i] = static_cast<std::byte>(i / 4096 % 251);
        Workload workload{.seed = 7};
        workload.inputs.set("x", std::move(array));
        return workload;
    });
    const auto evaluator = open_first(team, "aa-");
    const std::string sent = Puppet::summary_of(bench->workload());
    for (int round = 0; round < 2; ++round) {
        const auto reports = run_jobs(*evaluator, 4, Puppet::succeed, bench);
        CHECK(observed_by(reports, "benches") == std::map<int, double>{{0, 1}, {1, 1}});
        for (const Report& report : reports)
            CHECK(report.printed == sent);
        evaluator->cancel();
    }
}

void check_losses(Team& team)
{
    {
        const auto evaluator = open_first(team, "-aa");
        const auto wrong = bench_of([]() -> Workload { throw InputError("x.npy is too short"); });
        CHECK(error_of([&] { run_jobs(*evaluator, 2, Puppet::succeed, wrong); }) == "x.npy is too short");
        evaluator->cancel();
        CHECK(observed_by(run_jobs(*evaluator, 4, Puppet::succeed), "rank").size() == 2);
    }
    const auto evaluator = open_first(team, "aaa");
    const auto reports = run_jobs(*evaluator, 12, Puppet::die_on_rank_1);
    CHECK_FALSE(observed_by(reports, "rank").contains(1));
    CHECK_CONTAINS(notices_of(reports), "rank 1 on " + host_name() + " drops out");

    const std::string last = error_of<MachineError>([&] { run_jobs(*evaluator, 1, Puppet::die); });
    for (const char* part : {"every rank", "rank 0", "rank 1", "rank 2", "fell off the bus"})
        CHECK_CONTAINS(last, part);
    CHECK_CONTAINS(error_of<MachineError>([&] { std::ignore = team.muster("---"); }), "no rank has a device");
}

void check_idleness(Team& team)
{
    const auto evaluator = open_first(team, "aaa");
    const auto before = observed_by(run_jobs(*evaluator, 3, Puppet::succeed), "cpu_ms");
    CHECK_FALSE(evaluator->wait(std::chrono::milliseconds(500)).has_value());
    const auto after = observed_by(run_jobs(*evaluator, 3, Puppet::succeed), "cpu_ms");
    for (int rank = 0; rank < 3; ++rank)
        CHECK(after.at(rank) - before.at(rank) < 40);
}

}  // namespace

TEST_CASE("as a rank" * doctest::skip())
{
    const auto transport = join_job(place_in_job().value());
    const RankMachine machine = puppet_machine(transport->place().rank);
    const std::string inherited = run_command({{"env"}}, 10).out;
    for (const char* mark : {"OMPI_", "PMIX_"})
        CHECK_FALSE(contains("\n" + inherited, std::string("\n") + mark));
    if (transport->place().rank != 0) {
        CHECK(serve_rank_zero(*transport, machine) == 42);
        return;
    }
    Team team(*transport, machine);
    for (const auto check : {check_contract, check_models, check_workloads, check_losses, check_idleness})
        check(team);
    team.dismiss(42);
}

TEST_CASE("three ranks keep the evaluator's contract, share workloads, outlast losses and wait idly")
{
    const CommandResult result = run_command(
        under_mpirun(3, {{build_path("test/test-mpi").string(), "--no-skip", "--test-case=as a rank"}}), 300);
    INFO(result.out << result.err);
    CHECK(result.exit.is_success());
    CHECK_CONTAINS(result.out, "1 passed");
}

}  // namespace hone::detail
