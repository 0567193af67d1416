#include "problem/plan.hpp"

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

}  // namespace hone::detail
