#include "evaluate/mpi/messages.hpp"

#include "evaluate/worker/wire_types.hpp"

namespace hone::detail {
namespace wire {

constexpr Task last_of(Tag, Task)
{
    return Task::race;
}

// Job and JobResult are taken apart whole, so that a new member cannot be left behind unnoticed.
inline auto fields(Tag, Job& x)
{
    auto& [id, task, candidates, workload, time_to_beat_ms, keep_arrays, known_time_ms] = x;
    return std::tie(id, task, candidates, time_to_beat_ms, keep_arrays, known_time_ms);
}
inline auto fields(Tag, JobResult& x)
{
    auto& [id, outcomes, has_bad_signature, notices, printed, outputs, expected, device_index] = x;
    return std::tie(id, outcomes, has_bad_signature, notices, printed, outputs, expected, device_index);
}
inline auto fields(Tag, Candidate& x)
{
    return std::tie(x.config, x.plan);
}
inline auto fields(Tag, Trouble& x)
{
    return std::tie(x.is_bad_input, x.message);
}
inline auto fields(Tag, RankProfile& x)
{
    return std::tie(x.host, x.devices, x.trouble, x.visibility, x.cores, x.usable_cores, x.memory_bytes,
                    x.unbound_cores);
}
inline auto fields(Tag, RankShare& x)
{
    return std::tie(x.rank, x.devices, x.compilers, x.timing_lock);
}
inline auto fields(Tag, directive::Dismiss& x)
{
    return std::tie(x.exit_status);
}
inline auto fields(Tag, directive::Survey& x)
{
    return std::tie(x.device);
}
inline auto fields(Tag, directive::Open& x)
{
    return std::tie(x.epoch, x.share);
}
inline auto fields(Tag, directive::Cancel& x)
{
    return std::tie(x.epoch);
}
inline auto fields(Tag, directive::Close&)
{
    return std::tie();
}
inline auto fields(Tag, directive::Run& x)
{
    return std::tie(x.job, x.workload_id, x.settings);
}
inline auto fields(Tag, directive::Deliver& x)
{
    return std::tie(x.workload_id, x.trouble, x.workload);
}
inline auto fields(Tag, directive::Forget& x)
{
    return std::tie(x.workload_id);
}
inline auto fields(Tag, CapacityChange& x)
{
    return std::tie(x.capacity);
}
inline auto fields(Tag, Interruption&)
{
    return std::tie();
}
inline auto fields(Tag, Answer& x)
{
    return std::tie(x.epoch, x.content);
}

}  // namespace wire

Trouble Trouble::current()
{
    try {
        throw;
    } catch (const InputError& error) {
        return {true, error.what()};
    } catch (const std::bad_alloc&) {
        return {false, "out of memory"};
    } catch (const std::exception& error) {
        return {false, error.what()};
    }
}

std::exception_ptr Trouble::as_exception() const
{
    return is_bad_input ? std::make_exception_ptr(InputError(message))
                        : std::make_exception_ptr(MachineError(message));
}

std::shared_ptr<const Bytes> pack(const Directive& directive)
{
    return std::make_shared<const Bytes>(wire::encode(directive));
}

std::shared_ptr<const Bytes> pack(const Answer& answer)
{
    return std::make_shared<const Bytes>(wire::encode(answer));
}

std::shared_ptr<const Bytes> pack_delivery(const SharedWorkload& workload)
{
    try {
        wire::Writer writer;
        writer.put(Directive(directive::Deliver{}).index());
        writer.put(workload.id());
        writer.put(std::optional<Trouble>());
        writer.put(workload.data());
        return std::make_shared<const Bytes>(writer.take());
    } catch (const std::exception&) {
        return pack(directive::Deliver{workload.id(), Trouble::current()});
    }
}

Directive unpack_directive(std::span<const std::byte> bytes)
{
    return wire::decode<Directive>(bytes);
}

Answer unpack_answer(std::span<const std::byte> bytes)
{
    return wire::decode<Answer>(bytes);
}

std::shared_ptr<const Bytes> packed_version()
{
    return std::make_shared<const Bytes>(wire::encode(std::string(HONE_VERSION)));
}

}  // namespace hone::detail
