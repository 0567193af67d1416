#pragma once

#include "plan/routine.hpp"

namespace hone::detail {

[[nodiscard]] RoutineKind expdist_kind();

}  // namespace hone::detail
