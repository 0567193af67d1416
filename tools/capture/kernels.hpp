#pragma once

#include <vector>

#include "capture/dispatch.hpp"
#include "capture/record.hpp"
#include "capture/tally.hpp"

namespace hone::capture {

void watch_kernels(Hooks& hooks);

/// Null for a kernel that was made in a way that is not watched.
[[nodiscard]] Tally* tally_of(cl_kernel kernel, cl_device_id device);

/// As the program last set them, with nothing said of memory or samplers yet. Throws Refusal.
[[nodiscard]] std::vector<detail::ArgumentRecord> arguments_of(cl_kernel kernel);

}  // namespace hone::capture
