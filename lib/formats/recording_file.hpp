#pragma once

#include <filesystem>
#include <vector>

#include "problem/recording.hpp"

namespace hone::detail {

/// Every problem in a Kernel Tuner cache, a T4 file, a CLBlast tuner's output or one of our own databases.
/// The format, and gzip, are told by content. Throws InputError with the path and the cause.
[[nodiscard]] std::vector<Recording> read_recordings(const std::filesystem::path& path);

/// The last of them, which in a database is the one run most recently. A notice says if there are others.
[[nodiscard]] Recording read_recording(const std::filesystem::path& path);

}  // namespace hone::detail
