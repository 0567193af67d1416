// How well tuning scales over ranks when a device does nothing but take time:
//
//     mpirun -n 8 --oversubscribe --bind-to none build/tools/bench/mpi-scaling
//
// The same search runs on rank 0's device alone and then on every rank's, through the tuner, the store and
// the MPI evaluator. Fails below 90% of ideal scaling, or if any configuration does not run exactly once.
// The runs are counted in a temporary file, so the ranks must be on one machine.

#include <algorithm>
#include <deque>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "evaluate/mpi/coordinator.hpp"
#include "search/tuner/tuner.hpp"

namespace hone::detail {
namespace {

constexpr int config_count = 800;
constexpr std::chrono::milliseconds time_each{10};

/// One device that takes `time_each` for a job, and holds as few jobs as the smallest pool does.
class Sleeper : public Evaluator {
public:
    std::size_t capacity() const override { return 3; }
    void cancel() override { jobs_.clear(); }

    void submit(Job job) override
    {
        const Candidate& candidate = job.candidates[0];
        std::ofstream(candidate.plan.programs[0].options, std::ios::app)
            << fmt::format("{}\n", candidate.config[0]);
        const auto start = jobs_.empty() ? Clock::now() : std::max(Clock::now(), jobs_.back().first);
        jobs_.emplace_back(start + time_each, std::move(job));
    }

    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
    {
        const auto limit = Clock::now() + patience;
        std::this_thread::sleep_until(jobs_.empty() ? limit : std::min(limit, jobs_.front().first));
        if (jobs_.empty() || Clock::now() < jobs_.front().first)
            return std::nullopt;
        const Job job = std::move(jobs_.front().second);
        jobs_.pop_front();
        std::ignore = job.workload->data();
        return JobResult{.id = job.id, .outcomes = {{.time_ms = 1, .samples_ms = {1, 1, 1}}}};
    }

private:
    using Clock = std::chrono::steady_clock;
    std::deque<std::pair<Clock::time_point, Job>> jobs_;
};

Space numbers()
{
    Parameter parameter{"number"};
    for (int number = 0; number < config_count; ++number)
        parameter.values.emplace_back(number);
    return {{parameter}, {}};
}

/// Its plans carry 4 KiB of source, and name the file that counts the runs.
class CountedProblem : public Problem {
public:
    explicit CountedProblem(const std::filesystem::path& log)
        : plan_{.programs = {{std::make_shared<const std::string>(4096, ' '), {}, log.string()}}}
    {
    }

    const ProblemInfo& info() const override { return info_; }
    const Space& space() const override { return space_; }
    ValueIndices default_config() const override { return {0}; }
    Plan plan(const ValueIndices&) const override { return plan_; }
    Workload workload(std::uint64_t seed) const override { return {seed}; }
    Metrics metrics(const ValueIndices&, double, const Metrics&) const override { return {}; }

private:
    ProblemInfo info_{.name = "sleep"};
    Space space_ = numbers();
    Plan plan_;
};

struct Timing {
    double wall_ms = 0;
    bool ran_each_once = false;
};

Timing search_on(Coordinator& coordinator, int ranks)
{
    const TemporaryFolder folder;
    const CountedProblem problem(folder.path() / "runs");
    Store store(folder.path() / "hone.db", Store::Access::write);
    // The control and the final race measure configurations again on purpose, so they are left out.
    const TunerOptions options{
        .search = {.strategy = "brute_force"}, .store = &store, .confirms_winner = false};

    const Stopwatch running;
    const auto device_set = coordinator.gather_devices(std::to_string(ranks));
    const TunerResult result = run_tuner(problem, *make_strategy({problem.space(), options.search}),
                                         *device_set->open(device_set->models()[0]), options);
    const double wall_ms = running.elapsed_ms();

    std::vector<int> runs(config_count);
    std::ifstream log(folder.path() / "runs");
    for (std::size_t number = 0; log >> number;)
        ++runs.at(number);
    const auto once = std::ranges::count(runs, 1);
    fmt::print("ranks: {}; {} results in {:.0f} ms; {} configurations ran exactly once\n", ranks,
               result.trials.size(), wall_ms, once);
    return {wall_ms, once == config_count && result.trials.size() == config_count};
}

int measure_scaling(const JobPlace& place)
{
    const auto transport = join_job(place);
    // The selector is the number of ranks that take part.
    const auto find_devices = [&](const std::string& ranks) {
        return std::vector<Device>(place.rank < std::stoi(ranks) ? 1 : 0,
                                   {.index = place.rank, .name = "sleeper"});
    };
    const RankMachine machine{find_devices, [](const PoolOptions&) { return std::make_unique<Sleeper>(); }};
    if (place.rank != 0)
        return serve_rank_zero(*transport, machine);

    Coordinator coordinator(*transport, machine);
    const Timing one = search_on(coordinator, 1), all = search_on(coordinator, place.size);
    const double efficiency = one.wall_ms / all.wall_ms / place.size;
    fmt::print("{:.1f}% of ideal scaling\n", 100 * efficiency);
    std::fflush(stdout);
    const int status = efficiency >= 0.9 && one.ran_each_once && all.ran_each_once ? 0 : 1;
    coordinator.dismiss(status);
    return status;
}

}  // namespace
}  // namespace hone::detail

int main()
try {
    const auto place = hone::detail::place_in_job();
    if (!place)
        throw hone::InputError("start it with mpirun and several ranks");
    return hone::detail::measure_scaling(*place);
} catch (const std::exception& error) {
    std::fprintf(stderr, "mpi-scaling: %s\n", error.what());
    return 2;
}
