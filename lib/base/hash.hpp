#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hone::detail {

/// XXH3, which is the same on every machine and in every release.
[[nodiscard]] std::uint64_t hash_bytes(std::span<const std::byte> bytes);
[[nodiscard]] std::uint64_t hash_text(std::string_view text);

/// XXH3's 128 bits as 32 hexadecimal digits, for identities that are stored.
[[nodiscard]] std::string digest(std::span<const std::byte> bytes);
[[nodiscard]] std::string digest(std::string_view text);

}  // namespace hone::detail
