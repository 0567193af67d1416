#include "evaluate/pool/build_order.hpp"

#include <algorithm>

#include "backend/driver.hpp"
#include "base/stopwatch.hpp"

namespace hone::detail {

bool wants_resources(const MeasureSettings& settings)
{
    return std::ranges::find(settings.observers, "resources") != settings.observers.end();
}

Reply compile(Supervisor& supervisor, const BuildOrder& order, const Device& device)
{
    const Stopwatch building;
    const Limits limits = order.limits->current(order.settings);
    Reply reply = supervisor.settle([&](WorkerLink& worker) {
        return worker.call(
            request::Compile{order.plan.programs[order.program], wants_resources(order.settings)}, limits);
    });
    if (reply.outcome.status == Status::crashed)
        reply.outcome.status = Status::compile_error;
    if (reply.is_ok() && driver_traits(device).compiles_at_launch) {
        // Only a compiler that hangs is judged here; the measuring worker would hang just as long.
        const Reply precompiled = supervisor.worker().call(request::Precompile{order.plan, order.program},
                                                           {limits.compile_seconds});
        if (precompiled.outcome.status == Status::timeout && precompiled.blame == Blame::configuration)
            reply.outcome = precompiled.outcome;
    }
    reply.outcome.spent.compile_ms = building.elapsed_ms();
    if (reply.is_ok()) {
        order.limits->saw_build(building.elapsed_ms());
        supervisor.retire_if_bloated();
    }
    return reply;
}

}  // namespace hone::detail
