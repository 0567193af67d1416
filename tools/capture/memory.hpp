#pragma once

#include <string_view>

#include "capture/dispatch.hpp"

namespace hone::capture {

/// Keeps track of the buffers, images and samplers that the program holds.
void watch_memory(Hooks& hooks);

/// The object whose handle these bytes of an argument are, or null.
[[nodiscard]] cl_mem memory_in(std::string_view value);
[[nodiscard]] cl_sampler sampler_in(std::string_view value);

}  // namespace hone::capture
