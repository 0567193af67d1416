#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"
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

std::string Program::key() const
{
    std::string text = digest(*source) + options;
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
               other.options == program.options && other.defines == program.defines;
    });
    if (same != programs.end())
        return same - programs.begin();
    programs.push_back(std::move(program));
    return programs.size() - 1;
}

}  // namespace hone::detail
