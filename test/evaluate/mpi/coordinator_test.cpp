#include <algorithm>
#include <ctime>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "base/hash.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "evaluate/mpi/coordinator.hpp"
#include "evaluate/mpi/mpirun.hpp"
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

    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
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
        auto& loading = loaded_[job.workload->id()];
        if (!loading.valid())
            loading = std::async(std::launch::async,
                                 [workload = job.workload] { return summary_of(workload->data()); });
        if (loading.wait_for(patience) != std::future_status::ready)
            return std::nullopt;

        Outcome outcome = act == fail ? failure(Status::crashed, "as told") : Outcome{.time_ms = 1};
        outcome.observed = {{"rank", rank_},
                            {"benches", static_cast<double>(loaded_.size())},
                            {"cpu_ms", 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC}};
        JobResult job_result{
            .id = job.id, .outcomes = {job.candidates.size(), outcome}, .printed = loading.get()};
        jobs_.pop_front();
        return job_result;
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

std::shared_ptr<const SharedWorkload> workload_of(std::function<Workload()> make = [] { return Workload{}; })
{
    return std::make_shared<SharedWorkload>(std::move(make), MeasureSettings{});
}

std::unique_ptr<Evaluator> open_first(Coordinator& coordinator, const std::string& selector)
{
    const auto device_set = coordinator.gather_devices(selector);
    return device_set->open(device_set->models().at(0));
}

std::vector<JobResult> run_jobs(Evaluator& evaluator, std::uint64_t count, Puppet::Act act,
                                const std::shared_ptr<const SharedWorkload>& workload = workload_of())
{
    for (std::uint64_t id = 0; id < count; ++id)
        evaluator.submit({.id = id, .candidates = {{{act}}}, .workload = workload});
    std::vector<JobResult> job_results;
    std::set<std::uint64_t> ids;
    while (job_results.size() < count)
        ids.insert(job_results.emplace_back(next_result(evaluator)).id);
    CHECK(ids.size() == count);
    CHECK_FALSE(evaluator.wait(std::chrono::milliseconds(10)).has_value());
    return job_results;
}

/// By rank, the latest that it observed.
std::map<int, double> observed_by(const std::vector<JobResult>& job_results, const char* name)
{
    std::map<int, double> values;
    for (const JobResult& job_result : job_results)
        values[static_cast<int>(*value_of(job_result.outcomes[0], "rank"))] =
            *value_of(job_result.outcomes[0], name);
    return values;
}

std::string notices_of(const std::vector<JobResult>& job_results)
{
    std::string notices;
    for (const JobResult& job_result : job_results)
        notices += join(job_result.notices, "\n");
    return notices;
}

void check_contract(Coordinator& coordinator)
{
    const auto workload = workload_of();
    for (const char* selector : {"aaa", "-aa", "a--"})
        check_evaluator_contract(*open_first(coordinator, selector), [&](int index) {
            return Job{.candidates = {{{index == 1 ? Puppet::fail : Puppet::succeed}}}, .workload = workload};
        });
}

void check_models(Coordinator& coordinator)
{
    using Ranks = std::map<int, double>;
    const auto device_set = coordinator.gather_devices("aba");
    REQUIRE(device_set->models().size() == 2);
    CHECK(observed_by(run_jobs(*device_set->open(device_set->models()[0]), 9, Puppet::succeed), "rank") ==
          Ranks{{0, 0}, {2, 2}});
    CHECK(observed_by(run_jobs(*device_set->open(device_set->models()[1]), 9, Puppet::succeed), "rank") ==
          Ranks{{1, 1}});

    const auto evaluator = open_first(coordinator, "-aa");
    evaluator->submit({.task = Task::race, .candidates = {{{0}}, {{0}}, {{0}}}, .workload = workload_of()});
    const JobResult race = next_result(*evaluator);
    CHECK(race.outcomes.size() == 3);
    CHECK_CONTAINS(notices_of({race}), "rank 0 on " + host_name() + " takes no part: no driver");
}

/// HONE_TEST_WORKLOAD_MIB=2200 takes it past what MPI can count, given 11 GiB of memory.
void check_workloads(Coordinator& coordinator)
{
    const std::uint64_t bytes = std::stoull(environment_variable("HONE_TEST_WORKLOAD_MIB").value_or("40"))
                                << 20;
    const auto workload = workload_of([&] {
        Array array = Array::zeros({Scalar::u8}, {bytes + 1});
        for (std::uint64_t i = 0; i <= bytes; i += 4096)
            array.bytes[i] = static_cast<std::byte>(i / 4096 % 251);
        Workload data{.seed = 7};
        data.inputs.set("x", std::move(array));
        return data;
    });
    const auto evaluator = open_first(coordinator, "aa-");
    const std::string sent = Puppet::summary_of(workload->data());
    for (int round = 0; round < 2; ++round) {
        const auto job_results = run_jobs(*evaluator, 4, Puppet::succeed, workload);
        CHECK(observed_by(job_results, "benches") == std::map<int, double>{{0, 1}, {1, 1}});
        for (const JobResult& job_result : job_results)
            CHECK(job_result.printed == sent);
        evaluator->cancel();
    }
}

void check_losses(Coordinator& coordinator)
{
    {
        const auto evaluator = open_first(coordinator, "-aa");
        const auto wrong = workload_of([]() -> Workload { throw InputError("x.npy is too short"); });
        CHECK(error_of([&] { run_jobs(*evaluator, 2, Puppet::succeed, wrong); }) == "x.npy is too short");
        evaluator->cancel();
        CHECK(observed_by(run_jobs(*evaluator, 4, Puppet::succeed), "rank").size() == 2);
    }
    const auto evaluator = open_first(coordinator, "aaa");
    const auto job_results = run_jobs(*evaluator, 12, Puppet::die_on_rank_1);
    CHECK_FALSE(observed_by(job_results, "rank").contains(1));
    CHECK_CONTAINS(notices_of(job_results), "rank 1 on " + host_name() + " drops out");

    const std::string last = error_of<MachineError>([&] { run_jobs(*evaluator, 1, Puppet::die); });
    for (const char* part : {"every rank", "rank 0", "rank 1", "rank 2", "fell off the bus"})
        CHECK_CONTAINS(last, part);
    CHECK_CONTAINS(error_of<MachineError>([&] { std::ignore = coordinator.gather_devices("---"); }),
                   "no rank has a device");
}

void check_idleness(Coordinator& coordinator)
{
    const auto evaluator = open_first(coordinator, "aaa");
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
    Coordinator coordinator(*transport, machine);
    for (const auto check : {check_contract, check_models, check_workloads, check_losses, check_idleness})
        check(coordinator);
    coordinator.dismiss(42);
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
