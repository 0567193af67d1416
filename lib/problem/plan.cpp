#include "problem/plan.hpp"

#include "base/hash.hpp"

namespace hone::detail {

std::string Program::key() const
{
    std::string text = digest(*source) + options;
    for (const auto& [name, value] : defines)
        text.append(1, '\0').append(name).append("=").append(value);
    return digest(text);
}

}  // namespace hone::detail
