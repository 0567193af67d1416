#pragma once

#include "capture/dispatch.hpp"

namespace hone::capture {

/// Counts every launch, times some, and records a few. What they leave is collected whenever the program
/// waits.
void watch_launches(Hooks& hooks);

}  // namespace hone::capture
