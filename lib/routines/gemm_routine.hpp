#pragma once

#include "routines/routine.hpp"

namespace hone::detail {

[[nodiscard]] RoutineKind gemm_kind();

}  // namespace hone::detail
