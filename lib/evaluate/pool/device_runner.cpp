#include "evaluate/pool/device_runner.hpp"

#include <algorithm>
#include <future>
#include <limits>

#include "backend/driver.hpp"
#include "base/stopwatch.hpp"
#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

void add_all(Metrics& values, const Metrics& added)
{
    for (const auto& [name, value] : added)
        values.set(name, value);
}

/// The times seen say nothing about untimed steps, so a job with any keeps at least the first limit.
Limits limits_for(const ReadyJob& ready)
{
    const MeasureSettings& settings = ready.job.workload->settings();
    Limits limits = ready.limits->current(settings);
    for (const Candidate& candidate : ready.job.candidates)
        if (!settings.run_seconds && !std::ranges::all_of(candidate.plan.steps, &Step::is_timed))
            limits.run_seconds = std::max(limits.run_seconds, Limits{}.run_seconds);
    return limits;
}

/// A candidate that may be dropped for being slow meets the harder checks only if it becomes a finalist.
Rigor rigor_of(const Job& job)
{
    if (job.task == Task::confirm)
        return Rigor::final;
    return job.task == Task::measure && job.time_to_beat_ms ? Rigor::quick : Rigor::thorough;
}

}  // namespace

DeviceRunner::DeviceRunner(const WorkerSetup& setup, WorkerPauser& pauser, std::function<bool()> is_abandoned,
                           WhenQuiet when_quiet, std::vector<std::shared_ptr<Observer>> observers)
    : supervisor_(setup, pauser, std::move(is_abandoned)), pauser_(pauser),
      is_cpu_(setup.device.type == "cpu"),
      compiles_in_first_run_(driver_traits(setup.device).compiles_in_first_run),
      when_quiet_(std::move(when_quiet)), observers_(std::move(observers))
{
}

Reply DeviceRunner::set_up(WorkerLink& worker, const Job& job)
{
    const std::shared_ptr<const SharedWorkload>& workload = job.workload;
    if (workload->id() != workload_id_) {
        workload_id_ = workload->id();
        set_up_generation_ = 0;
        known_reference_ = {};
        fastest_ms_ = std::numeric_limits<double>::infinity();
    }
    if (set_up_generation_ == supervisor_.generation())
        return {};
    if (Reply reply = worker.call(request::TearDown{}, {}); !reply.is_ok())
        return reply;
    Limits limits = TimeLimits::for_reference(workload->settings());
    if (compiles_in_first_run_)
        limits = TimeLimits::for_first_run(limits, workload->settings(), 1);
    request::SetUp request{{workload, &workload->data()}, workload->settings(), known_reference_};
    std::ranges::copy_if(job.candidates.at(0).plan.arguments, std::back_inserter(request.results),
                         &Argument::is_result);
    Reply reply = worker.call(request, limits);
    supervisor_.forget_size();
    if (reply.is_ok())
        set_up_generation_ = supervisor_.generation();
    if (!reply.expected.empty())
        known_reference_ = std::move(reply.expected);
    return reply;
}

void DeviceRunner::prepare(const Job& job)
{
    const std::shared_ptr<const SharedWorkload>& workload = job.workload;
    if (supervisor_.generation() == 0) {
        // Making the data and opening the device each take a while, so the first time they overlap.
        auto made = std::async(std::launch::async, [&] { return &workload->data(); });
        supervisor_.worker();
        made.get();
    }
    const Reply reply = supervisor_.settle([&](WorkerLink& worker) { return set_up(worker, job); });
    if (reply.is_ok())
        return;
    const bool is_explained = reply.blame == Blame::campaign || reply.blame == Blame::signature;
    const bool has_reference = workload->data().reference.has_value();
    const std::string message =
        (is_explained || !has_reference ? "" : "the reference cannot be computed: ") + reply.outcome.message;
    if (reply.blame == Blame::outside ||
        (reply.blame == Blame::unclear && reply.outcome.status == Status::over_limits))
        throw MachineError(message);
    throw InputError(message);
}

