#pragma once

#include "plan/routine.hpp"
#include "routines/routine_list.hpp"

namespace hone::detail {

// For each folder that lib/routines/meson.build lists: what it defines, and its embedded files by their
// names.
#define HONE_DECLARE_ROUTINE(NAME)                                                                           \
    [[nodiscard]] std::vector<RoutineKind> NAME##_kinds();                                                   \
    const Named<std::string_view>& NAME##_files();
HONE_FOR_EACH_ROUTINE(HONE_DECLARE_ROUTINE)
#undef HONE_DECLARE_ROUTINE

[[nodiscard]] const Named<RoutineKind>& routine_kinds();

}  // namespace hone::detail
