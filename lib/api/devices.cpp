#include <algorithm>

#include <fmt/format.h>

#include "base/os/system.hpp"
#include "base/text.hpp"
#include "evaluate/pool/worker_link.hpp"
#include "hone/tune.hpp"

namespace hone {
namespace {

/// A card of its own beats a GPU that shares the host's memory, whatever each calls a compute unit.
const Device& strongest(const std::vector<Device>& devices)
{
    return *std::ranges::max_element(devices, {}, [](const Device& device) {
        const bool is_gpu = device.type == "gpu";
        return std::tuple(is_gpu, is_gpu && !device.shares_host_memory,
                          is_gpu ? device.compute_units * device.clock_mhz : 0);
    });
}

Device select_one(const std::vector<Device>& devices, const std::string& selector)
{
    const std::string wanted = detail::to_lower(selector);
    const auto mentions = [&](const std::string& text) {
        return detail::contains(detail::to_lower(text), wanted);
    };
    // A short number is an index and nothing else: "3" must not find an "RTX 3090".
    const bool is_index = wanted.size() <= 2 && wanted.find_first_not_of("0123456789") == std::string::npos;
    const bool is_type = wanted == "gpu" || wanted == "cpu" || wanted == "accelerator";
    for (const bool by_name : {true, false}) {
        std::vector<Device> found;
        std::ranges::copy_if(devices, std::back_inserter(found), [&](const Device& device) {
            if (is_index || is_type)
                return (is_index ? std::to_string(device.index) : device.type) == wanted;
            return by_name ? mentions(device.name)
                           : mentions(device.vendor + " " + device.platform + " " + device.version);
        });
        if (!found.empty())
            return strongest(found);
    }
    std::string known;
    for (const Device& device : devices)
        known += fmt::format("\n  {}: {} ({})", device.index, device.name, device.type);
    throw InputError(fmt::format("no device matches '{}'; there are:{}{}", selector, known,
                                 detail::explain_missing_devices()));
}

}  // namespace

std::vector<Device> list_devices()
{
    return detail::discover_devices();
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
    const std::string chosen =
        selector.empty() ? detail::environment_variable("HONE_DEVICE").value_or("") : selector;
    if (chosen.empty())
        return {strongest(devices)};
    if (chosen == "all")
        return devices;
    const bool is_one_name = std::ranges::any_of(
        devices, [&](const Device& device) { return detail::contains(device.name, chosen); });
    std::vector<Device> selected;
    for (const std::string& part : is_one_name ? std::vector{chosen} : detail::split(chosen, ',')) {
        const Device device = select_one(devices, std::string(detail::trim(part)));
        if (std::ranges::find(selected, device.index, &Device::index) == selected.end())
            selected.push_back(device);
    }
    return selected;
}

}  // namespace hone
