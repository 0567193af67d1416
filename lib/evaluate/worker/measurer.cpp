#include "evaluate/worker/measurer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/stopwatch.hpp"
#include "plan/timing/statistics.hpp"

namespace hone::detail {
namespace {

/// A smaller buffer is read back sooner than a kernel could compare it.
constexpr std::uint64_t min_device_compared_bytes = 256 << 10;

/// Below this, another run costs next to nothing beside the build.
constexpr double quick_run_ms = 2;

bool holds_at(const Array& array, std::size_t index, const Bytes& scalar)
{
    return std::memcmp(array.bytes.data() + index * scalar.size(), scalar.data(), scalar.size()) == 0;
}

}  // namespace

Measurer::Measurer(const Runner& runner, request::SetUp setup, bool has_guards)
    : backend_(runner.backend()), runner_(runner), setup_(std::move(setup)), has_guards_(has_guards)
{
    for (const std::string& name : setup_.settings.observers)
        observers_.push_back(name == "energy" ? make_energy_observer(backend_)
                                              : DeviceObserver(observe_resources));
    if (const Device& device = backend_.device(); setup_.settings.cold_cache) {
        // NVIDIA reports its first-level caches, not the far larger second level.
        const std::uint64_t min_bytes = device.type == "cpu" ? 64 << 20 : 256 << 20;
        const auto size = std::min(std::max(2 * device.global_cache_size, min_bytes), device.max_alloc_size);
        cache_filler_ = backend_.allocate({.name = "the cache's filler", .shape = {size / 4}}, 0);
    }
}

std::shared_ptr<DeviceOperand> Measurer::operand_for(const Argument& argument)
{
    const std::string key =
        fmt::format("{} {} {} {} {}", argument.name, static_cast<int>(argument.role), argument.type.name(),
                    spell_size(argument.shape), hash_bytes(argument.value));
    std::erase_if(operands_, [](const auto& entry) { return entry.second.expired(); });
    if (const auto known = operands_.find(key); known != operands_.end())
        return known->second.lock();

    const bool compares_on_device =
        backend_.device().type != "cpu" && argument.size_bytes() >= min_device_compared_bytes;
    std::shared_ptr<DeviceOperand> operand;
    try {
        operand = std::make_shared<DeviceOperand>(backend_, argument, *setup_.workload, has_guards_,
                                                  compares_on_device);
    } catch (const DeviceError& error) {
        // Every configuration needs these, so a shortage is no one configuration's fault.
        if (argument.role == Role::scratch)
            throw;
        throw MachineError(
            fmt::format("no room for '{}' in the device's free memory: {}", argument.name, error.what()));
    }
    operands_[key] = operand;
    // Scratch space changes with the configuration, and goes when no slot uses it.
    if (argument.role != Role::scratch)
        lasting_operands_.push_back(operand);
    return operand;
}

Measurer::Slot Measurer::make_slot(Plan plan, const Modules& modules)
{
    Slot slot{Executor(std::move(plan), modules)};
    runner_.beat(Phase::working);
    const auto& arguments = slot.executor.plan().arguments;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].has_memory()) {
            slot.operands.push_back(operand_for(arguments[index]));
            slot.executor.bind_memory(index, slot.operands.back()->handle());
        }
    }
    return slot;
}

void Measurer::run_afresh(Slot& slot, Poison poison)
{
    for (const auto& operand : slot.operands)
        operand->reset(poison);
    runner_.settle();
    slot.first_run_ms = runner_.run_first(slot.executor);
}

Reply Measurer::compute_reference()
{
    Reply reply;
    if (const auto& plan = setup_.workload->reference; plan && setup_.known_reference.empty()) {
        Modules modules;
        for (const Program& program : plan->programs) {
            runner_.beat(Phase::compiling);
            const BuildResult build = backend_.build(program, "", {});
            if (!build.module)
                return Reply::failed(Status::compile_error, "it does not build:\n" + build.log,
                                     Blame::unclear);
            modules.push_back(build.module);
        }
        Slot slot = make_slot(*plan, modules);
        run_afresh(slot, Poison::nan);
        for (const auto& operand : slot.operands) {
            if (const auto fault = operand->find_overrun())
                throw InputError("the reference " + *fault);
            if (operand->is_result() && !setup_.workload->expected.contains(operand->argument().name))
                setup_.known_reference.set(operand->argument().name, operand->read());
        }
        for (const auto& operand : slot.operands)
            if (const Array* result = setup_.known_reference.find(operand->argument().name))
                require_written(slot, *operand, *result);
        if (slot.first_run_ms > 500)
            reply.expected = setup_.known_reference;
    }
    checksum_ = checksum();
    return reply;
}

