#include "capture/kernels.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "capture/programs.hpp"

namespace hone::capture {
namespace {

using detail::ArgumentRecord;

struct KernelState {
    const detail::ProgramRecord* program = nullptr;
    std::string name;
    std::vector<ArgumentRecord> arguments;  ///< one of no size is shared virtual memory, or was never set
    bool reaches_shared_memory = false;     ///< through pointers that are not its arguments
    cl_device_id device = nullptr;          ///< of its last launch, and
    Tally* tally = nullptr;
};

struct Kernels {
    std::mutex mutex;
    /// A handle that the driver gives out again replaces its entry, so nothing needs to be removed.
    std::unordered_map<cl_kernel, KernelState> states;
};
Kernels& kernels = *new Kernels;

template <class Change>
void change_state(cl_kernel kernel, const Change& change)
{
    quietly([&] {
        const std::scoped_lock lock(kernels.mutex);
        if (const auto found = kernels.states.find(kernel); found != kernels.states.end())
            change(found->second);
    });
}

void add_kernel(cl_kernel kernel, cl_program program, std::string name)
{
    KernelState state{.program = &record_of(program), .name = std::move(name)};
    state.arguments.resize(ask<cl_uint>(&Table::clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
    const std::scoped_lock lock(kernels.mutex);
    kernels.states[kernel] = std::move(state);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* code)
{
    cl_kernel kernel = real(program).clCreateKernel(program, name, code);
    if (kernel != nullptr)
        quietly([&] { add_kernel(kernel, program, name); });
    return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* made, cl_uint* count)
{
    cl_uint own_count = 0;
    cl_uint* const counted = count != nullptr ? count : &own_count;
    const cl_int code = real(program).clCreateKernelsInProgram(program, room, made, counted);
    for (cl_uint i = 0; code == CL_SUCCESS && made != nullptr && i < std::min(room, *counted); ++i)
        quietly([&] {
            add_kernel(made[i], program, ask_text(&Table::clGetKernelInfo, made[i], CL_KERNEL_FUNCTION_NAME));
        });
    return code;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* code)
{
    cl_kernel kernel = real(original).clCloneKernel(original, code);
    if (kernel != nullptr)
        change_state(original, [&](const KernelState& state) { kernels.states[kernel] = state; });
    return kernel;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value)
{
    const cl_int code = real(kernel).clSetKernelArg(kernel, index, size, value);
    if (code == CL_SUCCESS)
        change_state(kernel, [&](KernelState& state) {
            ArgumentRecord& argument = state.arguments.at(index);
            argument.size_bytes = size;
            argument.value.assign(value != nullptr ? std::string_view(static_cast<const char*>(value), size)
                                                   : "");
        });
    return code;
}

cl_int set_shared_argument(cl_kernel kernel, cl_uint index, const void* pointer)
{
    const cl_int code = real(kernel).clSetKernelArgSVMPointer(kernel, index, pointer);
    if (code == CL_SUCCESS)
        change_state(kernel, [&](KernelState& state) {
            state.arguments.at(index) = {.size_bytes = pointer == nullptr ? sizeof pointer : 0};
        });
    return code;
}

cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, std::size_t size, const void* value)
{
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        change_state(kernel, [](KernelState& state) { state.reaches_shared_memory = true; });
    return real(kernel).clSetKernelExecInfo(kernel, name, size, value);
}

}  // namespace

void watch_kernels(Hooks& hooks)
{
    hooks.replace(&Table::clCreateKernel, create_kernel);
    hooks.replace(&Table::clCreateKernelsInProgram, create_kernels);
    hooks.replace(&Table::clCloneKernel, clone_kernel);
    hooks.replace(&Table::clSetKernelArg, set_argument);
    hooks.replace(&Table::clSetKernelArgSVMPointer, set_shared_argument);
    hooks.replace(&Table::clSetKernelExecInfo, set_execution_info);
}

Tally* tally_of(cl_kernel kernel, cl_device_id device)
{
    std::unique_lock lock(kernels.mutex);
    const auto found = kernels.states.find(kernel);
    if (found == kernels.states.end() || device == nullptr)
        return nullptr;
    KernelState& state = found->second;
    if (state.device != device) {
        lock.unlock();
        Tally& tally = Tally::of(*state.program, state.name, device);
        lock.lock();
        state.device = device;
        state.tally = &tally;
    }
    return state.tally;
}

std::vector<ArgumentRecord> arguments_of(cl_kernel kernel)
{
    const std::scoped_lock lock(kernels.mutex);
    const KernelState& state = kernels.states.at(kernel);
    if (state.reaches_shared_memory ||
        std::ranges::count(state.arguments, 0, &ArgumentRecord::size_bytes) > 0)
        throw Refusal("it takes shared virtual memory, which a campaign cannot hold");
    return state.arguments;
}

}  // namespace hone::capture
