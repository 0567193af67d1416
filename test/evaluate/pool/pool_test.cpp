#include "evaluate/pool/pool.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

#include <fmt/format.h>
#include <sys/stat.h>

#include "evaluate/pool/worker_link.hpp"
#include "support/arrays.hpp"
#include "support/evaluator_contract.hpp"
#include "support/processes.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

const Device& cpu_device()
{
    static const auto devices = discover_devices();
    const auto found = std::ranges::find(devices, "cpu", &Device::type);
    REQUIRE(found != devices.end());
    return *found;
}

/// Jobs whose kernel must make y = 2x, for x = 1, 2, 3, 4.
struct Doubling {
    ScratchFolder folder;
    PoolOptions options{.devices = {cpu_device()}, .compilers = 1};
    MeasureSettings settings;
    Workload workload{.inputs = {{"x", array_with(Scalar::f32, {1, 2, 3, 4})}},
                      .expected = {{"y", array_with(Scalar::f64, {2, 4, 6, 8})}}};
    std::shared_ptr<SharedWorkload> shared;
    std::unique_ptr<Evaluator> started;

    static constexpr const char* right = "y[i] = 2 * x[i];";

    Evaluator& pool() { return *(started ? started : started = make_pool(options)); }

    static Plan plan_with(const std::string& body)
    {
        const std::string source =
            "kernel void k(global float* y, global float* x) {\nint i = get_global_id(0);\n" + body + "\n}";
        return {.arguments = {{.name = "y", .shape = {4}, .role = Role::output}, {.name = "x", .shape = {4}}},
                .programs = {{std::make_shared<std::string>(source)}},
                .launches = {{.kernel = "k", .arguments = {0, 1}, .global = {4}, .local = {2}}}};
    }

    Job job_with(const std::string& body, Task task = Task::measure)
    {
        if (!shared)
            shared = std::make_shared<SharedWorkload>([copy = workload] { return copy; }, settings);
        return {.task = task, .candidates = {{{}, plan_with(body)}}, .workload = shared};
    }

    JobResult result_of_job(Job job)
    {
        pool().submit(std::move(job));
        return next_result(pool());
    }
    Outcome outcome_of(const std::string& body, Task task = Task::measure)
    {
        return result_of_job(job_with(body, task)).outcomes.at(0);
    }

    /// Workers run `script` before they start.
    void launch_after(const std::string& script)
    {
        options.launcher = {"sh", "-c", "cd \"$0\"; " + script + "; exec \"$@\"", folder.path().string()};
    }
};

/// Runs in the middle of each timing.
class Meddler : public Observer {
public:
    explicit Meddler(std::function<void()> action) : action_(std::move(action)) {}
    [[nodiscard]] std::vector<std::string> names() const override { return {}; }
    void start() override { action_(); }
    Metrics stop(const std::vector<double>&) override { return {}; }

private:
    std::function<void()> action_;
};

TEST_CASE_FIXTURE(Doubling, "the pool keeps the evaluator's contract, and its workers end with it")
{
    options.compilers = 2;
    check_evaluator_contract(pool(), [&](int index) { return job_with(index == 1 ? "nonsense" : right); });
    CHECK_FALSE(workers_of(getpid()).empty());
    started.reset();
    CHECK(workers_of(getpid()).empty());
}

TEST_CASE_FIXTURE(Doubling,
                  "a fault that shows only now and then is caught by the race and by the final checks")
{
    const auto message_of = [&](Task task, int launch, const char* fault = "y[0] = 3") {
        Job job = job_with(
            fmt::format("for (i = 0; i < 4; ++i) y[i] = 2 * i + 2; if (++launches == {}) {};", launch, fault),
            task);
        Plan& plan = job.candidates[0].plan;
        plan.programs[0] = {
            std::make_shared<std::string>("global int launches = 0;\n" + *plan.programs[0].source),
            {},
            "-cl-std=CL2.0"};
        plan.launches[0].global = plan.launches[0].local = {1};
        return result_of_job(job).outcomes.at(0).message;
    };
    CHECK_CONTAINS(message_of(Task::confirm, 9), "in launch 3 of a series");
    CHECK_CONTAINS(message_of(Task::race, 10), "failed in the timed runs");
    for (const int launch : {2, 3, 9}) {
        CHECK_CONTAINS(message_of(Task::confirm, launch, "y[4] = 0"), "past the end of 'y' at index 4");
        CHECK_CONTAINS(message_of(Task::confirm, launch, "x[1] = 0"), "changed its input 'x' at index 1");
    }
    // The next launch undoes it.
    CHECK_CONTAINS(message_of(Task::confirm, 2, "x[1] = 0; else x[1] = 2"), "changed its input 'x'");
}