Reply DeviceRunner::load_and_check(WorkerLink& worker, const ReadyJob& ready, std::size_t candidate,
                                   std::size_t slot)
{
    const Job& job = ready.job;
    // It has worked before, in `prepare`, so a failure now is the machine's.
    if (Reply reply = set_up(worker, job); !reply.is_ok()) {
        reply.blame = reply.blame == Blame::outside ? Blame::outside : Blame::machine;
        return reply;
    }
    const Limits limits = limits_for(ready);
    const Stopwatch loading;
    Reply reply =
        worker.call(request::Load{slot, job.candidates[candidate].plan, ready.programs[candidate]}, limits);
    if (!reply.is_ok())
        return reply;
    // This check takes the compiling, so that the next one has a run's own limit and time.
    if (compiles_in_first_run_)
        reply = worker.call(
            request::Check{slot, Rigor::quick, job.keep_arrays},
            TimeLimits::for_first_run(limits, job.workload->settings(), ready.programs[candidate].size()));
    const double load_ms = loading.elapsed_ms();
    if (!reply.is_ok()) {
        reply.outcome.spent.compile_ms = load_ms;
        printed_ = worker.take_output();
        return reply;
    }
    // A worker tells its doubts once.
    auto doubts = std::move(reply.outcome.doubts);

    // On a CPU, compilers would slow a long run enough to push it past its limit.
    std::optional<WorkerPauser::Hold> hold;
    const auto on_long_run = [&] {
        if (is_cpu_ && !hold)
            hold.emplace(pauser_, worker.process_id());
    };
    std::ignore = worker.take_output();
    reply = worker.call(request::Check{slot, rigor_of(job), job.keep_arrays}, limits, on_long_run);
    if (reply.is_ok() && reply.outcome.doubts.empty())
        reply.outcome.doubts = std::move(doubts);
    reply.outcome.spent.compile_ms = load_ms;
    printed_ = worker.take_output();
    return reply;
}

Reply DeviceRunner::time(WorkerLink& worker, const ReadyJob& ready, request::Time request)
{
    // On a CPU, enqueuing the next run would disturb this one, and compilers disturb the checked run.
    request.may_cut_short = !is_cpu_ && !ready.job.workload->settings().iterations;
    Reply reply = worker.call(request, limits_for(ready));
    std::ranges::move(reply.notices, std::back_inserter(notices_));
    return reply;
}

Reply DeviceRunner::time_and_observe(WorkerLink& worker, const ReadyJob& ready, Reply checked)
{
    const Job& job = ready.job;
    const MeasureSettings& settings = job.workload->settings();
    const Limits limits = limits_for(ready);
    StopRule rule = settings.iterations ? StopRule::fixed(*settings.iterations) : StopRule{};
    if (job.time_to_beat_ms && !settings.iterations)
        rule.time_to_beat_ms = std::min(*job.time_to_beat_ms, fastest_ms_);

    const request::Inspect inspect{0, job.keep_arrays};
    Reply timed, observed;
    when_quiet_(worker.process_id(), false, [&] {
        // An observer keeps state from start to stop, so it watches one device at a time.
        static std::mutex observing;
        const auto lock = observers_.empty() ? std::unique_lock<std::mutex>() : std::unique_lock(observing);
        const Stopwatch measuring;
        for (const auto& observer : observers_)
            observer->start();
        timed = time(worker, ready, {0, rule, settings.warmup});
        for (const auto& observer : observers_)
            add_all(checked.outcome.observed, observer->stop(timed.outcome.samples_ms));
        if (timed.is_ok() && !settings.observers.empty()) {
            observed = worker.call(inspect, limits);
            if (observed.is_ok())
                observed = worker.call(request::Observe{0}, limits);
        }
        checked.outcome.spent.measure_ms = measuring.elapsed_ms();
    });
    if (!timed.is_ok() || !observed.is_ok())
        return timed.is_ok() ? observed : timed;
    if (Reply inspected = worker.call(inspect, limits); !inspected.is_ok())
        return inspected;

    checked.outcome.time_ms = timed.outcome.time_ms;
    checked.outcome.samples_ms = std::move(timed.outcome.samples_ms);
    add_all(checked.outcome.observed, observed.outcome.observed);
    checked.notices = std::move(observed.notices);
    ready.limits->saw_run(checked.outcome.time_ms);
    if (job.time_to_beat_ms)
        fastest_ms_ = std::min(fastest_ms_, checked.outcome.time_ms);
    return checked;
}

Reply DeviceRunner::evaluate(const ReadyJob& ready, std::size_t candidate)
{
    const Stopwatch evaluating;
    Reply reply = supervisor_.settle([&](WorkerLink& worker) {
        Reply checked = load_and_check(worker, ready, candidate, 0);
        const bool is_timed =
            checked.is_ok() && ready.job.task != Task::check && ready.job.task != Task::confirm;
        return is_timed ? time_and_observe(worker, ready, std::move(checked)) : checked;
    });
    if (!reply.is_ok() && reply.blame == Blame::campaign)
        throw InputError(reply.outcome.message);
    PhaseTimes& spent = reply.outcome.spent;
    spent.verify_ms = evaluating.elapsed_ms() - spent.compile_ms - spent.measure_ms;
    return reply;
}

