#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hone/error.hpp"

namespace hone {

/// A small map from names to values that keeps the order in which they were set.
template <class T>
class Named {
public:
    using Entry = std::pair<std::string, T>;

    Named() = default;
    Named(std::initializer_list<Entry> entries)
    {
        reserve(entries.size());
        for (const auto& [name, value] : entries)
            set(name, value);
    }

    void reserve(std::size_t count) { entries_.reserve(count); }

    void set(std::string_view name, T value)
    {
        for (auto& entry : entries_) {
            if (entry.first == name) {
                entry.second = std::move(value);
                return;
            }
        }
        entries_.emplace_back(std::string(name), std::move(value));
    }

    /// Null if there is no such name.
    [[nodiscard]] const T* find(std::string_view name) const
    {
        for (const auto& entry : entries_)
            if (entry.first == name)
                return &entry.second;
        return nullptr;
    }

    /// Throws InputError if there is no such name.
    [[nodiscard]] const T& at(std::string_view name) const
    {
        if (const T* value = find(name))
            return *value;
        throw InputError("there is no value named '" + std::string(name) + "'");
    }

    [[nodiscard]] T& at(std::string_view name) { return const_cast<T&>(std::as_const(*this).at(name)); }

    [[nodiscard]] bool contains(std::string_view name) const { return find(name) != nullptr; }
    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] bool empty() const { return entries_.empty(); }
    [[nodiscard]] auto begin() const { return entries_.begin(); }
    [[nodiscard]] auto end() const { return entries_.end(); }

    /// Order does not matter.
    friend bool operator==(const Named& left, const Named& right)
    {
        for (const auto& [name, value] : left) {
            const T* other = right.find(name);
            if (other == nullptr || !(*other == value))
                return false;
        }
        return left.size() == right.size();
    }

private:
    std::vector<Entry> entries_;
};

}  // namespace hone
