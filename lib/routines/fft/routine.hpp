#pragma once

#include "plan/routine.hpp"

namespace hone::detail {

[[nodiscard]] RoutineKind fft_kind();

}  // namespace hone::detail
