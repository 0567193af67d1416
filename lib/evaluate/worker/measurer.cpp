#include "evaluate/worker/measurer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/stopwatch.hpp"
#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

/// Below this, another run costs next to nothing beside the build.
constexpr double quick_run_ms = 2;

bool is_quick(const Slot& slot, double limit_ms = quick_run_ms)
{
    return slot.profile().timed_ms + slot.profile().untimed_ms < limit_ms;
}

void check_guards(const Slot& slot, Reply& reply)
{
    for (const auto& operand : slot.operands()) {
        if (const auto fault = operand->find_overrun()) {
            reply.outcome = failure(Status::incorrect, "the kernel " + *fault);
            // What passed one guard may have gone anywhere.
            reply.must_restart = true;
            return;
        }
    }
}

}  // namespace

Measurer::Measurer(const Runner& runner, request::SetUp setup, bool has_guards)
    : backend_(runner.backend()), runner_(runner), workload_(setup.workload),
      references_(*workload_, std::move(setup.known_reference)), operands_(backend_, *workload_, has_guards),
      loader_(backend_), throttle_watch_(watch_throttling(backend_))
{
    operands_.prepare_for(setup.results);
    if (workload_->check)
        check_.emplace(*workload_->check, runner);
    for (const std::string& name : setup.settings.observers)
        observers_.push_back(name == "energy" ? make_energy_observer(backend_)
                                              : DeviceObserver(observe_resources));
    if (const Device& device = backend_.device(); setup.settings.cold_cache) {
        // NVIDIA reports its first-level caches, not the far larger second level.
        const std::uint64_t min_bytes = device.type == "cpu" ? 64 << 20 : 256 << 20;
        const auto size = std::min(std::max(2 * device.global_cache_size, min_bytes), device.max_alloc_size);
        cache_filler_ = backend_.allocate({.name = "the cache's filler", .shape = {size / 4}}, 0);
    }
}

Reply Measurer::compute_reference()
{
    Reply reply;
    if (const auto& plan = workload_->reference; plan && references_.computed().empty()) {
        Modules modules;
        for (const Program& program : plan->programs) {
            runner_.beat(Phase::compiling);
            const BuildResult build = backend_.build(program, "", {});
            if (!build.module)
                return Reply::failed(Status::compile_error, "it does not build:\n" + build.log,
                                     Blame::unclear);
            modules.push_back(build.module);
        }
        Slot slot(runner_, operands_, *plan, modules);
        references_.compute(slot);
        if (!is_quick(slot, 500))
            reply.expected = references_.computed();
    }
    checksum_ = checksum();
    return reply;
}

std::uint64_t Measurer::checksum() const
{
    // Only a kernel that runs in this process can reach these arrays.
    std::uint64_t sum = 0;
    for (const auto* arrays : {&workload_->inputs, &workload_->expected, &references_.computed()})
        for (const auto& [name, array] : *arrays)
            sum += backend_.device().type == "cpu" ? hash_bytes(array.bytes) : 0;
    return sum;
}

Reply Measurer::load(request::Load load)
{
    Modules modules;
    std::vector<std::string> logs;
    for (std::size_t i = 0; i < load.plan.programs.size(); ++i) {
        runner_.beat(Phase::compiling);
        const Compiled& compiled = load.programs.at(i);
        const BuildResult build = loader_.load(load.plan.programs[i], compiled);
        // It built a moment ago in another process.
        if (!build.module)
            return Reply::failed(Status::compile_error, build.log, Blame::unclear);
        modules.push_back(build.module);
        logs.push_back(compiled.log);
    }
    Slot slot(runner_, operands_, std::move(load.plan), modules);
    references_.give_to(slot);
    slot.build_logs = std::move(logs);
    while (slots_.size() > load.slot)
        slots_.pop_back();
    slots_.push_back(std::move(slot));
    return {};
}

