#pragma once

#include "evaluate/worker/runner.hpp"

namespace hone::detail {

/// Makes a driver that compiles at launch do so now, in a compile worker, so that the measuring worker finds
/// the code in the disk cache. Only a real launch does that, so it starts a sliver of each grid on zeroed
/// memory. Nothing is judged by it: if the sliver crashes, the code is already cached.
///
/// Returns false if a sliver is still running, in which case the process must be replaced.
[[nodiscard]] bool precompile(const Runner& runner, Plan plan, std::size_t program,
                              const std::shared_ptr<const Module>& built);

}  // namespace hone::detail
