#include "plan/likeness.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "plan/vendor.hpp"

namespace hone::detail {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>;

/// PoCL renamed its CPU drivers in version 4, and NVIDIA put its own name in front with driver 465.
constexpr std::array<Renaming, 3> renamed_prefixes{
    {{"pthread-", "cpu-"}, {"basic-", "cpu-minimal-"}, {"nvidia ", ""}}};

/// Mesa knows a chip by a working name until it is on sale.
constexpr std::array<Renaming, 10> renamed_chips{{{"sienna_cichlid", "navi21"},
                                                  {"navy_flounder", "navi22"},
                                                  {"dimgrey_cavefish", "navi23"},
                                                  {"beige_goby", "navi24"},
                                                  {"yellow_carp", "rembrandt"},
                                                  {"gfx1100", "navi31"},
                                                  {"gfx1101", "navi32"},
                                                  {"gfx1102", "navi33"},
                                                  {"gfx1103_r1", "phoenix"},
                                                  {"gfx1103_r2", "phoenix2"}}};

/// ROCm appends the modes that it compiles for, as in "gfx90a:sramecc+:xnack-".
std::string_view target_modes(std::string_view name)
{
    return name.starts_with("gfx") ? name.substr(std::min(name.find_first_of(":+"), name.size())) : "";
}

/// Mesa ends a name with a list such as "(radeonsi, navi31, llvm 19.1.7, drm 3.61, 6.12.48)". Of that, only
/// the chip is hardware.
std::string without_software(std::string name)
{
    const std::size_t version = std::min(name.find("llvm "), name.find("drm "));
    const std::size_t open = name.rfind('(', version);
    if (version == std::string::npos || open == std::string::npos || !name.ends_with(')'))
        return name;
    std::vector<std::string> kept{std::string(trim(name.substr(0, open)))};
    for (const std::string& entry : split(name.substr(open + 1, name.size() - open - 2), ',')) {
        const std::string_view item = trim(entry);
        const auto renamed = std::ranges::find(renamed_chips, item, &Renaming::first);
        if (!contains(item, ".") && !item.starts_with("llvm") && item != "radeonsi" && item != "aco")
            kept.emplace_back(renamed != renamed_chips.end() ? renamed->second : item);
    }
    return join(kept, " ");
}

/// Some of Intel's drivers append the PCI id. It stays where it is all that tells the chip.
std::string without_pci_id(const std::string& name)
{
    const std::string rest = name.substr(0, name.rfind(" [0x"));
    return rest == "intel(r) graphics" ? name : rest;
}

}  // namespace

std::string stable_name(std::string_view reported)
{
    reported.remove_suffix(target_modes(reported).size());
    std::string name = without_pci_id(without_software(to_lower(reported)));
    for (const auto& [before, after] : renamed_prefixes)
        if (name.starts_with(before))
            name.replace(0, before.size(), after);
    return name;
}

Likeness likeness(const Device& left, const Device& right)
{
    if (left.backend != right.backend)
        return Likeness::none;
    if (model_of(left) == model_of(right)) {
        // Mesa's two drivers give one device the same name and version.
        const bool is_same_driver = left.driver == right.driver && left.platform == right.platform &&
                                    target_modes(left.name) == target_modes(right.name);
        return is_same_driver ? Likeness::interchangeable : Likeness::same_model;
    }
    if (left.type != right.type)
        return Likeness::none;
    const bool is_same_chip =
        stable_name(left.name) == stable_name(right.name) ||
        (left.compute_capability > 0 && left.compute_capability == right.compute_capability);
    return is_same_chip ? Likeness::same_architecture : Likeness::same_type;
}

Value model_of(const Device& device)
{
    const Vendor vendor = vendor_of(device);
    return Value::List{stable_name(device.name),
                       vendor == Vendor::other ? Value(device.vendor) : Value(static_cast<int>(vendor)),
                       device.type, device.compute_units, device.backend};
}

bool answers_to(const Device& device, std::string_view word)
{
    // ROCm calls a Radeon "gfx1100", and itself "Advanced Micro Devices, Inc.".
    const std::string brand = gpu_vendor_of(device) == Vendor::amd ? "\nAMD Radeon" : "";
    return contains(to_lower(device.name + "\n" + device.vendor + brand), to_lower(word));
}

}  // namespace hone::detail
