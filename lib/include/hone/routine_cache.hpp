#pragma once

#include "hone/export.hpp"

namespace hone {

/// Drops the kernels, scratch memory and stored results that routines such as `gemm` keep between calls, and
/// with them their hold on contexts. Objects such as a `TunedKernel` own theirs, and go on working.
HONE_API void clear_routine_cache();

}  // namespace hone