TEST_CASE_FIXTURE(Doubling,
                  "a slow kernel's timed runs start from other content than the answer, and are checked")
{
    Job job = job_with("for (volatile int k = 0; k < 20000000; ++k) {} if (isnan(y[i])) y[i] = 2 * x[i];");
    job.time_to_beat_ms = HUGE_VAL;
    CHECK_CONTAINS(result_of_job(job).outcomes.at(0).message, "failed in the timed runs");
}

TEST_CASE_FIXTURE(Doubling, "a compiler that crashes or hangs costs one configuration")
{
    settings.compile_seconds = 4;
    const Outcome crash = outcome_of("#pragma clang __debug crash");
    CHECK(crash.status == Status::compile_error);
    CHECK_CONTAINS(crash.message, "the compiler ended with signal");

    // Opening a pipe that nobody writes to never returns.
    REQUIRE(::mkfifo((folder / "endless.h").c_str(), 0600) == 0);
    const Outcome hang = outcome_of("#include \"" + (folder / "endless.h").string() + "\"");
    CHECK(hang.status == Status::timeout);
    CHECK_CONTAINS(hang.message, "the build passed its limit of 4 s");
    CHECK(outcome_of(right).verified);
}

TEST_CASE_FIXTURE(Doubling,
                  "on an unknown driver a slow first run counts as compiling, and a later one does not")
{
    options.devices[0].platform = "Acme OpenCL";
    settings.run_seconds = 0.1;
    settings.compile_seconds = 60;
    const auto outcome_if_slow_in = [&](const std::string& launches) {
        Job job = job_with("if (++launches " + launches +
                           ") for (volatile int k = 0; k < 1000000000; ++k) {}\n"
                           "y[0] = 2; y[1] = 4; y[2] = 6; y[3] = 8;");
        Plan& plan = job.candidates[0].plan;
        plan.programs[0] = {
            std::make_shared<std::string>("global int launches = 0;\n" + *plan.programs[0].source),
            {},
            "-cl-std=CL2.0"};
        plan.launches[0].global = plan.launches[0].local = {1};
        return result_of_job(job).outcomes.at(0);
    };
    const Outcome first = outcome_if_slow_in("== 1");
    CHECK_MESSAGE(first.verified, first.message);
    CHECK(first.time_ms < 100);
    CHECK_CONTAINS(outcome_if_slow_in("<= 2").message, "the kernel passed its limit of 0.1 s");
}

TEST_CASE_FIXTURE(Doubling, "workers killed from outside cost nothing")
{
    int kills = 2;
    options.observers = {std::make_shared<Meddler>([&] {
        if (kills-- > 0)
            for (const int worker : workers_of(getpid()))
                ::kill(worker, SIGKILL);
    })};
    CHECK(outcome_of(right).is_ok());
    CHECK(kills < 0);
    // The compile worker died idle, and the next build finds that out.
    CHECK(outcome_of("y[i] = x[i] + x[i];").is_ok());
}

TEST_CASE_FIXTURE(Doubling, "a crash in a worker that has run other kernels is not held against this one")
{
    int timings = 0;
    options.observers = {std::make_shared<Meddler>([&] {
        if (++timings == 2)
            for (const int worker : workers_of(getpid()))
                ::kill(worker, SIGVTALRM);  // fatal, and not one that people or the system kill with
    })};
    CHECK(outcome_of(right).is_ok());
    CHECK(outcome_of(right).is_ok());
    CHECK(timings == 3);
}

