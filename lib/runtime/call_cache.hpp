#pragma once

#include <any>
#include <functional>
#include <list>

#include "runtime/caller_memory.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {

/// What the routines that are plain functions keep between calls. Safe across threads.
class CallCache {
public:
    /// Never destroyed: drivers may be gone by the time that static objects are.
    static CallCache& instance();

    /// `key` is all that decides which kernels run, besides the queue. If it is new, `build` is called with
    /// the queue's ProgramCache and returns a Prepared.
    template <class Key, class Builder>
    [[nodiscard]] std::shared_ptr<const Prepared> get(cl_command_queue queue, const Key& key,
                                                      const Builder& build)
    {
        const QueuePlace place = place_of(queue);
        const KeyTest is_key = [&key](const std::any& other) {
            const Key* theirs = std::any_cast<Key>(&other);
            return theirs != nullptr && *theirs == key;
        };
        if (auto known = find(queue, place, is_key))
            return known;
        // A build takes seconds, which calls that have their kernels must not wait for.
        const auto programs =
            programs_.get({place.context, place.device}, [queue] { return programs_for(queue); });
        auto prepared = std::make_shared<const Prepared>(build(*programs));
        return keep({place, queue, key, std::move(prepared)}, is_key, programs->device().info);
    }

    /// `Dispatcher::open`, called once.
    [[nodiscard]] std::shared_ptr<const Dispatcher> dispatcher(const RoutineKind& routine,
                                                               const std::filesystem::path& database);

    void clear();

private:
    using KeyTest = std::function<bool(const std::any&)>;

    struct Entry {
        QueuePlace place;
        /// Null if it serves every queue. Calls that share scratch memory wait for each other, so across
        /// queues one that waits for an event would hold up the rest.
        cl_command_queue queue = nullptr;
        std::any key;
        /// Holds the context, so its handle cannot come to mean another.
        std::shared_ptr<const Prepared> prepared;
    };

    std::shared_ptr<const Prepared> find(cl_command_queue queue, QueuePlace place, const KeyTest& is_key);
    std::shared_ptr<const Prepared> keep(Entry entry, const KeyTest& is_key, const Device& device);

    std::recursive_mutex mutex_;  ///< guards `entries_`
    std::list<Entry> entries_;    ///< the most recently used first
    /// Each holds its context too.
    OnceMap<std::pair<cl_context, cl_device_id>, std::shared_ptr<ProgramCache>> programs_;
    OnceMap<std::pair<std::string, std::filesystem::path>, std::shared_ptr<const Dispatcher>> dispatchers_;
};

}  // namespace hone::detail
