#include "plan/problem.hpp"

#include "base/hash.hpp"

namespace hone::detail {

std::string digest_of_parts(const Named<std::string>& parts)
{
    std::string text;
    for (const auto& [part, value] : parts)
        text.append(part).append("=").append(value).append("\n");
    return digest(text);
}

}  // namespace hone::detail