TEST_CASE_FIXTURE(Doubling, "on a CPU device every other worker is stopped while a kernel is timed")
{
    std::string states;
    options.observers = {std::make_shared<Meddler>([&] {
        wait_until([&] {
            states.clear();
            for (const int worker : workers_of(getpid()))
                states += process_state(worker);
            return std::ranges::count(states, 'T') > 0;
        });
    })};
    CHECK(outcome_of(right).is_ok());
    CHECK(states.size() == 2);
    CHECK(std::ranges::count(states, 'T') == 1);
}

TEST_CASE_FIXTURE(Doubling, "a disk that is full for a while is blamed on no configuration")
{
    // The first four workers can write no file, as on a full disk.
    launch_after("echo >> starts; [ $(wc -l < starts) -gt 4 ] || ulimit -f 0");
    const std::string unseen = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
    const Outcome outcome = outcome_of("y[i] = 2 * x[i] + 0 * " + unseen + ";");
    INFO(outcome.message);
    CHECK(outcome.is_ok());
    CHECK(read_file(folder / "starts").size() > 4);
}

TEST_CASE_FIXTURE(Doubling, "a device that stays dead stops the run with its cause")
{
    launch_after("[ ! -e dead ] || { echo no such device; exit 9; }");
    CHECK(outcome_of(right).is_ok());
    folder.write("dead", "");
    for (const int worker : workers_of(getpid()))
        ::kill(worker, SIGKILL);
    const std::string error = error_of<MachineError>([&] { return outcome_of(right); });
    CHECK_CONTAINS(error, "does not come back");
    CHECK_CONTAINS(error, "no such device");
}

TEST_CASE_FIXTURE(Doubling, "equal programs are built once")
{
    // A second build would find the header mended.
    const std::string body = "#include \"" + folder.write("body.h", "nonsense").string() + "\"";
    CHECK(outcome_of(body).status == Status::compile_error);
    folder.write("body.h", right);
    CHECK(outcome_of(body).status == Status::compile_error);
    CHECK(outcome_of(body + "\n").is_ok());
}

TEST_CASE_FIXTURE(Doubling, "a result that leans on the output's old content fails one of the poisons")
{
    CHECK(outcome_of("y[i] = fmax(y[i], 2 * x[i]);").status == Status::incorrect);
    CHECK(outcome_of("y[i] = fmin(y[i], 2 * x[i]);").status == Status::incorrect);
}

TEST_CASE_FIXTURE(Doubling, "an inout that is left alone fails, even where the tolerance would let it pass")
{
    workload.inputs.set("y", array_with(Scalar::f32, {2, 4, 6, 8.0001}));
    for (const std::string body : {"", right}) {
        Job job = job_with(body);
        job.candidates[0].plan.arguments[0].role = Role::inout;
        CHECK(result_of_job(job).outcomes[0].is_ok() == !body.empty());
    }
}

TEST_CASE_FIXTURE(
    Doubling, "a kernel meets what it left in scratch, as it would in an application, unless that has a fill")
{
    workload.expected = {{"y", array_with(Scalar::f32, {1, 1, 1, 1})}};
    Job job = job_with("if (x[i] == 7) y[1L << 60] = 0; x[i] = 7; y[i] = 1;");
    job.candidates[0].plan.arguments[1].role = Role::scratch;
    CHECK(result_of_job(job).outcomes[0].status == Status::crashed);
    job.candidates[0].plan.arguments[1].value = array_with(Scalar::f32, {0}).bytes;
    CHECK(result_of_job(job).outcomes[0].is_ok());
}

TEST_CASE_FIXTURE(Doubling, "a kernel may read a table, and not change it")
{
    const auto with_table = [&](const std::string& body) {
        Job job = job_with(body);
        Argument& table = job.candidates[0].plan.arguments[1];
        table.role = Role::scratch;
        table.value = workload.inputs.at("x").bytes;
        return result_of_job(job).outcomes[0];
    };
    const Outcome damaged = with_table(std::string(right) + "x[i] = 0;");
    CHECK(damaged.status == Status::incorrect);
    CHECK_CONTAINS(damaged.message, "changed its table 'x'");
    CHECK(with_table(right).is_ok());
}

