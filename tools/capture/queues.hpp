#pragma once

#include "capture/dispatch.hpp"

namespace hone::capture {

/// Turns profiling on in every queue, and hides that from a program that did not ask for it.
void watch_queues(Hooks& hooks);

/// The program is given `marker` as the event of `launch`, whose type and times the marker now tells.
void stand_in(cl_event marker, cl_event launch);

}  // namespace hone::capture
