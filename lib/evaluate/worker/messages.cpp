#include "evaluate/worker/messages.hpp"

#include "evaluate/worker/wire_types.hpp"

namespace hone::detail {
namespace wire {

constexpr Phase last_of(Tag, Phase)
{
    return Phase::running;
}
constexpr Rigor last_of(Tag, Rigor)
{
    return Rigor::final;
}
constexpr Blame last_of(Tag, Blame)
{
    return Blame::machine;
}

template <class Empty>
    requires std::is_empty_v<Empty>
auto fields(Tag, Empty&)
{
    return std::tie();
}
auto fields(Tag, StopRule& x)
{
    return std::tie(x.min_samples, x.max_samples, x.relative_error, x.max_time_ms, x.time_to_beat_ms);
}
auto fields(Tag, Compiled& x)
{
    return std::tie(x.binary, x.log);
}
auto fields(Tag, request::Open& x)
{
    return std::tie(x.device_index, x.has_guards);
}
auto fields(Tag, request::Compile& x)
{
    return std::tie(x.program, x.is_verbose);
}
auto fields(Tag, request::Precompile& x)
{
    return std::tie(x.plan, x.program);
}
auto fields(Tag, request::SetUp& x)
{
    return std::tie(x.workload, x.settings, x.known_reference);
}
auto fields(Tag, request::Load& x)
{
    return std::tie(x.slot, x.plan, x.programs);
}
auto fields(Tag, request::Check& x)
{
    return std::tie(x.slot, x.rigor, x.keep_arrays);
}
auto fields(Tag, request::Time& x)
{
    return std::tie(x.slot, x.rule, x.warmup);
}
auto fields(Tag, request::Observe& x)
{
    return std::tie(x.slot);
}
auto fields(Tag, request::Inspect& x)
{
    return std::tie(x.slot, x.keep_arrays);
}
auto fields(Tag, Reply& x)
{
    return std::tie(x.heartbeat, x.outcome, x.blame, x.must_restart, x.devices, x.compiled, x.outputs,
                    x.expected, x.notices);
}

}  // namespace wire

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
