#include "routines/registry.hpp"

namespace hone::detail {

const Named<RoutineKind>& routine_kinds()
{
    static const Named<RoutineKind> all = [] {
        Named<RoutineKind> kinds;
#define HONE_ADD_ROUTINE(NAME)                                                                               \
    for (const RoutineKind& kind : NAME##_kinds())                                                           \
        kinds.set(kind.name, kind);
        HONE_FOR_EACH_ROUTINE(HONE_ADD_ROUTINE)
#undef HONE_ADD_ROUTINE
        return kinds;
    }();
    return all;
}

}  // namespace hone::detail
