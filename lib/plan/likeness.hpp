#pragma once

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

/// What devices of one model share, whatever their driver and index. A database's keys are made from it.
[[nodiscard]] Value model_of(const Device& device);

}  // namespace hone::detail
