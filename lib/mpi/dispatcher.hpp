#pragma once

#include "mpi/division.hpp"
#include "mpi/team.hpp"

namespace hone::detail {

/// An evaluator over the ranks that have a share. Each job goes to one of them, and to another only if that
/// one drops out. Notices come with the next report.
[[nodiscard]] std::unique_ptr<Evaluator> make_dispatcher(Team& team, const std::vector<RankProfile>& profiles,
                                                         Division division);

}  // namespace hone::detail
