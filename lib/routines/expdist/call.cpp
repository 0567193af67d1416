#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backend/opencl/memory.hpp"
#include "hone/expdist.hpp"
#include "routines/expdist/inputs.hpp"
#include "routines/expdist/plan.hpp"
#include "routines/registry.hpp"
#include "runtime/call_cache.hpp"

namespace hone::detail {
namespace {

/// As many of a call's transforms as one plan takes. The queue keeps its buffers while it needs them.
struct ExpDistRound {
    std::shared_ptr<const Prepared> prepared;
    std::uint64_t first = 0, count = 0;
    cl::Buffer transforms{};  ///< null if B stays
    /// The kernels write at the start of a buffer, so costs that belong elsewhere are copied there from this.
    cl::Buffer costs{};
};

std::uint64_t expdist_cost_count(const ExpDistOptions& options)
{
    return std::max<std::uint64_t>(options.transforms.size(), 1);
}

ExpDistCall expdist_call_with(cl_command_queue queue, const PointCloud& a, const PointCloud& b,
                              const ExpDistOptions& options)
{
    ExpDistProblem problem = expdist_problem_with(options);
    if (!options.transforms.empty())
        problem.motion = options.rotates_scales_only ? ExpDistMotion::turns_scales : ExpDistMotion::moves;
    return read_expdist_call(queue, problem, a, b, options.transforms);
}

void check_expdist_result(cl_command_queue queue, const ExpDistCall& call, cl_mem result,
                          const ExpDistOptions& options)
{
    const std::uint64_t offset = options.result_offset;
    if (offset > std::uint64_t{1} << 56)
        throw InputError(fmt::format("no buffer holds the result at an offset of {}", offset));
    check_buffer(queue, "the result", result,
                 (offset + expdist_cost_count(options)) * size_bytes(call.problem.scalar), Access::write);
    for (const ExpDistInput& input : call.inputs)
        if (!input.copy && std::get<cl_mem>(input.values) == result && offset < element_count(input.shape))
            throw InputError(fmt::format("the result overlaps {}", input.title));
}

/// Its plan has the problem's transforms, or as many of them as fit.
std::shared_ptr<const Prepared> prepare_expdist_round(cl_command_queue queue, ExpDistProblem problem,
                                                      const ExpDistOptions& options)
{
    ByteKey key('e', problem.m, problem.n, problem.dim, problem.is_normalised, problem.scalar,
                problem.has_covariances, problem.capacity, problem.motion, problem.transforms,
                options.database.native(), options.config);
    CallCache& cache = CallCache::instance();
    return cache.get(queue, std::move(key), [&](LauncherCache& launchers) {
        const RoutineKind& kind = routine_kinds().at("expdist");
        const auto request_on = [&](const Device& device) {
            return request_for(kind, problem.variables(), device, options.config);
        };
        Prepared prepared = prepare_routine(cache.dispatcher(kind, options.database), request_on, launchers);
        // That is the campaign's plan, which has the same kernels but not this call's transforms.
        const ExpDistConfig config = ExpDistConfig::of(prepared.choice.config);
        problem.transforms = std::min(problem.transforms, max_expdist_transforms(problem, config));
        prepared.launcher = launchers.make(expdist_plan(
            problem, config, expdist_device_within(launchers.device().info, prepared.max_group_items)));
        return prepared;
    });
}

/// They have no buffers yet.
std::vector<ExpDistRound> prepare_expdist_rounds(cl_command_queue queue, ExpDistProblem problem,
                                                 const ExpDistOptions& options)
{
    std::vector<ExpDistRound> rounds;
    const std::uint64_t total = expdist_cost_count(options);
    problem.transforms = total;
    for (std::uint64_t first = 0; first < total; first += problem.transforms) {
        problem.transforms = std::min(problem.transforms, total - first);
        auto prepared = prepare_expdist_round(queue, problem, options);
        const std::vector<Argument>& arguments = prepared->launcher->plan().arguments;
        problem.transforms = std::ranges::find(arguments, Role::output, &Argument::role)->shape.front();
        rounds.push_back({std::move(prepared), first, problem.transforms});
    }
    return rounds;
}

/// Null if there are no bytes. Unlike a write in the queue, this is done with them when it returns.
cl::Buffer expdist_buffer_with(const DeviceContext& device, Bytes content, std::string_view name)
{
    if (content.empty())
        return {};
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, content.size(), content.data(),
                      &code);
    if (code != CL_SUCCESS)
        throw ClError(code, fmt::format("copying {} to the device", name));
    return buffer;
}

/// `bindings` hold the clouds.
void enqueue_expdist_round(cl_command_queue queue, const ExpDistRound& round, std::vector<Binding> bindings,
                           cl_mem result, std::size_t result_offset_bytes, std::span<const cl_event> after,
                           cl_event* done)
{
    if (round.transforms() != nullptr)
        bindings.push_back({bindings.size(), round.transforms()});
    const bool is_in_place = round.costs() == nullptr;
    bindings.push_back({bindings.size(), is_in_place ? result : round.costs()});
    Launcher& launcher = *round.prepared->launcher;
    cl::Event summed;
    launcher.launch(queue, bindings, after, is_in_place ? done : &summed());
    if (!is_in_place)
        check(clEnqueueCopyBuffer(queue, round.costs(), result, 0, result_offset_bytes,
                                  launcher.plan().arguments[bindings.back().argument].size_bytes(), 1,
                                  &summed(), done),
              "copying the costs to the result");
}

}  // namespace
}  // namespace hone::detail

