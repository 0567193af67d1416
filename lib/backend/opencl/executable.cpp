#include "backend/opencl/executable.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backend/opencl/driver.hpp"
#include "backend/opencl/signature.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

static_assert(std::is_same_v<std::uint64_t, std::size_t>, "sizes are passed to OpenCL as they are");

cl::Sampler make_sampler(const cl::Context& context, const Sampler& sampler)
{
    // In the order of Addressing.
    constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                      CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                                      CL_ADDRESS_MIRRORED_REPEAT};
    cl_int code = CL_SUCCESS;
    cl::Sampler made(context, sampler.normalized_coordinates ? CL_TRUE : CL_FALSE,
                     modes.at(static_cast<std::size_t>(sampler.addressing)),
                     sampler.linear_filter ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &code);
    check(code, "creating a sampler");
    return made;
}

// CL_KERNEL_WORK_GROUP_SIZE is not consulted: NVIDIA reports 256 for kernels that run with 1024.
void check_work_group(const DeviceContext& device, const Launch& launch, const cl::Kernel& kernel)
{
    std::uint64_t items = 1;
    for (std::size_t axis = 0; axis < std::min<std::size_t>(launch.local.size(), 3); ++axis) {
        if (launch.local[axis] > device.info.max_work_item_sizes[axis])
            throw OverLimits(fmt::format("a work-group of {} passes the device's limit of {} in dimension {}",
                                         spell_size(launch.local), device.info.max_work_item_sizes[axis],
                                         axis));
        items *= launch.local[axis];
    }
    if (items > device.info.max_work_group_size)
        throw OverLimits(fmt::format("a work-group of {} items passes the device's limit of {}", items,
                                     device.info.max_work_group_size));

    const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device.device);
    auto given = launch.local;
    given.resize(3, 1);
    if (required[0] != 0 && !launch.local.empty() && !std::ranges::equal(required, given))
        throw OverLimits(fmt::format("'{}' requires a work-group of {}, but is launched with {}",
                                     launch.kernel, spell_size(required), spell_size(given)));
}

// PoCL aborts instead of returning an error, so this cannot wait for the launch.
void check_local_memory(const DeviceContext& device, const Plan& plan, const Launch& launch,
                        const cl::Kernel& kernel)
{
    std::uint64_t passed = 0;
    for (const std::size_t index : launch.arguments)
        if (plan.arguments[index].kind == ArgumentKind::local)
            passed += plan.arguments[index].size_bytes();
    const auto bytes =
        std::max<std::uint64_t>(passed, kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device.device));
    if (driver_traits(device.info).has_firm_local_limit && bytes > device.info.local_mem_size)
        throw OverLimits(fmt::format("'{}' needs {} of local memory, and the device has {}", launch.kernel,
                                     format_bytes(static_cast<double>(bytes)),
                                     format_bytes(static_cast<double>(device.info.local_mem_size))));
}

}  // namespace

Executable::Executable(const DeviceContext& device, Plan plan, std::span<const cl::Program> programs)
    : plan_(std::move(plan)), uses_(plan_.arguments.size())
{
    for (Launch& launch : plan_.launches) {
        kernels_.push_back(find_kernel(device, programs[launch.program], plan_, launch));
        for (cl_uint position = 0; position < launch.arguments.size(); ++position)
            uses_[launch.arguments[position]].push_back({kernels_.size() - 1, position});
        // OpenCL 1.2 does not let the driver choose for a kernel that requires a size.
        const auto required =
            kernels_.back().getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device.device);
        if (launch.local.empty() && required[0] != 0)
            launch.local.assign(required.begin(),
                                required.begin() + std::min<std::size_t>(launch.global.size(), 3));
    }
    for (std::size_t index = 0; index < plan_.arguments.size(); ++index) {
        const Argument& argument = plan_.arguments[index];
        if (argument.kind == ArgumentKind::value) {
            bind(index, argument.value);
        } else if (argument.kind == ArgumentKind::local) {
            set(index, std::max<std::size_t>(argument.size_bytes(), 1), nullptr);
        } else if (argument.kind == ArgumentKind::sampler) {
            samplers_.push_back(make_sampler(device.context, argument.sampler));
            set(index, sizeof(cl_sampler), static_cast<const void*>(&samplers_.back()()));
        }
    }
    for (std::size_t launch = 0; launch < kernels_.size(); ++launch) {
        check_work_group(device, plan_.launches[launch], kernels_[launch]);
        check_local_memory(device, plan_, plan_.launches[launch], kernels_[launch]);
    }
}

void Executable::bind(std::size_t argument, cl_mem memory)
{
    set(argument, sizeof(cl_mem), static_cast<const void*>(&memory));
}

void Executable::bind(std::size_t argument, std::span<const std::byte> value)
{
    set(argument, value.size(), value.data());
}

void Executable::set(std::size_t argument, std::size_t size, const void* value)
{
    for (const auto& [launch, position] : uses_[argument]) {
        const cl_int code = clSetKernelArg(kernels_[launch](), position, size, value);
        if (code == CL_SUCCESS)
            continue;
        const std::string& name = plan_.arguments[argument].name;
        if (code == CL_INVALID_ARG_SIZE && plan_.arguments[argument].kind == ArgumentKind::value) {
            const Launch& culprit = plan_.launches[launch];
            throw BadSignature(
                describe(culprit.origin, fmt::format("argument {} of '{}' is not {} bytes, as '{}' is",
                                                     position + 1, culprit.kernel, size, name)));
        }
        throw ClError(code, fmt::format("passing '{}'", name));
    }
}

cl_int Executable::enqueue(cl_command_queue queue, std::size_t launch, std::span<const cl_event> after,
                           cl_event* event) const
{
    const Launch& sizes = plan_.launches[launch];
    return clEnqueueNDRangeKernel(
        queue, kernels_[launch](), static_cast<cl_uint>(sizes.global.size()), nullptr, sizes.global.data(),
        sizes.local.empty() ? nullptr : sizes.local.data(), static_cast<cl_uint>(after.size()),
        after.empty() ? nullptr : after.data(), event);
}

std::string spell_size(std::span<const std::uint64_t> size)
{
    std::string text;
    for (const std::uint64_t side : size)
        text += (text.empty() ? "" : " x ") + std::to_string(side);
    return text;
}

}  // namespace hone::detail