void Measurer::require_written(Slot& reference, const DeviceOperand& operand, const Array& result)
{
    // One poison can be a true answer by chance, as a byte can; two cannot.
    const Bytes first = poison_scalar(result.type.scalar, Poison::nan);
    const Bytes second = poison_scalar(result.type.scalar, Poison::high);
    std::optional<Array> again;
    for (std::size_t i = 0, count = result.scalar_count(); i < count; ++i) {
        if (result.bytes[i * first.size()] != first[0] || !holds_at(result, i, first) ||
            is_padding(result, i))
            continue;
        if (!again) {
            run_afresh(reference, Poison::high);
            again = operand.read();
        }
        if (holds_at(*again, i, second))
            throw InputError(fmt::format("the reference does not write '{}' at index {}",
                                         operand.argument().name, i / result.type.stored_lanes()));
    }
}

void Measurer::give_references(const Slot& slot) const
{
    for (const auto& operand : slot.operands) {
        const std::string& name = operand->argument().name;
        const Array* given = setup_.workload->expected.find(name);
        const Array* reference = given != nullptr ? given : setup_.known_reference.find(name);
        const Tolerance* tolerance = setup_.workload->tolerances.find(name);
        if (operand->is_result() && reference != nullptr && operand->expected() == nullptr)
            operand->expect(*reference, tolerance != nullptr ? *tolerance : Tolerance{});
    }
}

std::uint64_t Measurer::checksum() const
{
    // Only a kernel that runs in this process can reach these arrays.
    std::uint64_t sum = 0;
    for (const auto* arrays : {&setup_.workload->inputs, &setup_.workload->expected, &setup_.known_reference})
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
        BuildResult build = backend_.build(load.plan.programs[i], "", compiled.binary);
        if (!build.module && !compiled.binary.empty())
            build = backend_.build(load.plan.programs[i], "", {});
        // It built a moment ago in another process.
        if (!build.module)
            return Reply::failed(Status::compile_error, build.log, Blame::unclear);
        modules.push_back(build.module);
        logs.push_back(compiled.log);
    }
    Slot slot = make_slot(std::move(load.plan), modules);
    give_references(slot);
    slot.build_logs = std::move(logs);
    while (slots_.size() > load.slot)
        slots_.pop_back();
    slots_.push_back(std::move(slot));
    return {};
}

void Measurer::compare_results(const Slot& slot, Outcome& outcome)
{
    Errors worst;
    for (const auto& operand : slot.operands) {
        if (operand->expected() == nullptr)
            continue;
        const auto [errors, mismatch] = operand->compare_result();
        outcome.verified = true;
        if (!mismatch.empty()) {
            outcome.status = Status::incorrect;
            outcome.message += fmt::format("{}in '{}', {}", outcome.message.empty() ? "" : "\n",
                                           operand->argument().name, mismatch);
        }
        worst = {std::max(worst.absolute, errors.absolute), std::max(worst.relative, errors.relative),
                 std::max(worst.ulp, errors.ulp), std::max(worst.norm, errors.norm)};
    }
    const std::array values{worst.absolute, worst.relative, worst.ulp, worst.norm};
    for (std::size_t i = 0; i < values.size() && outcome.verified && outcome.is_ok(); ++i)
        outcome.observed.set(error_values()[i], values[i]);
}

/// Judges what the last run left. `when` says what was special about that run.
Reply Measurer::judge(const Slot& slot, std::string_view when)
{
    runner_.beat(Phase::working);
    Reply reply;
    for (const auto& operand : slot.operands) {
        auto fault = operand->find_overrun();
        // What passed one guard may have gone anywhere.
        reply.must_restart |= fault.has_value();
        if (!fault)
            fault = operand->find_changed_input();
        if (fault && reply.is_ok())
            reply.outcome = failure(Status::incorrect, "the kernel " + *fault);
    }
    if (reply.is_ok())
        compare_results(slot, reply.outcome);
    // A wild write may have hit the inputs or the reference, and that need not have been this kernel's.
    if (!reply.is_ok() &&
        (checksum() != checksum_ || std::ranges::any_of(slot.operands, &DeviceOperand::is_source_damaged))) {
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
        run_afresh(slot, poison);
        if (Reply reply = judge(slot, "when its outputs and scratch started with other content");
            !reply.is_ok())
            return reply;
    }
    runner_.run_repeatedly(slot.executor, 1,
                           [&] { std::ranges::for_each(slot.operands, &DeviceOperand::carry_over); });
    return judge(slot, "when it was launched again, on what the launch before had left");
}

