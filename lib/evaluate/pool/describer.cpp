#include "evaluate/pool/describer.hpp"

namespace hone::detail {

ProgramDescription Describer::describe(const Program& program, const std::string& kernel)
{
    if (!worker_ || !worker_->is_usable()) {
        worker_.emplace(Command{}, pauser_, is_cancelled_);
        if (const Reply opened = worker_->call(request::Open{device_}, {}); !opened.is_ok()) {
            worker_.reset();
            throw MachineError("cannot open the device: " + opened.outcome.message);
        }
    }
    Reply reply = worker_->call(request::Describe{program, kernel}, {});
    return reply.is_ok() ? std::move(reply.description)
                         : ProgramDescription{.build_error = reply.outcome.message};
}

}  // namespace hone::detail
