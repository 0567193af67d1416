#include "worker/messages.hpp"

#include "worker/wire_types.hpp"

namespace hone::detail {
namespace wire {

constexpr Phase last_of(Tag, Phase)
{
    return Phase::running;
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
auto fields(Tag, request::Prime& x)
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
    return std::tie(x.slot, x.is_thorough, x.keep_arrays);
}
auto fields(Tag, request::Time& x)
{
    return std::tie(x.slot, x.rule, x.warmup);
}
auto fields(Tag, request::Observe& x)
{
    return std::tie(x.slot);
}
auto fields(Tag, Reply& x)
{
    return std::tie(x.heartbeat, x.outcome, x.blame, x.must_restart, x.devices, x.compiled, x.outputs,
                    x.expected, x.notices);
}

}  // namespace wire

Bytes encode(const Request& request)
{
    return wire::encode(request);
}

Bytes encode(const Reply& reply)
{
    return wire::encode(reply);
}

Request decode_request(std::span<const std::byte> bytes)
{
    return wire::decode<Request>(bytes);
}

Reply decode_reply(std::span<const std::byte> bytes)
{
    return wire::decode<Reply>(bytes);
}

}  // namespace hone::detail
