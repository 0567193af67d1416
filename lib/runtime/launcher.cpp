#include "runtime/launcher.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backend/opencl/event_chain.hpp"
#include "backend/opencl/module.hpp"

namespace hone::detail {
namespace {

std::uint64_t next_launcher_number()
{
    static std::atomic<std::uint64_t> count = 0;
    return ++count;
}

std::vector<std::pair<std::size_t, cl::Buffer>> upload_tables(const Plan& plan, const DeviceContext& device)
{
    std::vector<std::pair<std::size_t, cl::Buffer>> tables;
    for (std::size_t index = 0; index < plan.arguments.size(); ++index)
        if (is_table(plan.arguments[index]))
            tables.emplace_back(index, buffer_of_value(device, plan.arguments[index]));
    return tables;
}

}  // namespace

KernelFamily::~KernelFamily()
{
    for (const cl::CommandQueue& queue : sampling_queues)
        for (const auto& kernel : kernels)
            keep_samplers_for(queue, *kernel);
}

Launcher::Launcher(Plan plan, std::shared_ptr<KernelFamily> family, std::shared_ptr<ScratchPool> pool)
    : number_(next_launcher_number()), family_(std::move(family)), pool_(std::move(pool)),
      tables_(upload_tables(plan, *family_->device)), executor_(make_executor(std::move(plan))),
      has_samplers_(std::ranges::count(executor_.plan().arguments, ArgumentKind::sampler, &Argument::kind) >
                    0),
      bound_in_(executor_.plan().arguments.size())
{
    const DeviceContext& device = *family_->device;
    for (std::size_t index = 0; index < bound_in_.size(); ++index) {
        const Argument& argument = executor_.plan().arguments[index];
        if (!argument.has_memory() || argument.role != Role::scratch || is_table(argument))
            continue;
        scratch_.push_back(index);
        // A refusal must come now, while another configuration can still be chosen.
        if (argument.kind == ArgumentKind::image || argument.size_bytes() > device.info.max_alloc_size)
            std::ignore = OpenClMemory(device, {}, argument, 0);
    }
}

Executor Launcher::make_executor(Plan plan) const
{
    const std::scoped_lock lock(family_->mutex);
    family_->user = 0;
    Executor executor(std::move(plan), family_->kernels);
    bind_tables(executor);
    family_->user = number_;
    return executor;
}

void Launcher::bind_tables(Executor& executor) const
{
    for (const auto& [index, table] : tables_)
        executor.bind_memory(index, table());
}

void Launcher::launch(cl_command_queue queue, std::span<const Binding> bindings,
                      std::span<const cl_event> after, cl_event* done)
{
    if (!scratch_.empty())
        return launch_with_scratch(queue, bindings, after, done);
    const std::scoped_lock lock(family_->mutex);
    bind(queue, bindings);
    EventChain chain(queue, after, done != nullptr || !plan().steps.empty());
    executor_.run(chain);
    if (done != nullptr)
        *done = std::exchange(chain.end()(), nullptr);
}

void Launcher::launch_with_scratch(cl_command_queue queue, std::span<const Binding> bindings,
                                   std::span<const cl_event> after, cl_event* done)
{
    // Out of order, launches of other plans must not wait for this one, so they have other memory.
    const bool needs_turns = is_out_of_order(queue);
    const std::shared_ptr<ScratchSet> set = pool_->set_for(queue, needs_turns ? number_ : 0);
    const std::scoped_lock turn(set->mutex);
    const std::scoped_lock lock(family_->mutex);
    bind(queue, bindings);
    const auto slot = [&](std::size_t number) -> const ScratchSet::Slot& {
        return set->fit(*family_->device, number, plan().arguments[scratch_[number]]);
    };
    for (std::size_t number = 0; number < scratch_.size(); ++number)
        executor_.bind_memory(scratch_[number], slot(number).memory->handle());

    std::vector<cl_event> waits;
    // An event that has failed would fail every later launch too.
    if (set->last_use() != nullptr &&
        set->last_use.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
        waits.assign(after.begin(), after.end());
        waits.push_back(set->last_use());
        after = waits;
    }
    EventChain chain(queue, after, done != nullptr || needs_turns || !plan().steps.empty());
    try {
        for (std::size_t number = 0; number < scratch_.size(); ++number)
            if (const Argument& argument = plan().arguments[scratch_[number]];
                !argument.value.empty() && argument.size_bytes() > 0)
                chain.fill_scratch(argument, *slot(number).memory, slot(number).content);
        executor_.run(chain);
    } catch (const Error&) {
        if (needs_turns)
            set->last_use = chain.end();
        throw;
    }
    cl::Event end = done != nullptr || needs_turns ? chain.end() : cl::Event();
    if (needs_turns)
        set->last_use = end;
    if (done != nullptr)
        *done = std::exchange(end(), nullptr);
}

void Launcher::bind(cl_command_queue queue, std::span<const Binding> bindings)
{
    if (family_->user != number_) {
        family_->user = 0;
        executor_.reclaim_kernels();
        bind_tables(executor_);
        family_->user = number_;
    }
    if (std::vector<cl::CommandQueue>& queues = family_->sampling_queues;
        has_samplers_ && std::ranges::count(queues, queue, &cl::CommandQueue::get) == 0)
        queues.emplace_back(queue, true);
    const std::vector<Argument>& arguments = plan().arguments;
    ++calls_;
    for (const Binding& binding : bindings) {
        const std::size_t index = binding.argument;
        bound_in_.at(index) = calls_;
        if (arguments[index].has_memory())
            executor_.bind_memory(index, binding.memory);
        else
            executor_.bind_value(index, binding.value);
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const Argument& argument = arguments[index];
        if (bound_in_[index] == calls_)
            continue;
        if (argument.has_memory() && argument.role != Role::scratch)
            throw InputError(fmt::format("no memory was passed for '{}'", argument.name));
        if (argument.kind == ArgumentKind::value && bound_in_[index] != 0) {
            executor_.bind_value(index, argument.value);
            bound_in_[index] = 0;
        }
    }
}

}  // namespace hone::detail
