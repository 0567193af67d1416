#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "hone/export.hpp"
#include "hone/named.hpp"

namespace hone {

/// What a parameter, a variable or an expression holds: a boolean, an integer, a float, text or a list.
class HONE_API Value {
public:
    using List = std::vector<Value>;

    Value() : data_(std::int64_t{0}) {}
    Value(bool value) : data_(value) {}
    template <std::integral Integer>
    Value(Integer value) : data_(static_cast<std::int64_t>(value))
    {
    }
    Value(double value) : data_(value) {}
    Value(std::string value) : data_(std::move(value)) {}
    Value(const char* value) : data_(std::string(value)) {}
    Value(List values) : data_(std::move(values)) {}

    [[nodiscard]] bool is_bool() const { return std::holds_alternative<bool>(data_); }
    [[nodiscard]] bool is_int() const { return std::holds_alternative<std::int64_t>(data_); }
    [[nodiscard]] bool is_float() const { return std::holds_alternative<double>(data_); }
    [[nodiscard]] bool is_text() const { return std::holds_alternative<std::string>(data_); }
    [[nodiscard]] bool is_list() const { return std::holds_alternative<List>(data_); }
    /// Booleans count as numbers, as in Python.
    [[nodiscard]] bool is_number() const { return !is_text() && !is_list(); }

    /// Python's truth: zero, empty text and an empty list are false.
    [[nodiscard]] bool as_bool() const;
    /// These throw InputError on a value of another kind. A float converts if it is whole.
    [[nodiscard]] std::int64_t as_int() const;
    [[nodiscard]] double as_float() const;
    [[nodiscard]] const std::string& as_text() const;
    [[nodiscard]] const List& as_list() const;

    /// As a campaign spells it: 64, 0.5, 2.0, true, float4, [19, 4097].
    [[nodiscard]] std::string to_string() const;

    /// Python's equality: 1, 1.0 and true are equal.
    [[nodiscard]] bool operator==(const Value& other) const;

private:
    std::variant<bool, std::int64_t, double, std::string, List> data_;
};

/// A value for each parameter.
using Configuration = Named<Value>;

/// A value for each variable of a campaign.
using Variables = Named<Value>;

/// Numbers measured or computed for one configuration.
using Metrics = Named<double>;

/// "block=64, tile=4".
[[nodiscard]] HONE_API std::string to_string(const Named<Value>& values);

/// A tunable and the values that it may take.
struct Parameter {
    std::string name;
    std::vector<Value> values;
};

}  // namespace hone
