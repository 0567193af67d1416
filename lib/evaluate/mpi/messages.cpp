#include "evaluate/mpi/messages.hpp"

#include "evaluate/worker/wire_types.hpp"

namespace hone::detail {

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

std::shared_ptr<const Bytes> packed_version()
{
    return std::make_shared<const Bytes>(wire::encode(std::string(HONE_VERSION)));
}

}  // namespace hone::detail
