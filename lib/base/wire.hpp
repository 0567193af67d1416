#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "base/array.hpp"
#include "hone/named.hpp"

// Values as bytes, for memory and for Hone's own processes. Only the same build reads them: there is no
// version.
//
// A struct travels whole, unless an overload of `fields` ties only some of its members. `is_sound(const T&)`
// may check what arrives. An enumeration takes part through `last_of(T)`.

namespace hone::detail::wire {

/// Bytes that are no message, as from a worker whose memory a kernel overwrote.
class Garbled : public Error {
public:
    Garbled() : Error("a worker's message is garbled") {}
};

/// Makes `fields`, `is_sound` and `last_of` findable wherever they are declared in this namespace.
struct Tag {};

/// Initialises a member of any type.
struct AnyMember {
    template <class T>
    operator T() const;
};

/// A struct has as many members as it takes initialisers.
template <class T, class... Members>
constexpr std::size_t member_count()
{
    if constexpr (requires { T{Members{}..., AnyMember{}}; })
        return member_count<T, Members..., AnyMember>();
    else
        return sizeof...(Members);
}

/// Ties every member. C++20 must name each, so a struct of another length does not compile until it has a
/// line here.
template <class T>
auto fields(Tag, [[maybe_unused]] T& value)
{
#define HONE_TIE(count, ...)                                                                                 \
    if constexpr (member_count<T>() == (count)) {                                                            \
        auto& [__VA_ARGS__] = value;                                                                         \
        return std::tie(__VA_ARGS__);                                                                        \
    }
    HONE_TIE(1, a)
    HONE_TIE(2, a, b)
    HONE_TIE(3, a, b, c)
    HONE_TIE(4, a, b, c, d)
    HONE_TIE(5, a, b, c, d, e)
    HONE_TIE(6, a, b, c, d, e, f)
    HONE_TIE(7, a, b, c, d, e, f, g)
    HONE_TIE(8, a, b, c, d, e, f, g, h)
    HONE_TIE(9, a, b, c, d, e, f, g, h, i)
    HONE_TIE(10, a, b, c, d, e, f, g, h, i, j)
    HONE_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
    HONE_TIE(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
#undef HONE_TIE
    if constexpr (std::is_empty_v<T>)
        return std::tie();
}

/// Bytes from this size up travel beside their message, if both ends agree to that.
inline constexpr std::size_t min_attached_bytes = 1 << 20;

class Writer {
public:
    explicit Writer(std::vector<std::span<const std::byte>>* attachments = nullptr)
        : attachments_(attachments)
    {
    }

    [[nodiscard]] Bytes take() { return std::move(bytes_); }

    template <class T>
    void put(const T& value)
    {
        if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>)
            append(&value, sizeof value);
        else
            std::apply([&](const auto&... member) { (put(member), ...); },
                       fields(Tag{}, const_cast<T&>(value)));
    }
    void put(const std::string& text)
    {
        put(text.size());
        append(text.data(), text.size());
    }
    void put(const Bytes& bytes);

    template <class T>
    void put(const std::vector<T>& items)
    {
        put(items.size());
        for (const T& item : items)
            put(item);
    }
    template <class T, std::size_t Count>
    void put(const std::array<T, Count>& items)
    {
        for (const T& item : items)
            put(item);
    }
    template <class T>
    void put(const Named<T>& items)
    {
        put(items.size());
        for (const auto& [name, item] : items) {
            put(name);
            put(item);
        }
    }
    template <class T>
    void put(const std::optional<T>& item)
    {
        put(item.has_value());
        if (item)
            put(*item);
    }
    /// Never null.
    template <class T>
    void put(const std::shared_ptr<const T>& item)
    {
        put(*item);
    }
    template <class... T>
    void put(const std::variant<T...>& choice)
    {
        put(choice.index());
        std::visit([this](const auto& item) { this->put(item); }, choice);
    }

private:
    void append(const void* data, std::size_t size);

    Bytes bytes_;
    std::vector<std::span<const std::byte>>* attachments_;
};

/// Throws Garbled instead of reading past the end, or believing a count that the bytes cannot hold.
class Reader {
public:
    explicit Reader(std::span<const std::byte> bytes, std::function<Bytes()> next_attachment = {})
        : left_(bytes), next_attachment_(std::move(next_attachment))
    {
    }

    [[nodiscard]] bool is_at_end() const { return left_.empty(); }

    template <class T>
    void get(T& value)
    {
        if constexpr (std::is_arithmetic_v<T>) {
            std::memcpy(&value, take(sizeof value).data(), sizeof value);
        } else if constexpr (std::is_enum_v<T>) {
            using Number = std::make_unsigned_t<std::underlying_type_t<T>>;
            value = static_cast<T>(at_most(static_cast<Number>(last_of(Tag{}, T{}))));
        } else {
            std::apply([&](auto&... member) { (get(member), ...); }, fields(Tag{}, value));
            if constexpr (requires { is_sound(Tag{}, value); }) {
                if (!is_sound(Tag{}, value))
                    throw Garbled();
            }
        }
    }
    void get(bool& flag) { flag = at_most<std::uint8_t>(1) != 0; }
    void get(std::string& text);
    void get(Bytes& bytes);

    template <class T>
    void get(std::vector<T>& items)
    {
        for (std::size_t count = at_most(left_.size()); count > 0; --count)
            get(items.emplace_back());
    }
    template <class T, std::size_t Count>
    void get(std::array<T, Count>& items)
    {
        for (T& item : items)
            get(item);
    }
    template <class T>
    void get(Named<T>& items)
    {
        for (std::size_t count = at_most(left_.size()); count > 0; --count) {
            const auto name = next<std::string>();
            items.set(name, next<T>());
        }
    }
    template <class T>
    void get(std::optional<T>& item)
    {
        item = next<bool>() ? std::optional(next<T>()) : std::nullopt;
    }
    template <class T>
    void get(std::shared_ptr<const T>& item)
    {
        item = std::make_shared<const T>(next<T>());
    }
    template <class... T>
    void get(std::variant<T...>& choice)
    {
        const std::size_t chosen = at_most(sizeof...(T) - 1);
        std::size_t index = 0;
        ((index++ == chosen ? get(choice.template emplace<T>()) : void()), ...);
    }

private:
    template <class T>
    T next()
    {
        T value{};
        get(value);
        return value;
    }
    template <class Number>
    Number at_most(Number limit)
    {
        const auto number = next<Number>();
        if (number > limit)
            throw Garbled();
        return number;
    }
    std::span<const std::byte> take(std::size_t size);

    std::span<const std::byte> left_;
    std::function<Bytes()> next_attachment_;
};

template <class Message>
[[nodiscard]] Bytes encode(const Message& message,
                           std::vector<std::span<const std::byte>>* attachments = nullptr)
{
    Writer writer(attachments);
    writer.put(message);
    return writer.take();
}

template <class Message>
[[nodiscard]] Message decode(std::span<const std::byte> bytes, std::function<Bytes()> next_attachment = {})
{
    Reader reader(bytes, std::move(next_attachment));
    Message message{};
    reader.get(message);
    if (!reader.is_at_end())
        throw Garbled();
    return message;
}

}  // namespace hone::detail::wire
