#include "runtime/call_cache.hpp"

#include <algorithm>

#include "hone/routine_cache.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_calls_kept = 64;

std::uint64_t scratch_bytes(const Prepared& prepared)
{
    std::uint64_t bytes = 0;
    for (const Argument& argument : prepared.launcher->plan().arguments)
        bytes += argument.role == Role::scratch ? argument.size_bytes() : 0;
    return bytes;
}

}  // namespace

CallCache& CallCache::instance()
{
    static auto* const cache = new CallCache;
    return *cache;
}

std::shared_ptr<const Prepared> CallCache::find(cl_command_queue queue, QueuePlace place,
                                                const KeyTest& is_key)
{
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
        return entry.place == place && (entry.queue == nullptr || entry.queue == queue) && is_key(entry.key);
    });
    if (known == entries_.end())
        return nullptr;
    entries_.splice(entries_.begin(), entries_, known);
    return known->prepared;
}

std::shared_ptr<const Prepared> CallCache::keep(Entry entry, const KeyTest& is_key, const Device& device)
{
    const std::scoped_lock lock(mutex_);
    if (auto known = find(entry.queue, entry.place, is_key))
        return known;
    if (scratch_bytes(*entry.prepared) == 0)
        entry.queue = nullptr;

    std::uint64_t bytes = 0;
    std::size_t kept = 0;
    for (const Entry& older : entries_) {
        bytes += scratch_bytes(*older.prepared);
        if (kept + 1 == max_calls_kept || bytes > device.global_mem_size / 16)
            break;
        ++kept;
    }
    entries_.resize(kept);
    return entries_.emplace_front(std::move(entry)).prepared;
}

std::shared_ptr<const Dispatcher> CallCache::dispatcher(const RoutineKind& routine,
                                                        const std::filesystem::path& database)
{
    return dispatchers_.get({routine.name, database}, [&] {
        return std::make_shared<const Dispatcher>(Dispatcher::open(database, &routine));
    });
}

void CallCache::clear()
{
    dispatchers_.clear();
    programs_.clear();
    const std::scoped_lock lock(mutex_);
    entries_.clear();
}

}  // namespace hone::detail

void hone::clear_routine_cache()
{
    detail::CallCache::instance().clear();
}
