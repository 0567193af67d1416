#include "evaluate/pool/worker_pauser.hpp"

#include "base/os/process.hpp"

namespace hone::detail {

WorkerPauser::Hold::Hold(WorkerPauser& pauser, int process) : pauser_(pauser)
{
    std::unique_lock lock(pauser.mutex_);
    pauser.released_.wait(lock, [&] { return pauser.holder_ == 0; });
    pauser.holder_ = process;
    pauser.pause_others(true);
}

WorkerPauser::Hold::~Hold()
{
    const std::lock_guard lock(pauser_.mutex_);
    pauser_.pause_others(false);
    pauser_.holder_ = 0;
    pauser_.released_.notify_all();
}

void WorkerPauser::pause_others(bool is_paused)
{
    for (const int process : processes_)
        if (process != holder_)
            set_paused(process, is_paused);
}

void WorkerPauser::enter(int process)
{
    const std::lock_guard lock(mutex_);
    processes_.insert(process);
    if (holder_ != 0)
        set_paused(process, true);
}

void WorkerPauser::leave(int process)
{
    const std::lock_guard lock(mutex_);
    processes_.erase(process);
    set_paused(process, false);
}

bool WorkerPauser::is_paused(int process) const
{
    const std::lock_guard lock(mutex_);
    return holder_ != 0 && holder_ != process;
}

}  // namespace hone::detail
