#include "evaluate/worker/messages.hpp"

#include <cstdlib>

namespace {

using hone::detail::encode;

/// Whatever is accepted must survive another trip.
template <class Decode>
void round_trip(std::span<const std::byte> bytes, Decode decode)
{
    hone::detail::Bytes once;
    try {
        once = encode(decode(bytes));
    } catch (const hone::Error&) {
        return;
    }
    if (encode(decode(once)) != once)
        std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    const auto bytes = std::as_bytes(std::span(data, size));
    round_trip(bytes,
               [](std::span<const std::byte> message) { return hone::detail::decode_request(message); });
    round_trip(bytes, hone::detail::decode_reply);
    return 0;
}
