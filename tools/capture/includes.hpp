#pragma once

#include "capture/record.hpp"

namespace hone::capture {

/// Where the headers that a program passes to clCompileProgram are said to be.
inline constexpr const char* passed_headers_folder = "/headers";

/// Adds the files that the sources can include, whichever branches the compiler takes, and their folders.
/// They are read now, since a program may remove them once it is built.
void add_included_files(detail::ProgramRecord& program);

}  // namespace hone::capture
