#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "plan/recording.hpp"

namespace hone::detail {

/// A recording that has been checked whole, and whose entries are unpacked one at a time, since a million of
/// them would take a gigabyte.
struct RecordingStream {
    using Visit = std::function<void(const RecordedResult&)>;

    Recording header;  ///< with no entries
    std::size_t size = 0;
    std::function<void(const Visit&)> for_each;
};

[[nodiscard]] RecordingStream stream_of(Recording recording);
[[nodiscard]] Recording collect(RecordingStream stream);

/// Every problem in a Kernel Tuner cache, a T4 file, KTT's or CLBlast's output, or one of our own databases.
/// The format, and gzip, are told by content. Any `objectives` take the place of the file's.
/// Throws InputError with the path and the cause.
[[nodiscard]] std::vector<RecordingStream> open_recordings(const std::filesystem::path& path,
                                                           const std::vector<Objective>& objectives = {});

/// The same, with the entries in memory.
[[nodiscard]] std::vector<Recording> read_recordings(const std::filesystem::path& path);

/// The last of them, which in a database is the one run most recently. A notice says if there are others.
[[nodiscard]] Recording read_recording(const std::filesystem::path& path,
                                       const std::vector<Objective>& objectives = {});

/// A cache that Kernel Tuner can replay and append to. Throws InputError if there are no results.
[[nodiscard]] std::string kernel_tuner_cache_text(const Recording& recording);

[[nodiscard]] std::string t4_text(const Recording& recording);

}  // namespace hone::detail
