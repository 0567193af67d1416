#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace hone::detail {

/// Keeps the values that were used last. Safe across threads.
template <class T>
class RecentMap {
public:
    explicit RecentMap(std::size_t capacity) : capacity_(capacity) {}

    /// Calls `make`, with no lock held, if the key is not there. Threads that race for one key each call it,
    /// and all get the first one's value.
    template <class Make>
    [[nodiscard]] std::shared_ptr<T> get(std::string_view key, const Make& make)
    {
        std::unique_lock lock(mutex_);
        if (auto known = find(key))
            return known;
        lock.unlock();
        Entries other;  // the new one, and then the one that it evicts, which is destroyed with no lock held
        std::shared_ptr<T> value = other.emplace_back(std::string(key), make()).second;
        const std::scoped_lock again(mutex_);
        if (auto known = find(key))
            return known;
        entries_.splice(entries_.begin(), other);
        places_.emplace(entries_.front().first, entries_.begin());
        if (entries_.size() > capacity_) {
            places_.erase(entries_.back().first);
            other.splice(other.begin(), entries_, std::prev(entries_.end()));
        }
        return value;
    }

    void clear()
    {
        const std::scoped_lock lock(mutex_);
        places_.clear();
        entries_.clear();
    }

private:
    using Entries = std::list<std::pair<std::string, std::shared_ptr<T>>>;

    std::shared_ptr<T> find(std::string_view key)
    {
        const auto found = places_.find(key);
        if (found == places_.end())
            return nullptr;
        entries_.splice(entries_.begin(), entries_, found->second);
        return found->second->second;
    }

    std::size_t capacity_;
    std::mutex mutex_;
    Entries entries_;  ///< the most recently used first
    std::unordered_map<std::string_view, typename Entries::iterator> places_;
};

}  // namespace hone::detail
