#include "pool/floor.hpp"

#include "os/process.hpp"

namespace hone::detail {

Floor::Hold::Hold(Floor& floor, int process) : floor_(floor)
{
    std::unique_lock lock(floor.mutex_);
    floor.released_.wait(lock, [&] { return floor.holder_ == 0; });
    floor.holder_ = process;
    floor.pause_others(true);
}

Floor::Hold::~Hold()
{
    const std::lock_guard lock(floor_.mutex_);
    floor_.pause_others(false);
    floor_.holder_ = 0;
    floor_.released_.notify_all();
}

void Floor::pause_others(bool is_paused)
{
    for (const int process : processes_)
        if (process != holder_)
            set_paused(process, is_paused);
}

void Floor::enter(int process)
{
    const std::lock_guard lock(mutex_);
    processes_.insert(process);
    if (holder_ != 0)
        set_paused(process, true);
}

void Floor::leave(int process)
{
    const std::lock_guard lock(mutex_);
    processes_.erase(process);
    set_paused(process, false);
}

bool Floor::is_paused(int process) const
{
    const std::lock_guard lock(mutex_);
    return holder_ != 0 && holder_ != process;
}

}  // namespace hone::detail
