#include "backend/opencl/module.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "backend/opencl/build.hpp"
#include "backend/opencl/merged_program.hpp"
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

void check_work_group(const DeviceContext& device, const Launch& launch, const cl::Kernel& kernel,
                      const std::array<std::size_t, 3>& required)
{
    check_group_limits(device.info, launch);
    const std::uint64_t items = element_count(launch.local);

    auto given = launch.local;
    given.resize(3, 1);
    if (required[0] != 0 && !launch.local.empty() && !std::ranges::equal(required, given))
        throw OverLimits(fmt::format("'{}' requires a work-group of {}, but is launched with {}",
                                     launch.kernel, spell_size(required), spell_size(given)));

    const std::size_t most = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.device);
    if (most > 0 && items > most && driver_traits(device.info).has_firm_group_limit)
        throw GroupTooLarge(most, fmt::format("a work-group of {} items passes the limit of {} that the "
                                              "driver sets for '{}'",
                                              items, most, launch.kernel));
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

class OpenClKernel : public Kernel {
public:
    OpenClKernel(DeviceContext device, cl::Kernel kernel)
        : device_(std::move(device)), kernel_(std::move(kernel))
    {
    }

    [[nodiscard]] cl_kernel native() const { return kernel_(); }

    bool set(std::size_t position, const Argument& argument, std::span<const std::byte> value) override
    {
        const auto index = static_cast<cl_uint>(position);
        cl_int code = CL_SUCCESS;
        if (argument.kind == ArgumentKind::local)
            code = kernel_.setArg(index, std::max<std::size_t>(argument.size_bytes(), 1), nullptr);
        else if (argument.kind == ArgumentKind::null)
            set_memory(position, nullptr);
        else if (argument.kind == ArgumentKind::sampler)
            code = kernel_.setArg(index, sampler_for(argument.sampler));
        else if (code = kernel_.setArg(index, value.size(), value.data()); code == CL_INVALID_ARG_SIZE)
            return false;
        if (code != CL_SUCCESS)
            throw ClError(code, fmt::format("passing '{}'", argument.name));
        return true;
    }

    void set_memory(std::size_t position, void* handle) override
    {
        check(clSetKernelArg(native(), static_cast<cl_uint>(position), sizeof(cl_mem),
                             static_cast<const void*>(&handle)),
              "passing a buffer");
    }

    void fit(const Plan& plan, Launch& launch) const override
    {
        // OpenCL 1.2 does not let the driver choose for a kernel that requires a size.
        const auto required = kernel_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device_.device);
        if (launch.local.empty() && required[0] != 0)
            launch.local.assign(required.begin(),
                                required.begin() + std::min<std::size_t>(launch.global.size(), 3));
        check_work_group(device_, launch, kernel_, required);
        check_local_memory(device_, plan, launch, kernel_);
    }

    [[nodiscard]] Metrics resources() const override
    {
        return {{"local_bytes",
                 static_cast<double>(kernel_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device_.device))},
                {"private_bytes",
                 static_cast<double>(kernel_.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device_.device))}};
    }

    [[nodiscard]] auto samplers() const { return std::views::values(samplers_); }

private:
    /// None is ever replaced, since PoCL does not hold the samplers of a launch that waits.
    const cl::Sampler& sampler_for(const Sampler& settings)
    {
        cl::Sampler& sampler =
            samplers_[{settings.normalized_coordinates, settings.linear_filter, settings.addressing}];
        if (sampler() == nullptr)
            sampler = make_sampler(device_.context, settings);
        return sampler;
    }

    DeviceContext device_;
    cl::Kernel kernel_;
    std::map<std::tuple<bool, bool, Addressing>, cl::Sampler> samplers_;
};

class OpenClModule : public Module {
public:
    OpenClModule(DeviceContext device, cl::Program program, Signatures signatures)
        : device_(std::move(device)), program_(std::move(program)), signatures_(std::move(signatures))
    {
    }

    [[nodiscard]] std::unique_ptr<Kernel> kernel(const Plan& plan, const Launch& launch) const override
    {
        return std::make_unique<OpenClKernel>(
            device_, find_kernel(device_, program_, signatures_, plan, launch, prefix_));
    }
    [[nodiscard]] Bytes binary() const override
    {
        return export_binary(program_, signatures_, device_.device);
    }

    [[nodiscard]] std::shared_ptr<const Module> part(std::size_t index) const override
    {
        // A kernel whose name a macro makes has no prefix.
        for (const std::string& name : split(trim(program_.getInfo<CL_PROGRAM_KERNEL_NAMES>()), ';'))
            if (!name.starts_with(part_mark))
                return nullptr;
        const auto module = std::make_shared<OpenClModule>(*this);
        module->prefix_ = part_prefix(index);
        return module;
    }

private:
    DeviceContext device_;
    cl::Program program_;
    Signatures signatures_;
    std::string prefix_;
};

}  // namespace

std::shared_ptr<const Module> module_of(const DeviceContext& device, cl::Program program,
                                        Signatures signatures)
{
    return std::make_shared<OpenClModule>(device, std::move(program), std::move(signatures));
}

void keep_samplers_for(const cl::CommandQueue& queue, const Kernel& kernel)
{
    using Samplers = std::vector<cl::Sampler>;
    const auto own = static_cast<const OpenClKernel&>(kernel).samplers();
    auto kept = std::make_unique<Samplers>(own.begin(), own.end());
    const auto release = [](cl_event, cl_int, void* samplers) { delete static_cast<Samplers*>(samplers); };
    cl::Event end;
    if (!kept->empty() && queue.enqueueMarkerWithWaitList(nullptr, &end) == CL_SUCCESS) {
        end.setCallback(CL_COMPLETE, release, kept.release());
        queue.flush();
    }
}

cl_int enqueue_launch(cl_command_queue queue, const Kernel& kernel, const Launch& launch,
                      std::span<const cl_event> after, cl_event* event)
{
    return clEnqueueNDRangeKernel(
        queue, static_cast<const OpenClKernel&>(kernel).native(), static_cast<cl_uint>(launch.global.size()),
        launch.offset.empty() ? nullptr : launch.offset.data(), launch.global.data(),
        launch.local.empty() ? nullptr : launch.local.data(), static_cast<cl_uint>(after.size()),
        after.empty() ? nullptr : after.data(), event);
}

}  // namespace hone::detail
