#pragma once

#include "base/byte_key.hpp"
#include "runtime/caller_memory.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {

/// What the routines that are plain functions keep between calls. Safe across threads.
class CallCache {
public:
    /// Never destroyed: drivers may be gone by the time that static objects are.
    static CallCache& instance();

    /// `key` is all that decides which kernels run, besides the queue's context and device. If it is new,
    /// `build` is called with the LauncherCache of those, and returns a Prepared.
    template <class Builder>
    [[nodiscard]] std::shared_ptr<const Prepared> get(cl_command_queue queue, ByteKey key,
                                                      const Builder& build)
    {
        const QueuePlace place = place_of(queue);
        key.add(reinterpret_cast<std::uintptr_t>(place.context),
                reinterpret_cast<std::uintptr_t>(place.device));
        return calls_.get(key.bytes(), [&] {
            return std::make_shared<const Prepared>(build(*launchers_of(queue, place)));
        });
    }

    /// `Dispatcher::open`, called once.
    [[nodiscard]] Dispatcher dispatcher(const RoutineKind& routine, const std::filesystem::path& database);

    void clear();

private:
    [[nodiscard]] std::shared_ptr<LauncherCache> launchers_of(cl_command_queue queue, QueuePlace place);

    /// What these two keep holds its context, so a handle in a key cannot come to mean another.
    RecentMap<const Prepared> calls_{max_sizes_kept};
    OnceMap<std::pair<cl_context, cl_device_id>, std::shared_ptr<LauncherCache>> launchers_;
    OnceMap<std::pair<const RoutineKind*, std::string>, Dispatcher> dispatchers_;
};

}  // namespace hone::detail
