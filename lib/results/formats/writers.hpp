#pragma once

#include <string>

#include "plan/recording.hpp"

namespace hone::detail {

/// A cache that Kernel Tuner can replay and append to. Throws InputError if there are no results.
[[nodiscard]] std::string kernel_tuner_cache_text(const Recording& recording);

[[nodiscard]] std::string t4_text(const Recording& recording);

}  // namespace hone::detail