Reply Measurer::check_finally(Slot& slot)
{
    constexpr int min_runs = 3, max_runs = 1000;
    constexpr double max_time_ms = 150;
    runner_.run_repeatedly(slot.executor, 1, [&] {
        // Nothing of the true inputs may be left for the kernel to remember.
        for (const auto& operand : slot.operands) {
            operand->reset(Poison::nan);
            operand->replace_input();
        }
    });
    runner_.run_repeatedly(slot.executor, 1, [&] {
        std::ranges::for_each(slot.operands, &DeviceOperand::restore_input);
        std::ranges::for_each(slot.operands, &DeviceOperand::carry_over);
    });
    Reply reply = judge(slot, "when it was launched on what a launch with other inputs had left");

    const Stopwatch repeating;
    for (int run = 1;
         reply.is_ok() && run <= max_runs && (run <= min_runs || repeating.elapsed_ms() < max_time_ms);
         ++run) {
        // Every other launch meets its own answer, as an application's do.
        const auto prepare = run % 2 == 1 ? &DeviceOperand::rewind : &DeviceOperand::carry_over;
        runner_.run_repeatedly(slot.executor, 1, [&] { std::ranges::for_each(slot.operands, prepare); });
        reply = judge(slot, fmt::format("in launch {} of a series", run));
    }
    return reply;
}

void Measurer::keep_arrays(const Slot& slot, KeepArrays keep, Reply& reply)
{
    if (keep == KeepArrays::never || (keep == KeepArrays::incorrect && reply.is_ok()))
        return;
    for (const auto& operand : slot.operands) {
        if (operand->is_result())
            reply.outputs.set(operand->argument().name, operand->read());
        if (!reply.is_ok() && operand->expected() != nullptr)
            reply.expected.set(operand->argument().name, *operand->expected());
    }
}

Reply Measurer::check(const request::Check& check)
{
    Slot& slot = slots_.at(check.slot);
    run_afresh(slot, Poison::nan);
    Reply reply = judge(slot);
    const bool is_poisoned = std::ranges::any_of(slot.operands, [](const auto& operand) {
        return operand->argument().role == Role::output || operand->argument().role == Role::scratch;
    });
    if (reply.is_ok() && reply.outcome.verified && is_poisoned &&
        (check.rigor != Rigor::quick || slot.first_run_ms < quick_run_ms))
        reply = check_thoroughly(slot);
    if (reply.is_ok() && check.rigor == Rigor::final)
        reply = check_finally(slot);

    if (reply.is_ok() && (!std::exchange(has_told_doubts_, true) || check.rigor == Rigor::final))
        for (const auto& operand : slot.operands)
            if (const auto doubt = operand->expected() != nullptr ? operand->find_doubt() : std::nullopt)
                reply.outcome.doubts.push_back(*doubt);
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

double Measurer::run_sample(const Slot& slot)
{
    std::ranges::for_each(slot.operands, &DeviceOperand::rewind);
    if (cache_filler_)
        cache_filler_->fill({std::byte{4}, std::byte{3}, std::byte{2}, std::byte{1}});
    runner_.settle();
    return runner_.run_timed(slot.executor);
}

Reply Measurer::time(const request::Time& time)
{
    const Slot& slot = slots_.at(time.slot);
    // The checked run warms a long kernel well enough; a short one still feels the check that followed it.
    for (int left = time.warmup.value_or(slot.first_run_ms < quick_run_ms ? 1 : 0); left > 0; --left)
        run_sample(slot);
    StopRule rule = time.rule;
    rule.checked_run_ms = slot.first_run_ms;
    Reply reply;
    auto& samples = reply.outcome.samples_ms;
    for (const Stopwatch sampling; !should_stop(samples, sampling.elapsed_ms(), rule);)
        samples.push_back(run_sample(slot));
    reply.outcome.time_ms = median(samples);
    return reply;
}

Reply Measurer::observe(const request::Observe& observe)
{
    const Slot& slot = slots_.at(observe.slot);
    const auto run_burst = [&] {
        const int count = static_cast<int>(std::clamp(20 / slot.first_run_ms, 1.0, 1000.0));
        runner_.run_repeatedly(slot.executor, count,
                               [&] { std::ranges::for_each(slot.operands, &DeviceOperand::rewind); });
        return count;
    };
    Reply reply;
    for (const auto& observer : observers_)
        for (const auto& [name, value] : observer({slot.executor, slot.build_logs, run_burst}, reply.notices))
            reply.outcome.observed.set(name, value);
    return reply;
}

}  // namespace hone::detail