void Measurer::compare_results(const Slot& slot, Outcome& outcome)
{
    if (check_) {
        if (const auto fault = check_->find_fault(slot))
            outcome = failure(Status::incorrect, *fault);
        outcome.verified = true;
        return;
    }
    Errors worst;
    for (const auto& operand : slot.operands()) {
        if (operand->expected() == nullptr)
            continue;
        const auto [errors, mismatch] = operand->compare_result();
        outcome.verified = true;
        if (!mismatch.empty()) {
            outcome.status = Status::incorrect;
            outcome.message += fmt::format("{}in '{}', {}", outcome.message.empty() ? "" : "\n",
                                           operand->argument().name, mismatch);
        }
        worst = worst_of(worst, errors);
    }
    const std::array values{worst.absolute, worst.relative, worst.ulp, worst.norm};
    for (std::size_t i = 0; i < values.size() && outcome.verified && outcome.is_ok(); ++i)
        outcome.observed.set(error_values()[i], values[i]);
}

/// Judges what the last run left. `when` says what was special about that run.
Reply Measurer::judge(const Slot& slot, std::string_view when, GuardCheck guards)
{
    runner_.beat(Phase::working);
    Reply reply;
    if (guards == GuardCheck::always)
        check_guards(slot, reply);
    for (const auto& operand : slot.operands())
        if (const auto fault = reply.is_ok() ? operand->find_changed_input() : std::nullopt)
            reply.outcome = failure(Status::incorrect, "the kernel " + *fault);
    if (reply.is_ok())
        compare_results(slot, reply.outcome);
    if (guards == GuardCheck::on_failure && !reply.is_ok())
        check_guards(slot, reply);
    // A wild write may have hit the inputs or the reference, and that need not have been this kernel's.
    if (!reply.is_ok() && (checksum() != checksum_ ||
                           std::ranges::any_of(slot.operands(), &DeviceOperand::is_source_damaged))) {
        reply.blame = Blame::unclear;
        reply.must_restart = true;
    }
    if (!reply.is_ok() && !when.empty())
        reply.outcome.message += fmt::format("; it had passed at first, and failed {}", when);
    return reply;
}

Reply Measurer::check_thoroughly(Slot& slot)
{
    for (const Poison poison : {Poison::high, Poison::low}) {
        slot.run_poisoned(poison);
        if (Reply reply = judge(slot, "when its outputs and scratch started with other content",
                                GuardCheck::on_failure);
            !reply.is_ok())
            return reply;
    }
    slot.run_after(&DeviceOperand::carry_over);
    return judge(slot, "when it was launched again, on what the launch before had left");
}

Reply Measurer::check_finally(Slot& slot)
{
    constexpr int min_runs = 3, max_runs = 1000;
    constexpr double max_time_ms = 150;
    // Nothing of the true inputs may be left for the kernel to remember.
    slot.run_after([](DeviceOperand& operand) {
        operand.poison(Poison::nan);
        operand.replace_input();
    });
    slot.run_after([](DeviceOperand& operand) {
        operand.restore_input();
        operand.carry_over();
    });
    Reply reply = judge(slot, "when it was launched on what a launch with other inputs had left");

    const Stopwatch repeating;
    for (int run = 1;
         reply.is_ok() && run <= max_runs && (run <= min_runs || repeating.elapsed_ms() < max_time_ms);
         ++run) {
        // Every other launch meets its own answer, as an application's do.
        slot.run_after(run % 2 == 1 ? &DeviceOperand::rewind : &DeviceOperand::carry_over);
        reply = judge(slot, fmt::format("in launch {} of a series", run), GuardCheck::on_failure);
    }
    return reply.is_ok() ? judge(slot, "in one of a series of launches") : reply;
}

void Measurer::keep_arrays(const Slot& slot, KeepArrays keep, Reply& reply)
{
    if (keep == KeepArrays::never || (keep == KeepArrays::incorrect && reply.is_ok()))
        return;
    for (const auto& operand : slot.operands()) {
        if (operand->is_result())
            reply.outputs.set(operand->argument().name, operand->read());
        if (!reply.is_ok() && operand->expected() != nullptr)
            reply.expected.set(operand->argument().name, *operand->expected());
    }
}

std::vector<std::string> Measurer::find_doubts(const Slot& slot) const
{
    std::vector<std::string> doubts;
    for (const auto& operand : slot.operands())
        if (const auto doubt = operand->expected() != nullptr ? operand->find_doubt() : std::nullopt)
            doubts.push_back(*doubt);
    if (const auto doubt = check_ ? check_->find_doubt(slot) : std::nullopt)
        doubts.push_back(*doubt);
    return doubts;
}