TEST_CASE_FIXTURE(Doubling, "an inout is restored for every run, and measuring follows the settings")
{
    settings = {.iterations = 7,
                .warmup = 2,
                .cold_cache = true,
                .cooldown_seconds = 0.2,
                .observers = {"resources", "energy"}};
    workload.inputs.set("y", array_with(Scalar::f64, {1, 2, 3, 4}));
    // It crashes if it ever meets its own result.
    Job job = job_with("if (y[i] > x[i]) y[1L << 60] = 0; y[i] *= 2; if (i == 0) printf(\"hello\\n\");");
    job.candidates[0].plan.arguments[0].role = Role::inout;
    job.keep_arrays = KeepArrays::always;
    const JobResult job_result = result_of_job(job);
    const Outcome& outcome = job_result.outcomes[0];
    CHECK(outcome.is_ok());
    CHECK(outcome.samples_ms.size() == 7);
    CHECK(outcome.spent.measure_ms >= 200);
    CHECK(outcome.observed.at("local_bytes") == 0);
    CHECK(job_result.outputs.at("y").get(3) == 8);
    CHECK(job_result.printed == "hello\n");
    CHECK_CONTAINS(job_result.notices.at(1), "energy_j and power_w are unavailable");
}

TEST_CASE_FIXTURE(Doubling,
                  "a race gives every finalist the same number of samples, or names the one that fails")
{
    Job race = job_with(right, Task::race);
    race.candidates.push_back({{}, plan_with("y[i] = x[i] + x[i];")});
    const JobResult fair = result_of_job(race);
    CHECK(fair.outcomes.at(0).samples_ms.size() >= 6);
    CHECK(fair.outcomes.at(1).samples_ms.size() == fair.outcomes[0].samples_ms.size());

    race.candidates[1].plan = plan_with("y[i] = fmax(y[i], 2 * x[i]);");
    const JobResult spoilt = result_of_job(race);
    CHECK(spoilt.outcomes.at(0).is_ok());
    CHECK(spoilt.outcomes.at(1).status == Status::incorrect);
}

TEST_CASE_FIXTURE(Doubling,
                  "on a GPU a short kernel is timed in batches, whose every run starts from restored buffers")
{
    options.devices[0].type = "gpu";
    workload.inputs.set("y", array_with(Scalar::f32, {1, 2, 3, 4}));
    settings.warmup = 50;
    Job job = job_with("if (y[0] != 1) y[1L << 60] = 0; for (; i < 4; ++i) y[i] *= 2;");
    Plan& plan = job.candidates[0].plan;
    plan.arguments[0].role = Role::inout;
    plan.launches[0].global = plan.launches[0].local = {1};
    const Outcome outcome = result_of_job(job).outcomes.at(0);
    CHECK_MESSAGE(outcome.verified, outcome.message);
    CHECK(outcome.time_ms > 0);
    // Single runs this short scatter, and would take up to 31 samples.
    CHECK((outcome.samples_ms.size() <= 4 || outcome.time_ms >= 0.02));
}

TEST_CASE_FIXTURE(Doubling, "a reference that leaves an element unwritten is the campaign's mistake")
{
    workload.expected = {};
    workload.reference = plan_with("if (i != 2) y[i] = 2 * x[i];");
    CHECK(error_of([&] { return outcome_of(right); }) == "the reference does not write 'y' at index 2");
}

TEST_CASE("the pool's size follows cores, host memory and device memory")
{
    constexpr std::uint64_t gib = 1 << 30;
    const Device cpu{.type = "cpu", .platform = "Portable Computing Language"};
    const Device gpu{.type = "gpu", .platform = "NVIDIA CUDA", .global_mem_size = 80 * gib};
    const Device small_gpu{.type = "gpu", .platform = "NVIDIA CUDA", .global_mem_size = 4 * gib};
    CHECK(compiler_count({cpu}, {16, 64 * gib}) == 16);
    CHECK(compiler_count({gpu, gpu}, {16, 64 * gib}) == 14);
    CHECK(compiler_count({gpu}, {16, 4 * gib}) == 4);
    CHECK(compiler_count({small_gpu}, {16, 64 * gib}) == 2);
    CHECK(compiler_count({gpu}, {1, 0}) == 1);
}

}  // namespace
}  // namespace hone::detail
