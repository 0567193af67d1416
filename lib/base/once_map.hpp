#pragma once

#include <future>
#include <map>
#include <mutex>

namespace hone::detail {

/// Values that are slow to make, each made once. Safe across threads, and a thread waits only for the value
/// that it asked for.
template <class Key, class T>
class OnceMap {
public:
    /// Calls `make` if the key is new. If that throws, the key stays new.
    template <class Make>
    [[nodiscard]] T get(const Key& key, const Make& make)
    {
        std::unique_lock lock(mutex_);
        // It is deferred to the `get` below, which runs without the lock.
        const auto value = values_.try_emplace(key, std::async(std::launch::deferred, make)).first->second;
        lock.unlock();
        try {
            return value.get();
        } catch (...) {
            erase(key);
            throw;
        }
    }

    void erase(const Key& key)
    {
        const std::scoped_lock lock(mutex_);
        values_.erase(key);
    }

    void clear()
    {
        const std::scoped_lock lock(mutex_);
        values_.clear();
    }

private:
    std::mutex mutex_;
    std::map<Key, std::shared_future<T>> values_;
};

}  // namespace hone::detail