Reply Measurer::check(const request::Check& check)
{
    Slot& slot = slots_.at(check.slot);
    slot.run_afresh(Poison::nan);
    Reply reply = judge(slot);
    const bool is_poisoned = std::ranges::any_of(slot.operands(), [](const auto& operand) {
        return operand->argument().role == Role::output || operand->argument().role == Role::scratch;
    });
    // A checking function can be blind to NaN, and the other poisons are numbers.
    if (reply.is_ok() && reply.outcome.verified && is_poisoned &&
        (check.rigor != Rigor::quick || is_quick(slot) || check_)) {
        reply = check_thoroughly(slot);
    } else if (constexpr double warm_ms = 20;
               reply.is_ok() && slot.profile().kernels.size() > 1 && is_quick(slot, warm_ms)) {
        // A kernel's very first launch is slower, which would bend the shares of a short run.
        slot.run_afresh(Poison::nan);
        reply = judge(slot, "when it was launched again");
    }
    if (reply.is_ok() && check.rigor == Rigor::final)
        reply = check_finally(slot);

    if (reply.is_ok())
        reply.outcome.kernels = slot.profile().kernels;
    if (reply.is_ok() && (!std::exchange(has_told_doubts_, true) || check.rigor == Rigor::final))
        reply.outcome.doubts = find_doubts(slot);
    keep_arrays(slot, check.keep_arrays, reply);
    return reply;
}

Reply Measurer::inspect(const request::Inspect& inspect)
{
    const Slot& slot = slots_.at(inspect.slot);
    Reply reply = judge(slot, "in the timed runs, whose outputs start with a plausible value");
    if (!reply.is_ok())
        keep_arrays(slot, inspect.keep_arrays, reply);
    return reply;
}

double Measurer::run_sample(Slot& slot)
{
    return slot.run_timed([&] {
        if (cache_filler_)
            cache_filler_->fill({std::byte{4}, std::byte{3}, std::byte{2}, std::byte{1}});
    });
}

Reply Measurer::time(const request::Time& time)
{
    Slot& slot = slots_.at(time.slot);
    Reply reply;
    if (const auto warning = throttle_watch_ ? throttle_watch_->poll() : std::nullopt)
        reply.notices.push_back(*warning);
    double run_ms = slot.profile().timed_ms;
    const Plan& plan = slot.executor().plan();
    const bool may_cut_short = time.may_cut_short && !cache_filler_ && plan.steps.empty();
    // The checked run times each launch alone.
    if (may_cut_short && !time.warmup && plan.launches.size() == 1 && is_far_behind(run_ms, time.rule)) {
        reply.outcome.time_ms = run_ms;
        reply.outcome.samples_ms = {run_ms};
        return reply;
    }
    // The checked run warms a long kernel well enough; a short one still feels the check that followed it.
    for (int left = time.warmup.value_or(run_ms < quick_run_ms ? 1 : 0); left > 0; --left)
        run_ms = std::min(run_ms, run_sample(slot));
    StopRule rule = time.rule;
    rule.checked_run_ms = slot.profile().timed_ms;
    if (may_cut_short)
        rule.runs_in_sample = runs_in_sample(run_ms);
    auto& samples = reply.outcome.samples_ms;
    for (const Stopwatch sampling; !should_stop(samples, sampling.elapsed_ms(), rule);)
        samples.push_back(rule.runs_in_sample == 1 ? run_sample(slot) : slot.run_batch(rule.runs_in_sample));
    reply.outcome.time_ms = median(samples);
    return reply;
}

Reply Measurer::observe(const request::Observe& observe)
{
    Slot& slot = slots_.at(observe.slot);
    const auto run_burst = [&] {
        const int count = static_cast<int>(std::clamp(20 / slot.profile().timed_ms, 1.0, 1000.0));
        slot.run_repeatedly(count);
        return count;
    };
    Reply reply;
    for (const auto& observer : observers_)
        for (const auto& [name, value] :
             observer({slot.executor(), slot.build_logs, run_burst}, reply.notices))
            reply.outcome.observed.set(name, value);
    return reply;
}

}  // namespace hone::detail
