#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "results/store/encoding.hpp"
#include "results/store/sqlite.hpp"

namespace hone::detail {

template <class T>
std::string column_of(const T& value)
{
    if constexpr (std::is_same_v<T, Metrics> || std::is_same_v<T, std::vector<KernelShare>>)
        if (value.empty())
            return "{}";
    return dump(encode(value));
}

template <class T>
void read_column(Statement& row, T& target)
{
    const std::string_view text = row.text();
    try {
        if (text != "{}")
            decode(Json::parse(text, nullptr, false), target);
    } catch (const InputError& error) {
        row.connection().fail_as_damaged(fmt::format("a record cannot be read: {}", error.what()));
    }
}

}  // namespace hone::detail
