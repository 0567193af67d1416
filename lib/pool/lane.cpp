#include "pool/lane.hpp"

#include <algorithm>
#include <future>
#include <limits>

#include "base/stopwatch.hpp"
#include "timing/statistics.hpp"

namespace hone::detail {
namespace {

void add_all(Metrics& values, const Metrics& added)
{
    for (const auto& [name, value] : added)
        values.set(name, value);
}

}  // namespace

Lane::Lane(const WorkerSetup& setup, Floor& floor, std::function<bool()> is_abandoned, WhenQuiet when_quiet,
           std::vector<std::shared_ptr<Observer>> observers)
    : supervisor_(setup, floor, std::move(is_abandoned)), floor_(floor), is_cpu_(setup.device.type == "cpu"),
      when_quiet_(std::move(when_quiet)), observers_(std::move(observers))
{
}

Reply Lane::set_up(WorkerLink& worker, const std::shared_ptr<const Bench>& bench)
{
    if (bench->id() != bench_id_) {
        bench_id_ = bench->id();
        set_up_generation_ = 0;
        known_reference_ = {};
        fastest_ms_ = std::numeric_limits<double>::infinity();
    }
    if (set_up_generation_ == supervisor_.generation())
        return {};
    Reply reply =
        worker.call(request::SetUp{{bench, &bench->workload()}, bench->settings(), known_reference_},
                    TimeLimits::for_reference(bench->settings()));
    supervisor_.forget_size();
    if (reply.is_ok())
        set_up_generation_ = supervisor_.generation();
    if (!reply.expected.empty())
        known_reference_ = std::move(reply.expected);
    return reply;
}

void Lane::prepare(const std::shared_ptr<const Bench>& bench)
{
    if (supervisor_.generation() == 0) {
        // Making the data and opening the device each take a while, so the first time they overlap.
        auto made = std::async(std::launch::async, [&] { return &bench->workload(); });
        supervisor_.worker();
        made.get();
    }
    const Reply reply = supervisor_.settle([&](WorkerLink& worker) { return set_up(worker, bench); });
    if (reply.is_ok())
        return;
    const bool is_explained = reply.blame == Blame::campaign || reply.blame == Blame::signature;
    const bool has_reference = bench->workload().reference.has_value();
    const std::string message =
        (is_explained || !has_reference ? "" : "the reference cannot be computed: ") + reply.outcome.message;
    if (reply.blame == Blame::outside ||
        (reply.blame == Blame::unclear && reply.outcome.status == Status::over_limits))
        throw MachineError(message);
    throw InputError(message);
}

Reply Lane::load_and_check(WorkerLink& worker, const ReadyJob& ready, std::size_t candidate, std::size_t slot)
{
    const Job& job = ready.job;
    // It has worked before, in `prepare`, so a failure now is the machine's.
    if (Reply reply = set_up(worker, job.bench); !reply.is_ok()) {
        reply.blame = reply.blame == Blame::outside ? Blame::outside : Blame::machine;
        return reply;
    }
    const Limits limits = ready.limits->current(job.bench->settings());
    const Stopwatch loading;
    Reply reply =
        worker.call(request::Load{slot, job.candidates[candidate].plan, ready.programs[candidate]}, limits);
    if (!reply.is_ok())
        return reply;
    const double load_ms = loading.elapsed_ms();

    // On a CPU, compilers would slow a long run enough to push it past its limit.
    std::optional<Floor::Hold> hold;
    const auto on_long_run = [&] {
        if (is_cpu_ && !hold)
            hold.emplace(floor_, worker.process_id());
    };
    std::ignore = worker.take_output();
    const bool is_thorough = job.task != Task::measure || !job.time_to_beat_ms;
    reply = worker.call(request::Check{slot, is_thorough, job.keep_arrays}, limits, on_long_run);
    reply.outcome.spent.compile_ms = load_ms;
    printed_ = worker.take_output();
    return reply;
}

Reply Lane::time_and_observe(WorkerLink& worker, const ReadyJob& ready, Reply checked)
{
    const Job& job = ready.job;
    const MeasureSettings& settings = job.bench->settings();
    const Limits limits = ready.limits->current(settings);
    StopRule rule = settings.iterations ? StopRule::fixed(*settings.iterations) : StopRule{};
    if (job.time_to_beat_ms && !settings.iterations)
        rule.time_to_beat_ms = std::min(*job.time_to_beat_ms, fastest_ms_);

    Reply timed, observed;
    when_quiet_(worker.process_id(), false, [&] {
        // An observer keeps state from start to stop, so it watches one device at a time.
        static std::mutex observing;
        const auto lock = observers_.empty() ? std::unique_lock<std::mutex>() : std::unique_lock(observing);
        const Stopwatch measuring;
        for (const auto& observer : observers_)
            observer->start();
        timed = worker.call(request::Time{0, rule, settings.warmup}, limits);
        for (const auto& observer : observers_)
            add_all(checked.outcome.observed, observer->stop(timed.outcome.samples_ms));
        if (timed.is_ok() && !settings.observers.empty())
            observed = worker.call(request::Observe{0}, limits);
        checked.outcome.spent.measure_ms = measuring.elapsed_ms();
    });
    if (!timed.is_ok() || !observed.is_ok())
        return timed.is_ok() ? observed : timed;

    checked.outcome.time_ms = timed.outcome.time_ms;
    checked.outcome.samples_ms = std::move(timed.outcome.samples_ms);
    add_all(checked.outcome.observed, observed.outcome.observed);
    checked.notices = std::move(observed.notices);
    ready.limits->saw_run(checked.outcome.time_ms);
    if (job.time_to_beat_ms)
        fastest_ms_ = std::min(fastest_ms_, checked.outcome.time_ms);
    return checked;
}

Reply Lane::evaluate(const ReadyJob& ready, std::size_t candidate)
{
    const Stopwatch evaluating;
    Reply reply = supervisor_.settle([&](WorkerLink& worker) {
        Reply checked = load_and_check(worker, ready, candidate, 0);
        const bool is_timed = checked.is_ok() && ready.job.task != Task::check;
        return is_timed ? time_and_observe(worker, ready, std::move(checked)) : checked;
    });
    if (!reply.is_ok() && reply.blame == Blame::campaign)
        throw InputError(reply.outcome.message);
    PhaseTimes& spent = reply.outcome.spent;
    spent.verify_ms = evaluating.elapsed_ms() - spent.compile_ms - spent.measure_ms;
    return reply;
}

/// Returns the candidate in whose turn something failed, if something did.
std::optional<std::size_t> Lane::try_race(const ReadyJob& ready, std::vector<Outcome>& outcomes)
{
    const std::size_t count = ready.job.candidates.size();
    const MeasureSettings& settings = ready.job.bench->settings();
    const Limits limits = ready.limits->current(settings);
    WorkerLink& worker = supervisor_.worker();
    outcomes.assign(count, {});
    for (std::size_t i = 0; i < count; ++i) {
        const Stopwatch checking;
        Reply checked = load_and_check(worker, ready, i, i);
        if (!checked.is_ok() && checked.blame != Blame::configuration)
            return i;
        outcomes[i] = std::move(checked.outcome);
        outcomes[i].spent.verify_ms = checking.elapsed_ms() - outcomes[i].spent.compile_ms;
        if (!outcomes[i].is_ok())
            return i;
    }

    std::optional<std::size_t> failed;
    when_quiet_(worker.process_id(), true, [&] {
        const Stopwatch racing;
        std::vector<std::size_t> order(count);
        for (std::size_t i = 0; i < count; ++i)
            order[i] = i;
        // A new order each round, so that nobody always follows the same rival.
        Random random(count);
        for (int round = 0;
             round < settings.iterations.value_or(0) || !is_race_over(round, racing.elapsed_ms()); ++round) {
            random.shuffle(order);
            for (const std::size_t i : order) {
                const Reply reply = worker.call(
                    request::Time{i, StopRule::fixed(1), round == 0 ? settings.warmup : std::nullopt},
                    limits);
                if (!reply.is_ok()) {
                    failed = i;
                    return;
                }
                outcomes[i].samples_ms.push_back(reply.outcome.time_ms);
            }
        }
        outcomes[0].spent.measure_ms = racing.elapsed_ms();
    });
    for (Outcome& outcome : outcomes)
        outcome.time_ms = median(outcome.samples_ms);
    return failed;
}

/// A race that cannot be finished gives outcomes without samples.
std::vector<Outcome> Lane::race(const ReadyJob& ready)
{
    std::vector<Outcome> outcomes;
    for (int tries = 0; tries < 3; ++tries) {
        const auto suspect = try_race(ready, outcomes);
        if (!suspect)
            return outcomes;
        // A wrong result stands even if it comes only now and then. Anything else may be a rival's doing.
        Outcome verdict = outcomes[*suspect].status == Status::incorrect ? outcomes[*suspect]
                                                                         : evaluate(ready, *suspect).outcome;
        outcomes.assign(outcomes.size(), {});
        if (!verdict.is_ok()) {
            outcomes[*suspect] = std::move(verdict);
            break;
        }
    }
    return outcomes;
}

Report Lane::run(const ReadyJob& ready)
{
    prepare(ready.job.bench);
    Report report{.id = ready.job.id};
    if (ready.job.task == Task::race) {
        report.outcomes = race(ready);
        supervisor_.forget_size();
        return report;
    }
    Reply reply = evaluate(ready, 0);
    if (const double seconds = ready.job.bench->settings().cooldown_seconds; reply.is_ok() && seconds > 0) {
        supervisor_.pause(seconds);
        reply.outcome.spent.measure_ms += seconds * 1000;
    }
    if (reply.is_ok())
        supervisor_.retire_if_bloated();
    report.has_bad_signature = !reply.is_ok() && reply.blame == Blame::signature;
    report.outcomes.push_back(std::move(reply.outcome));
    report.notices = std::move(reply.notices);
    report.printed = std::move(printed_);
    report.outputs = std::move(reply.outputs);
    report.expected = std::move(reply.expected);
    return report;
}

}  // namespace hone::detail
