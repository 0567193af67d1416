#pragma once

#include "evaluate/mpi/coordinator.hpp"
#include "evaluate/mpi/division.hpp"

namespace hone::detail {

/// An evaluator over the ranks that have a share. Each job goes to one of them, and to another only if that
/// one drops out. Notices come with the next report.
[[nodiscard]] std::unique_ptr<Evaluator>
make_rank_evaluator(Coordinator& coordinator, const std::vector<RankProfile>& profiles, Division division);

}  // namespace hone::detail
