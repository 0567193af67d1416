#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/os/command.hpp"
#include "base/os/descriptor.hpp"

namespace hone::detail {

/// A child in a process group of its own: Ctrl-C does not reach it, and what it starts dies with it.
/// It is started with posix_spawn, since a process that has loaded OpenCL cannot safely fork.
class Process {
public:
    /// The child gets `descriptors` as 1, 2, 3, ... and /dev/null as 0. Throws MachineError.
    Process(const Command& command, const std::vector<int>& descriptors);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] int id() const { return id_; }

    /// Gives it `grace_ms` to end by itself, then kills it. Nothing if it had to be killed.
    std::optional<Exit> finish(int grace_ms);

private:
    int id_ = 0;
    bool shares_group_;
    bool is_reaped_ = false;
    std::optional<Exit> exit_;
};

/// Stops or continues the process group that `id` leads.
void set_paused(int id, bool is_paused);

/// Memory that a process holds, or 0 if it is gone.
[[nodiscard]] std::uint64_t resident_bytes(int id);

/// The reading end, which never blocks, and the writing end.
[[nodiscard]] std::pair<Descriptor, Descriptor> make_pipe();

/// Appends what a pipe holds now. Returns false at its end.
bool drain_pipe(const Descriptor& pipe, std::string& text);

/// Has the kernel kill this process when the thread that started it ends, even by SIGKILL. Exits at once if
/// `parent` is already gone.
void die_with_parent(int parent);

/// Whether files have a limit on their size. If so, passing it from now on ends this process with SIGXFSZ,
/// whatever handler a library has set.
bool enforce_file_size_limit();

[[nodiscard]] int own_process_id();

}  // namespace hone::detail
