#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "hone/value.hpp"

namespace hone::detail {

/// A key for a cache in memory, which is quick to make. Equal keys were given equal parts of the same kinds.
class ByteKey {
public:
    template <class... Parts>
    explicit ByteKey(const Parts&... parts)
    {
        bytes_.reserve(768);
        add(parts...);
    }

    template <class... Parts>
    void add(const Parts&... parts)
    {
        (put(parts), ...);
    }

    [[nodiscard]] std::string_view bytes() const { return bytes_; }

private:
    template <class T>
        requires std::is_arithmetic_v<T> || std::is_enum_v<T>
    void put(T number)
    {
        bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
    }

    void put(const std::string& text)
    {
        put(static_cast<std::uint32_t>(text.size()));
        bytes_ += text;
    }

    void put(const Value& value)
    {
        if (value.is_list()) {
            add('l', value.as_list().size());
            for (const Value& item : value.as_list())
                put(item);
        } else if (value.is_text()) {
            add('t', value.as_text());
        } else if (value.is_float()) {
            add('f', value.as_float());
        } else {
            add(value.is_int() ? 'i' : 'b', value.as_int());
        }
    }

    template <class T>
    void put(const Named<T>& values)
    {
        put(values.size());
        for (const auto& [name, value] : values)
            add(name, value);
    }

    std::string bytes_;
};

}  // namespace hone::detail
