#include "plan/identity.hpp"

#include "base/hash.hpp"

namespace hone::detail {

std::string source_piece_name(std::string_view file)
{
    return std::string("source/").append(file);
}

bool is_source_piece(std::string_view part)
{
    return part.starts_with(source_piece_name(""));
}

bool agree_on(const Named<std::string>& left, const Named<std::string>& right, std::string_view part)
{
    if (is_source_piece(part))
        return true;
    const std::string rest = source_piece_name("");
    if (part == "source" && left.contains(rest) && right.contains(rest)) {
        for (const auto& [name, ours] : left)
            if (const std::string* theirs = right.find(name);
                is_source_piece(name) && theirs && *theirs != ours)
                return false;
        return true;
    }
    const std::string *ours = left.find(part), *theirs = right.find(part);
    return ours != nullptr && theirs != nullptr ? *ours == *theirs : ours == theirs;
}

bool is_same_kernel(const Named<std::string>& left, const Named<std::string>& right, bool compares_launch)
{
    const auto agree = [&](const char* part) { return agree_on(left, right, part); };
    return agree("source") &&
           (!compares_launch || (agree("options") && agree("arguments") && agree("geometry")));
}

Named<std::string> with_pieces_of(const Named<std::string>& stored, Named<std::string> present)
{
    for (const auto& [part, text] : stored)
        if (is_source_piece(part))
            present.set(part, text);
    return present;
}

std::string family_of(const Named<std::string>& parts)
{
    std::string text;
    for (const auto& [part, value] : parts)
        if (part != "measurement")
            text.append(part).append("=").append(value).append("\n");
    return digest(text);
}

}  // namespace hone::detail
