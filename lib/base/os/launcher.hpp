#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace hone::detail {

/// What mpirun or srun told this process.
struct JobPlace {
    int rank = 0;
    int size = 1;
    bool may_be_larger = false;  ///< some launchers tell only the rank
};

/// Nothing unless a launcher started this process, and it may be one of several. It only reads the
/// environment.
[[nodiscard]] std::optional<JobPlace> place_in_job();

/// Whether a process that inherited this variable could take itself for a rank.
[[nodiscard]] bool is_launcher_variable(std::string_view name);

/// The numbers of the cores that this process may run on, in order.
[[nodiscard]] std::vector<int> allowed_cores();

}  // namespace hone::detail
