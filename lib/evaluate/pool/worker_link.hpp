#pragma once

#include <optional>

#include "base/os/channel.hpp"
#include "base/os/process.hpp"
#include "evaluate/pool/worker_pauser.hpp"
#include "evaluate/worker/messages.hpp"

namespace hone::detail {

/// How long a worker may stay in each phase.
struct Limits {
    double compile_seconds = 300;
    double run_seconds = 30;
    bool may_compile_in_run = false;  ///< and `run_seconds` allows for it
};

/// The work in hand is no longer wanted. It unwinds the thread that was doing it.
class Abandoned : public std::exception {};

/// The pool's end of one worker process. Only the thread that made it may use it, and must outlive it.
class WorkerLink {
public:
    /// `command` is a program to start the worker under, if any, and what to add to its environment.
    WorkerLink(Command command, WorkerPauser& pauser, std::function<bool()> is_abandoned);
    ~WorkerLink();

    /// A crash or a passed limit is a reply like any other. Throws Abandoned.
    /// `on_long_run` is called if one run of a kernel takes a noticeable time.
    [[nodiscard]] Reply call(const Request& request, const Limits& limits,
                             const std::function<void()>& on_long_run = {});

    /// False once it has died, passed a limit or said that it must restart.
    [[nodiscard]] bool is_usable() const { return is_usable_; }
    [[nodiscard]] int process_id() const { return process_->id(); }
    [[nodiscard]] std::string take_output() { return channel_->take_output(); }

private:
    [[nodiscard]] Reply explain_death(std::string_view who);
    std::optional<Exit> end(int grace_ms);

    WorkerPauser& pauser_;
    std::function<bool()> is_abandoned_;
    std::optional<Channel> channel_;
    std::optional<Process> process_;
    bool is_usable_ = true;
    bool has_left_ = false;
};

/// $HONE_WORKER, else the hone-worker that was built or installed with this code. Throws MachineError.
[[nodiscard]] std::string worker_path();

/// Asks a worker that is started for the purpose.
[[nodiscard]] std::vector<Device> discover_devices(const std::vector<std::string>& launcher = {},
                                                   const std::string& backend = "opencl");

/// Asks a worker why installed drivers offer no device. Each reason starts a new line.
[[nodiscard]] std::string explain_missing_devices(const std::string& backend = "opencl");

}  // namespace hone::detail
