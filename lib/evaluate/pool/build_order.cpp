#include "evaluate/pool/build_order.hpp"

#include <algorithm>
#include <set>

#include "backend/driver.hpp"
#include "base/stopwatch.hpp"

namespace hone::detail {
namespace {

/// Only a compiler that hangs is judged here; the measuring worker would hang just as long.
Outcome finish_compiling(WorkerLink& worker, const BuildOrder& order, std::optional<std::size_t> part)
{
    const Reply reply = worker.call(request::Precompile{order.plan, order.program, part},
                                    {order.limits->current(order.settings).compile_seconds});
    const bool has_hung = reply.outcome.status == Status::timeout && reply.blame == Blame::configuration;
    return has_hung ? reply.outcome : Outcome{};
}

}  // namespace

std::vector<std::string> BuildOrder::kernels() const
{
    std::set<std::string> names;
    for (const Launch& launch : plan.launches)
        if (launch.program == program)
            names.insert(launch.kernel);
    return {names.begin(), names.end()};
}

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
    if (reply.is_ok() && driver_traits(device).compiles_at_launch)
        reply.outcome = finish_compiling(supervisor.worker(), order, std::nullopt);
    reply.outcome.spent.compile_ms = building.elapsed_ms();
    if (reply.is_ok()) {
        order.limits->saw_build(building.elapsed_ms());
        supervisor.retire_if_bloated();
    }
    return reply;
}

MergedReplies compile_merged(Supervisor& supervisor, std::span<const BuildOrder> orders, const Device& device,
                             double limit_seconds)
{
    const Stopwatch building;
    Limits limits = orders[0].limits->current(orders[0].settings);
    limits.compile_seconds = std::min(limits.compile_seconds, limit_seconds);
    request::CompileMerged request{.kernels = orders[0].kernels()};
    for (const BuildOrder& order : orders)
        request.programs.push_back(order.plan.programs[order.program]);
    const Reply built = supervisor.worker().call(request, limits);
    if (!built.compiled.part)
        return {.is_hopeless = built.is_ok() || built.outcome.status == Status::timeout};

    MergedReplies merged;
    for (std::size_t index = 0; index < orders.size(); ++index) {
        Reply reply{.compiled = {.part = MergedPart{built.compiled.part->whole, index}}};
        if (driver_traits(device).compiles_at_launch) {
            // The part before may have taken the worker with it. The driver's cache still has the program.
            if (!supervisor.has_worker() && !supervisor.worker().call(request, limits).is_ok())
                break;
            reply.outcome = finish_compiling(supervisor.worker(), orders[index], index);
        }
        merged.replies.push_back(std::move(reply));
    }
    for (Reply& reply : merged.replies)
        reply.outcome.spent.compile_ms = building.elapsed_ms() / static_cast<double>(merged.replies.size());
    supervisor.retire_if_bloated();
    return merged;
}

}  // namespace hone::detail
