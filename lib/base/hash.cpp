#include "base/hash.hpp"

#include <fmt/compile.h>
#include <xxhash.h>

namespace hone::detail {

std::uint64_t hash_bytes(std::span<const std::byte> bytes)
{
    return XXH3_64bits(bytes.data(), bytes.size());
}

std::uint64_t hash_text(std::string_view text)
{
    return hash_bytes(std::as_bytes(std::span(text)));
}

std::string digest(std::span<const std::byte> bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format(FMT_COMPILE("{:016x}{:016x}"), hash.high64, hash.low64);
}

std::string digest(std::string_view text)
{
    return digest(std::as_bytes(std::span(text)));
}

}  // namespace hone::detail