namespace hone {

void expdist(cl_command_queue queue, const PointCloud& a, const PointCloud& b, cl_mem result,
             const ExpDistOptions& options)
{
    using namespace detail;
    ExpDistCall call = expdist_call_with(queue, a, b, options);
    check_expdist_result(queue, call, result, options);
    std::vector<ExpDistRound> rounds = prepare_expdist_rounds(queue, call.problem, options);

    // All memory is allocated first, so that a refusal leaves nothing in the queue.
    const DeviceContext& device = *rounds.front().prepared->launcher->family().device;
    const Scalar scalar = call.problem.scalar;
    std::vector<cl::Buffer> copies;
    std::vector<Binding> clouds;
    for (ExpDistInput& input : call.inputs) {
        if (input.copy)
            copies.push_back(expdist_buffer_with(device, std::move(input.copy->bytes), input.title));
        clouds.push_back({clouds.size(), input.copy ? copies.back()() : std::get<cl_mem>(input.values)});
    }
    for (ExpDistRound& round : rounds) {
        if (!options.transforms.empty())
            round.transforms = expdist_buffer_with(
                device, expdist_transform_bytes(options.transforms.subspan(round.first, round.count), scalar),
                "the transforms");
        if (options.result_offset + round.first > 0)
            round.costs = make_buffer(device, round.count * size_bytes(scalar), "cost");
    }

    cl::Event previous;
    for (const ExpDistRound& round : rounds) {
        cl::Event end;
        enqueue_expdist_round(queue, round, clouds, result,
                              (options.result_offset + round.first) * size_bytes(scalar),
                              round.first == 0 ? options.after : std::span<const cl_event>(&previous(), 1),
                              &round == &rounds.back() ? options.done : &end());
        previous = std::move(end);
    }
    if (const auto& tally = rounds.front().prepared->tally)
        tally->count_call();
}

Choice prepare_expdist(cl_command_queue queue, const PointCloud& a, const PointCloud& b,
                       const ExpDistOptions& options)
{
    using namespace detail;
    const ExpDistProblem problem = expdist_call_with(queue, a, b, options).problem;
    return prepare_expdist_rounds(queue, problem, options).front().prepared->choice;
}

}  // namespace hone
