#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

namespace hone::detail {

/// Lets one worker have the machine to itself, by stopping the others where they stand. They go on
/// afterwards, so no core idles while a long build finishes.
class WorkerPauser {
public:
    /// Pauses all but one worker's process, after waiting for any other holder.
    class Hold {
    public:
        Hold(WorkerPauser& pauser, int process);
        Hold(const Hold&) = delete;
        Hold& operator=(const Hold&) = delete;
        ~Hold();

    private:
        WorkerPauser& pauser_;
    };

    void enter(int process);
    /// Before the process is reaped, when its id could become another's.
    void leave(int process);

    [[nodiscard]] bool is_paused(int process) const;

private:
    void pause_others(bool is_paused);

    mutable std::mutex mutex_;
    std::condition_variable released_;
    std::set<int> processes_;
    int holder_ = 0;
};

}  // namespace hone::detail
