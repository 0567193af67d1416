#pragma once

#include <string_view>

#include "hone/named.hpp"

namespace hone::detail {

/// The OpenCL C of kernels/ that is no routine's, embedded at build time, by file name.
[[nodiscard]] const Named<std::string_view>& kernel_files();

}  // namespace hone::detail
