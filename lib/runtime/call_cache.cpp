#include "runtime/call_cache.hpp"

#include "hone/routine_cache.hpp"

namespace hone::detail {

CallCache& CallCache::instance()
{
    static auto* const cache = new CallCache;
    return *cache;
}

std::shared_ptr<LauncherCache> CallCache::launchers_of(cl_command_queue queue, QueuePlace place)
{
    return launchers_.get({place.context, place.device}, [queue] { return launchers_for(queue); });
}

Dispatcher CallCache::dispatcher(const RoutineKind& routine, const std::filesystem::path& database)
{
    return dispatchers_.get({&routine, database.native()},
                            [&] { return Dispatcher::open(database, &routine); });
}

void CallCache::clear()
{
    dispatchers_.clear();
    launchers_.clear();
    calls_.clear();
}

}  // namespace hone::detail

void hone::clear_routine_cache()
{
    detail::CallCache::instance().clear();
}
