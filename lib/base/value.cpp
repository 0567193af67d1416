#include "hone/value.hpp"

#include <cmath>

#include <fmt/format.h>

namespace hone {
namespace {

bool fits_integer(double value)
{
    return value >= -0x1p63 && value < 0x1p63 && std::trunc(value) == value;
}

[[noreturn]] void wrong_kind(std::string_view expected, const Value& value)
{
    throw InputError(fmt::format("expected {}, not '{}'", expected, value.to_string()));
}

}  // namespace

bool Value::as_bool() const
{
    if (is_text())
        return !as_text().empty();
    return is_list() ? !as_list().empty() : as_float() != 0;
}

std::int64_t Value::as_int() const
{
    if (const auto* integer = std::get_if<std::int64_t>(&data_))
        return *integer;
    if (!is_number() || !fits_integer(as_float()))
        wrong_kind("an integer", *this);
    return static_cast<std::int64_t>(as_float());
}

double Value::as_float() const
{
    if (const auto* real = std::get_if<double>(&data_))
        return *real;
    if (const auto* integer = std::get_if<std::int64_t>(&data_))
        return static_cast<double>(*integer);
    if (const auto* flag = std::get_if<bool>(&data_))
        return *flag ? 1 : 0;
    wrong_kind("a number", *this);
}

const std::string& Value::as_text() const
{
    if (!is_text())
        wrong_kind("text", *this);
    return std::get<std::string>(data_);
}

const Value::List& Value::as_list() const
{
    if (!is_list())
        wrong_kind("a list", *this);
    return std::get<List>(data_);
}

std::string Value::to_string() const
{
    if (is_bool())
        return as_bool() ? "true" : "false";
    if (is_int())
        return std::to_string(as_int());
    if (is_text())
        return as_text();
    if (is_float()) {
        const std::string text = fmt::format("{}", as_float());
        return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    std::string text;
    for (const Value& item : as_list())
        text += (text.empty() ? "" : ", ") + (item.is_text() ? "'" + item.as_text() + "'" : item.to_string());
    return "[" + text + "]";
}

bool Value::operator==(const Value& other) const
{
    if (!is_number() || !other.is_number() || data_.index() == other.data_.index())
        return data_ == other.data_;
    // Comparing as doubles would make 2^53 + 1 equal to 2.0^53.
    const auto is_whole = [](const Value& value) {
        return !value.is_float() || fits_integer(value.as_float());
    };
    return is_whole(*this) && is_whole(other) && as_int() == other.as_int();
}

std::string to_string(const Named<Value>& values)
{
    std::string text;
    for (const auto& [name, value] : values)
        text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value.to_string());
    return text;
}

}  // namespace hone
