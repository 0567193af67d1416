#pragma once

#include <span>
#include <string>

#include "base/c_text.hpp"

namespace hone::detail {

/// The source with a semicolon in place of the body of each kernel that is not among `kept`, since a driver
/// compiles every kernel, launched or not. Lines keep their numbers. A body stays if the source names its
/// kernel anywhere else, or if the preprocessor could make more of it than that body.
[[nodiscard]] std::string without_other_kernels(std::span<const CLine> lines,
                                                std::span<const std::string> kept);

}  // namespace hone::detail
