#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hone/device.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// How much a result from one device says about another. Each grade includes those before it.
enum class Likeness : std::uint8_t {
    none,               ///< what suits a CPU is a worse guess for a GPU than the defaults are
    same_type,          ///< both are GPUs, say
    same_architecture,  ///< their registers and caches are alike
    same_model,         ///< a winner of one is the winner of the other
    interchangeable,    ///< the driver is the same too, so a build and a time from one hold for the other
};

[[nodiscard]] Likeness likeness(const Device& left, const Device& right);

/// A device's name without the parts that change with its driver. It is for comparing, and is never stored.
[[nodiscard]] std::string stable_name(std::string_view reported);

/// What devices of one model share, whatever their driver and index.
[[nodiscard]] Value model_of(const Device& device);

/// Whether `word`, in any case, is part of its name or its vendor's.
[[nodiscard]] bool answers_to(const Device& device, std::string_view word);

}  // namespace hone::detail
