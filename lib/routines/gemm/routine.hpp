#pragma once

#include "plan/routine.hpp"

namespace hone::detail {

[[nodiscard]] RoutineKind gemm_kind();

}  // namespace hone::detail
