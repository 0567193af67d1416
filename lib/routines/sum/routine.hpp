#pragma once

#include "plan/routine.hpp"

namespace hone::detail {

[[nodiscard]] RoutineKind sum_kind();
[[nodiscard]] RoutineKind dot_kind();

}  // namespace hone::detail
