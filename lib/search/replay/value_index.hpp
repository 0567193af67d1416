#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "hone/value.hpp"

namespace hone::detail {

/// Finds a parameter's values in constant time, however many it has. The parameter must outlive it.
class ValueIndex {
public:
    explicit ValueIndex(const Parameter& parameter);

    [[nodiscard]] std::optional<std::uint32_t> find(const Value& value) const;

private:
    const Parameter* parameter_;
    std::unordered_multimap<std::size_t, std::uint32_t> by_hash_;
};

}  // namespace hone::detail
