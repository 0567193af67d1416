#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/rounding.hpp"
#include "base/text.hpp"

namespace hone::detail {

std::string define_text(const Value& value)
{
    if (value.is_bool())
        return value.as_bool() ? "1" : "0";
    if (value.is_float() && !std::isfinite(value.as_float()))
        return std::isnan(value.as_float()) ? "NAN" : value.as_float() > 0 ? "INFINITY" : "(-INFINITY)";
    if (!value.is_list())
        return value.to_string();
    std::vector<std::string> items;
    for (const Value& item : value.as_list())
        items.push_back(define_text(item));
    return join(items, ",");
}

std::string EntryPoint::key() const
{
    std::string text = name;
    for (const Passed& passed : arguments)
        text +=
            fmt::format(", {} {} {}", static_cast<int>(passed.kind), passed.type.name(), passed.struct_bytes);
    return text;
}

EntryPoint entry_point_of(const Plan& plan, const Launch& launch)
{
    EntryPoint entry{launch.kernel};
    for (const std::size_t index : launch.arguments) {
        const Argument& argument = plan.arguments[index];
        const std::size_t bytes =
            argument.kind == ArgumentKind::value ? argument.value.size() : argument.element_bytes();
        entry.arguments.push_back(
            {argument.name, argument.kind, argument.type, argument.is_struct ? bytes : 0});
    }
    return entry;
}

std::string Program::key() const
{
    std::string text = digest(*source) + options + compiler;
    for (const EntryPoint& entry : entry_points)
        text.append(1, '\0').append(entry.key()).append(entry.returns_time ? " timed" : "");
    for (const auto& [name, value] : defines)
        text.append(1, '\0').append(name).append("=").append(value);
    return digest(text);
}

std::size_t Plan::add_argument(Argument argument)
{
    arguments.push_back(std::move(argument));
    return arguments.size() - 1;
}

std::size_t Plan::add_program(Program program)
{
    const auto same = std::ranges::find_if(programs, [&](const Program& other) {
        return (other.source == program.source || *other.source == *program.source) &&
               other.options == program.options && other.defines == program.defines &&
               other.compiler == program.compiler;
    });
    if (same == programs.end()) {
        programs.push_back(std::move(program));
        return programs.size() - 1;
    }
    for (EntryPoint& entry : program.entry_points)
        if (std::ranges::count(same->entry_points, entry.key(), &EntryPoint::key) == 0)
            same->entry_points.push_back(std::move(entry));
    return same - programs.begin();
}

void count_work_items(Shape& items, const Shape& local, bool counts_groups, const Location& items_origin,
                      const Location& local_origin)
{
    if (!local.empty() && local.size() != items.size())
        fail_at(local_origin, fmt::format("local must have as many dimensions as {}: {}, not {}",
                                          counts_groups ? "groups" : "global", items.size(), local.size()));
    for (std::size_t axis = 0; counts_groups && axis < items.size(); ++axis)
        if (__builtin_mul_overflow(items[axis], local[axis], &items[axis]))
            fail_at(items_origin, "this launch has more than 2^64 work-items");
}

void round_to_groups(Launch& launch, const Location& origin)
{
    if (launch.global.empty() || launch.global.size() > 3)
        fail_at(origin, "a launch has 1, 2 or 3 dimensions; 'virtual: true' allows more");
    if (!launch.offset.empty() && launch.offset.size() != launch.global.size())
        fail_at(origin,
                fmt::format("this launch has {} dimension{}, and its offset has {}", launch.global.size(),
                            launch.global.size() == 1 ? "" : "s", launch.offset.size()));
    std::uint64_t total = 1;
    for (std::size_t axis = 0; axis < launch.local.size(); ++axis) {
        launch.global[axis] = round_up(launch.global[axis], launch.local[axis]);
        if (__builtin_mul_overflow(total, launch.global[axis], &total))
            fail_at(origin, "this launch has more than 2^64 work-items");
    }
}

}  // namespace hone::detail
