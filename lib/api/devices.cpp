#include "api/devices.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include <fmt/format.h>

#include "backend/backend.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "evaluate/pool/worker_link.hpp"
#include "hone/tune.hpp"
#include "plan/likeness.hpp"
#include "plan/vendor.hpp"

namespace hone {
namespace {

/// A card of its own beats a GPU that shares the host's memory, whatever each calls a compute unit. PoCL
/// offers NVIDIA's cards too, but only their own driver gives a compute capability, and tensor cores.
const Device& strongest(const std::vector<Device>& devices)
{
    return *std::ranges::max_element(devices, {}, [](const Device& device) {
        const bool is_gpu = device.type == "gpu";
        return std::tuple(is_gpu, is_gpu && !device.shares_host_memory,
                          is_gpu ? detail::group_units(device) * device.clock_mhz : 0,
                          device.compute_capability);
    });
}

/// Those that the selector could mean, the likeliest first.
std::vector<Device> candidates(const std::vector<Device>& devices, const std::string& selector)
{
    const std::string wanted = detail::to_lower(selector);
    const auto mentions = [&](const std::string& text) {
        return detail::contains(detail::to_lower(text), wanted);
    };
    std::vector<Device> found;
    const auto find = [&](const auto& is_meant) {
        std::ranges::copy_if(devices, std::back_inserter(found), is_meant);
    };
    // A short number is an index and nothing else: "3" must not find an "RTX 3090".
    const bool is_index = wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos;
    if (is_index || wanted == "gpu" || wanted == "cpu" || wanted == "accelerator") {
        find([&](const Device& device) {
            return (is_index ? std::to_string(device.index) : device.type) == wanted;
        });
        return found;
    }
    find([&](const Device& device) { return device.backend == wanted; });
    if (!found.empty())
        return found;
    // A whole name must be able to choose "RTX 3090" beside "RTX 3090 Ti".
    find([&](const Device& device) {
        return detail::stable_name(device.name) == detail::stable_name(selector);
    });
    if (found.empty()) {
        // A GPU's name need not hold its vendor's, while that of the processor beside it does.
        find([&](const Device& device) { return mentions(device.name); });
        find([&](const Device& device) { return detail::answers_to(device, wanted); });
    }
    if (found.empty())
        find([&](const Device& device) { return mentions(device.platform + " " + device.version); });
    return found;
}

Device select_one(const std::vector<Device>& devices, const std::string& selector)
{
    if (const std::vector<Device> found = candidates(devices, selector); !found.empty())
        return strongest(found);
    std::string known;
    for (const Device& device : devices)
        known += fmt::format("\n  {}: {} ({})", device.index, device.name, device.type);
    const std::string& backend = devices[0].backend;
    if (detail::backend_kinds().contains(selector))
        known += fmt::format("\nThe kernels' language decides the back end, and theirs is {}", backend);
    throw InputError(fmt::format("no device matches '{}'; there are:{}{}", selector, known,
                                 detail::explain_missing_devices(backend)));
}

}  // namespace

std::vector<Device> list_devices()
{
    return detail::discover_devices();
}

std::vector<Device> list_devices(const std::string& backend)
{
    if (backend != "all") {
        std::ignore = detail::backend_kind(backend);
        return detail::discover_devices({}, backend);
    }
    std::vector<Device> devices;
    for (const auto& [name, kind] : detail::backend_kinds())
        std::ranges::move(detail::discover_devices({}, name), std::back_inserter(devices));
    return devices;
}

std::vector<Device> detail::choose_devices(const std::string& backend, const std::vector<Device>& listed,
                                           const std::string& selector)
{
    if (!listed.empty() || backend != "cuda")
        return select_devices(listed, selector);
    const std::string faults = explain_missing_devices(backend);
    throw MachineError("there is no CUDA device" +
                       (faults.empty() ? "; it needs NVIDIA's driver, libcuda.so.1" : faults));
}

Device detail::choose_device(const std::string& backend, const std::string& selector)
{
    return choose_devices(backend, list_devices(backend), selector).front();
}

std::vector<Device> select_devices(const std::vector<Device>& devices, const std::string& selector)
{
    if (devices.empty()) {
        const std::string faults = detail::explain_missing_devices();
        throw MachineError("there is no OpenCL device" +
                           (faults.empty() ? "; install your GPU's OpenCL driver, or PoCL to use the CPU "
                                             "(pocl-opencl-icd on Debian and Ubuntu)"
                                           : faults));
    }
    // An index or a name in the variable would mean nothing to another back end.
    const std::string chosen = selector.empty() && devices[0].backend == "opencl"
                                   ? detail::environment_variable("HONE_DEVICE").value_or("")
                                   : selector;
    if (chosen.empty())
        return {strongest(devices)};
    if (chosen == "all")
        return devices;
    // Mesa's names have commas.
    const bool is_one_name = detail::contains(chosen, ",") && !candidates(devices, chosen).empty();
    std::vector<Device> selected;
    for (const std::string& part : is_one_name ? std::vector{chosen} : detail::split(chosen, ',')) {
        const Device device = select_one(devices, std::string(detail::trim(part)));
        if (std::ranges::find(selected, device.index, &Device::index) == selected.end())
            selected.push_back(device);
    }
    return selected;
}

}  // namespace hone
