#include "evaluate/worker/messages.hpp"

#include "evaluate/worker/wire_types.hpp"

namespace hone::detail {

Bytes encode(const Request& request, Attachments* attachments)
{
    return wire::encode(request, attachments);
}

Bytes encode(const Reply& reply)
{
    return wire::encode(reply);
}

Request decode_request(std::span<const std::byte> bytes, const NextAttachment& next)
{
    return wire::decode<Request>(bytes, next);
}

Reply decode_reply(std::span<const std::byte> bytes)
{
    return wire::decode<Reply>(bytes);
}

}  // namespace hone::detail
