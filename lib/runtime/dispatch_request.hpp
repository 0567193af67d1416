#pragma once

#include <memory>

#include "plan/routine.hpp"

namespace hone::detail {

/// A kernel that is to run at one size on one device.
struct DispatchRequest {
    std::string name;
    Variables variables;
    Device device;
    std::shared_ptr<const Dispatchable> kernel;
    Configuration forced{};    ///< values in place of those that would be chosen
    Configuration required{};  ///< likewise, but because the caller's memory allows no others
};

}  // namespace hone::detail
