#include <algorithm>

#include "evaluate/worker/wire_types.hpp"

namespace hone::detail::wire {

bool is_sound(Tag, const DataType& type)
{
    return (type.lanes >= 1 && type.lanes <= 4) || type.lanes == 8 || type.lanes == 16;
}

bool is_sound(Tag, const Array& array)
{
    try {
        return array.bytes.size() == element_count(array.shape) * array.type.size_bytes();
    } catch (const InputError&) {
        return false;
    }
}

bool is_sound(Tag, const Plan& plan)
{
    return std::ranges::all_of(plan.launches, [&](const Launch& launch) {
        return launch.program < plan.programs.size() &&
               (launch.local.empty() || launch.local.size() == launch.global.size()) &&
               std::ranges::all_of(
                   launch.arguments, [&](std::size_t index) { return index < plan.arguments.size(); });
    });
}

}  // namespace hone::detail::wire
