#pragma once

#include "capture/dispatch.hpp"
#include "capture/record.hpp"

namespace hone::capture {

void watch_programs(Hooks& hooks);

/// What a program was last built from. Equal builds have one record, which lasts as long as the process.
[[nodiscard]] const detail::ProgramRecord& record_of(cl_program program);

}  // namespace hone::capture
