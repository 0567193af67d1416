#pragma once

#include <cstdint>
#include <future>
#include <map>
#include <mutex>

namespace hone::detail {

/// Values that are slow to make, each made once. Safe across threads, and a thread waits only for the value
/// that it asked for.
template <class Key, class T>
class OnceMap {
public:
    /// When it has this many, it forgets them all.
    explicit OnceMap(std::size_t capacity = SIZE_MAX) : capacity_(capacity) {}

    /// Calls `make` if the key is new. If that throws, the key stays new.
    template <class Make>
    [[nodiscard]] T get(const Key& key, const Make& make)
    {
        std::unique_lock lock(mutex_);
        auto entry = values_.find(key);
        if (entry == values_.end()) {
            if (values_.size() >= capacity_)
                values_.clear();
            // It is deferred to the `get` below, which runs without the lock.
            entry = values_.emplace(key, std::async(std::launch::deferred, make)).first;
        }
        const std::shared_future<T> value = entry->second;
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
    std::size_t capacity_;
    std::mutex mutex_;
    std::map<Key, std::shared_future<T>> values_;
};

}  // namespace hone::detail
