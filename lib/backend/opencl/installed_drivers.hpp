#pragma once

#include <string>
#include <vector>

namespace hone::detail {

/// The OpenCL loader passes over a driver that it cannot use, and says nothing. This tries each again, and
/// gives a sentence for each that fails, with the file that names it.
[[nodiscard]] std::vector<std::string> find_unusable_drivers();

}  // namespace hone::detail
