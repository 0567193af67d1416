#pragma once

#include <cstddef>

#include "results/formats/recording_file.hpp"
#include "results/store/store.hpp"

namespace hone::detail {

/// The latest result of each configuration. Those from before a parameter was added or removed are left out,
/// with a notice.
[[nodiscard]] Recording recording_of(const Store& store, const StoredProblem& problem);

struct Imported {
    ProblemId problem = 0;
    std::size_t added = 0;
    std::size_t already_stored = 0;
    std::vector<std::string> notices;  ///< those of the recording that still hold
};

/// Stores the results that are new or different, under a problem of the recording's kernel, size and device.
/// They are never taken for a campaign's own, since what they were measured with is not known.
/// It stores all or nothing.
Imported import_recording(Store& store, const RecordingStream& recording);

}  // namespace hone::detail
