#include "evaluate/pool/supervisor.hpp"

#include <thread>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Tries that the machine gets, with growing pauses, before the campaign stops.
constexpr int max_machine_faults = 4;

/// A configuration that is killed this often in a row is what the system is killing: it exhausts memory.
constexpr int max_outside_kills = 6;

double backoff_seconds(int faults)
{
    return 0.25 * (1 << faults);
}

Command command_for(const WorkerSetup& setup)
{
    Command command{setup.launcher};
    const auto suggest = [&](const std::string& name, const std::string& value) {
        if (!name.empty() && !environment_variable(name.c_str()))
            command.environment.set(name, value);
    };
    suggest(std::string(driver_traits(setup.device).worker_variable), "1");
    // Huge pages make a compiler a fifth quicker. Under a CPU device's buffers they would change what is
    // measured.
    if (setup.only_compiles || setup.device.type != "cpu")
        suggest("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    return command;
}

}  // namespace

Supervisor::Supervisor(WorkerSetup setup, WorkerPauser& pauser, std::function<bool()> is_abandoned)
    : setup_(std::move(setup)), pauser_(pauser), is_abandoned_(std::move(is_abandoned))
{
}

WorkerLink& Supervisor::worker()
{
    for (int faults = 0, kills = 0; !has_worker();) {
        worker_.reset();
        std::string fault;
        try {
            auto started = std::make_unique<WorkerLink>(command_for(setup_), pauser_, is_abandoned_);
            const Reply reply =
                started->call(request::Open{setup_.device, setup_.has_guards, setup_.only_compiles}, {});
            if (reply.blame == Blame::outside && ++kills < 10 * max_outside_kills)
                continue;
            // When a device drops out, its index passes to the next one.
            if (reply.is_ok() && reply.devices.at(0).name == setup_.device.name)
                worker_ = std::move(started);
            else
                fault = find_cache_fault(setup_.device)
                            .value_or(reply.is_ok() ? "it is no longer listed" : reply.outcome.message);
        } catch (const MachineError& error) {
            fault = error.what();
        }
        if (worker_) {
            ++generation_;
            forget_size();
        } else if (++faults == max_machine_faults) {
            throw MachineError(
                fmt::format("{} does not come back after {} tries: {}", setup_.device.name, faults, fault));
        } else {
            pause(backoff_seconds(faults));
        }
    }
    return *worker_;
}

std::optional<std::string> Supervisor::find_machine_fault(const Reply& failed)
{
    // A large build can run out of what a trivial one does not.
    if (failed.blame == Blame::machine || shortage_in(failed.outcome.message))
        return failed.outcome.message;
    constexpr std::uint64_t min_bytes = 16 << 20;
    for (const auto& folder : {driver_cache_folder(setup_.device),
                               std::filesystem::path(environment_variable("TMPDIR").value_or("/tmp"))}) {
        if (free_disk_bytes(folder) < min_bytes)
            return fmt::format("the disk that holds {} is full", folder.string());
    }
    if (auto fault = find_cache_fault(setup_.device))
        return fault;
    if (available_memory_bytes() < 8 * min_bytes)
        return "the machine is out of memory";
    Reply reply{.blame = Blame::outside};
    for (int kills = 0; reply.blame == Blame::outside && kills < max_outside_kills; ++kills)
        reply = worker().call(request::Probe{}, {});
    if (!reply.is_ok())
        return "the driver or its installation is broken, as even a trivial kernel fails: " +
               reply.outcome.message;
    return std::nullopt;
}

Reply Supervisor::settle(const std::function<Reply(WorkerLink&)>& attempt)
{
    bool was_machine_sound = false;
    for (int faults = 0, kills = 0;;) {
        Reply reply = attempt(worker());
        const bool is_timeout = reply.outcome.status == Status::timeout && reply.blame < Blame::unclear;
        if (reply.is_ok() || (reply.blame < Blame::unclear && !is_timeout))
            return reply;

        worker_.reset();
        if (reply.blame == Blame::outside && ++kills < max_outside_kills)
            continue;
        if (const auto fault = find_machine_fault(reply)) {
            worker_.reset();
            was_machine_sound = false;
            if (++faults == max_machine_faults)
                throw MachineError(fmt::format("cannot go on with {}: {}", setup_.device.name, *fault));
            pause(backoff_seconds(faults));
        } else if (reply.blame == Blame::outside) {
            reply.outcome.message +=
                fmt::format(", {} times in a row; it may exhaust the machine's memory", kills);
            return reply;
        } else if (std::exchange(was_machine_sound, true) || is_timeout) {
            return reply;
        }
    }
}

void Supervisor::retire_if_bloated()
{
    if (!has_worker())
        return;
    const std::uint64_t bytes = resident_bytes(worker_->process_id());
    if (settled_bytes_ == 0)
        settled_bytes_ = bytes;
    else if (bytes > settled_bytes_ + settled_bytes_ / 2 + (32 << 20))
        worker_.reset();
}

void Supervisor::pause(double seconds) const
{
    for (const Stopwatch paused; paused.elapsed_ms() < seconds * 1000;) {
        if (is_abandoned_())
            throw Abandoned();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

}  // namespace hone::detail
