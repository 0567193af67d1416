#include "hone/virtual_size.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "plan/folding.hpp"

namespace hone::detail {
namespace {

FoldLimits limits_of_handle(cl_device_id device, const LaunchLimits& overrides)
{
    if (device == nullptr)
        throw InputError("the device is null");
    return fold_limits(describe_device(cl::Device(device, true)), overrides);
}

template <class T>
T work_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name)
{
    T value{};
    check(clGetKernelWorkGroupInfo(kernel, device, name, sizeof value, &value, nullptr),
          "examining a kernel");
    return value;
}

}  // namespace
}  // namespace hone::detail

namespace hone {

FoldedSize fold_size(cl_device_id device, const std::vector<std::uint64_t>& global,
                     const FoldOptions& options)
{
    using namespace detail;
    const FoldLimits limits = limits_of_handle(device, options.limits);
    const Folding folding =
        fold(global, options.local.empty() ? choose_local(global, limits) : options.local, limits);
    return {virtual_functions(folding), folding.real_global(), folding.real_local, folding.local};
}

std::vector<std::uint64_t> choose_local_size(cl_kernel kernel, cl_device_id device,
                                             const std::vector<std::uint64_t>& global,
                                             const LaunchLimits& limits)
{
    using namespace detail;
    if (kernel == nullptr)
        throw InputError("the kernel is null");
    FoldLimits fitted = limits_of_handle(device, limits);
    check_logical_size(global);

    const auto required =
        work_group_info<std::array<std::size_t, 3>>(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if (required[0] != 0) {
        Shape local(required.begin(), required.end());
        local.resize(global.size(), 1);
        Shape launched = fold(global, local, fitted).real_local;
        launched.resize(required.size(), 1);
        if (!std::ranges::equal(launched, required))
            throw InputError(
                fmt::format("the kernel requires a work-group of {}, which does not suit a size of {} here",
                            spell_size(required), spell_size(global)));
        return local;
    }

    const auto reported = [&](cl_kernel_work_group_info name) {
        return std::max<std::uint64_t>(work_group_info<std::size_t>(kernel, device, name), 1);
    };
    fitted.max_local_items = std::min(fitted.max_local_items, reported(CL_KERNEL_WORK_GROUP_SIZE));
    fitted.lanes = reported(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    return choose_local(global, fitted);
}

}  // namespace hone
