#pragma once

#include <functional>
#include <memory>

#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {

/// What every worker of a pool is started with.
struct WorkerSetup {
    Device device;
    std::vector<std::string> launcher;
    bool has_guards = true;
    bool only_compiles = false;
};

/// Keeps one worker alive, and decides whose fault a failure is. Only one thread may use it.
class Supervisor {
public:
    Supervisor(WorkerSetup setup, WorkerPauser& pauser, std::function<bool()> is_abandoned);

    /// Repeats `attempt`, on new workers, until it succeeds or its failure is plainly its own. A crash counts
    /// only when it comes again in a new worker, on a machine that runs a trivial kernel before and after.
    /// Throws MachineError if the machine stays at fault.
    [[nodiscard]] Reply settle(const std::function<Reply(WorkerLink&)>& attempt);

    /// Starts a worker if there is none. Throws MachineError if the device stays dead.
    WorkerLink& worker();
    [[nodiscard]] bool has_worker() const { return worker_ && worker_->is_usable(); }

    /// Counts workers started, so that a user can tell that its own has been replaced.
    [[nodiscard]] std::uint64_t generation() const { return generation_; }

    /// Replaces a worker that has grown far past its early size: compilers inside drivers leak.
    void retire_if_bloated();
    /// After its memory has changed for a good reason.
    void forget_size() { settled_bytes_ = 0; }

    /// Sleeps. Throws Abandoned.
    void pause(double seconds) const;

private:
    [[nodiscard]] std::optional<std::string> find_machine_fault(const Reply& failed);

    WorkerSetup setup_;
    WorkerPauser& pauser_;
    std::function<bool()> is_abandoned_;
    std::unique_ptr<WorkerLink> worker_;
    std::uint64_t generation_ = 0;
    std::uint64_t settled_bytes_ = 0;
};

}  // namespace hone::detail