/// Returns the candidate in whose turn something failed, and how, if something did.
std::optional<DeviceRunner::Mishap> DeviceRunner::try_race(const ReadyJob& ready,
                                                           std::vector<Outcome>& outcomes)
{
    const std::size_t count = ready.job.candidates.size();
    const MeasureSettings& settings = ready.job.workload->settings();
    const Limits limits = limits_for(ready);
    WorkerLink& worker = supervisor_.worker();
    outcomes.assign(count, {});
    for (std::size_t i = 0; i < count; ++i) {
        const Stopwatch checking;
        Reply checked = load_and_check(worker, ready, i, i);
        if (!checked.is_ok())
            return Mishap{i, std::move(checked)};
        outcomes[i] = std::move(checked.outcome);
        outcomes[i].spent.verify_ms = checking.elapsed_ms() - outcomes[i].spent.compile_ms;
    }

    std::optional<Mishap> failed;
    std::vector<std::vector<double>> samples(count);
    when_quiet_(worker.process_id(), true, [&] {
        const Stopwatch racing;
        std::vector<std::size_t> order(count);
        for (std::size_t i = 0; i < count; ++i)
            order[i] = i;
        // A new order each round, so that nobody always follows the same rival.
        Random random(count);
        const auto is_over = [&](int rounds) {
            return is_race_over(rounds, racing.elapsed_ms()) ||
                   (ready.job.is_short_race ? rounds >= full_race_rounds : is_race_settled(samples));
        };
        for (int round = 0; round < settings.iterations.value_or(0) || !is_over(round); ++round) {
            random.shuffle(order);
            for (const std::size_t i : order) {
                Reply reply =
                    time(worker, ready, {i, StopRule::fixed(1), round == 0 ? settings.warmup : std::nullopt});
                samples[i].push_back(reply.outcome.time_ms);
                // Rivals share their buffers, so damage must be found before the next one runs.
                if (reply.is_ok())
                    reply = worker.call(request::Inspect{i}, limits);
                if (!reply.is_ok()) {
                    failed = Mishap{i, std::move(reply)};
                    return;
                }
            }
        }
        outcomes[0].spent.measure_ms = racing.elapsed_ms();
    });
    for (std::size_t i = 0; i < count; ++i) {
        outcomes[i].time_ms = median(samples[i]);
        outcomes[i].samples_ms = std::move(samples[i]);
    }
    return failed;
}

void DeviceRunner::race(const ReadyJob& ready, JobResult& job_result)
{
    std::vector<Outcome>& outcomes = job_result.outcomes;
    std::optional<Mishap> mishap;
    for (int tries = 0; tries < 3; ++tries) {
        mishap = try_race(ready, outcomes);
        if (!mishap)
            return;
        const auto& [suspect, reply] = *mishap;
        // A wrong result stands even if it comes only now and then. Anything else may be a rival's doing.
        const bool is_wrong =
            reply.outcome.status == Status::incorrect && reply.blame == Blame::configuration;
        Outcome alone = is_wrong ? reply.outcome : evaluate(ready, suspect).outcome;
        outcomes.assign(outcomes.size(), {});
        if (!alone.is_ok()) {
            outcomes[suspect] = std::move(alone);
            return;
        }
    }
    job_result.notices.push_back("each finalist runs alone, but in the race one failed three times: " +
                                 mishap->reply.outcome.message);
}

JobResult DeviceRunner::run(const ReadyJob& ready)
{
    prepare(ready.job);
    JobResult job_result{.id = ready.job.id};
    if (ready.job.task == Task::race) {
        race(ready, job_result);
        supervisor_.forget_size();
        std::ranges::move(std::exchange(notices_, {}), std::back_inserter(job_result.notices));
        return job_result;
    }
    Reply reply = evaluate(ready, 0);
    if (const double seconds = ready.job.workload->settings().cooldown_seconds;
        reply.is_ok() && seconds > 0) {
        supervisor_.pause(seconds);
        reply.outcome.spent.measure_ms += seconds * 1000;
    }
    if (reply.is_ok())
        supervisor_.retire_if_bloated();
    job_result.has_bad_signature = !reply.is_ok() && reply.blame == Blame::signature;
    job_result.outcomes.push_back(std::move(reply.outcome));
    job_result.notices = std::move(reply.notices);
    std::ranges::move(std::exchange(notices_, {}), std::back_inserter(job_result.notices));
    job_result.printed = std::move(printed_);
    job_result.outputs = std::move(reply.outputs);
    job_result.expected = std::move(reply.expected);
    return job_result;
}

}  // namespace hone::detail
