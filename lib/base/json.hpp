#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "hone/value.hpp"

// A file that builds or reads JSON includes <nlohmann/json.hpp> itself; headers stay clear of it.

namespace hone::detail {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json json_of(const Value& value);
[[nodiscard]] Json json_of(const Named<Value>& values);
/// A number that is not finite becomes null.
[[nodiscard]] Json json_of(const Metrics& metrics);

/// Compact unless `indent` is given. Bytes that are not UTF-8, as in some build logs, are replaced.
[[nodiscard]] std::string dump(const Json& json, int indent = -1);

/// With U+FFFD for bytes that are not UTF-8.
[[nodiscard]] std::string valid_utf8(std::string_view text);

}  // namespace hone::detail
