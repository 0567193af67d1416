#include "plan/compiler_input.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Drivers disagree on quoting, and PoCL takes no string literal in -D at all. A -D also reaches the driver's
/// own headers, which a name such as `x` or `step` would break. PoCL obeys `-cl-fast-relaxed-math` even
/// inside a value.
bool fits_option(const std::string& name, std::string_view value)
{
    return std::islower(static_cast<unsigned char>(name[0])) == 0 && !value.empty() &&
           !contains(value, "-cl-") && std::ranges::all_of(value, [](unsigned char letter) {
               return std::isalnum(letter) != 0 ||
                      contains("_.+-", std::string(1, static_cast<char>(letter)));
           });
}

}  // namespace

CompilerInput compiler_input(const Program& program)
{
    CompilerInput input;
    for (const auto& [name, value] : program.defines) {
        if (fits_option(name, value))
            input.options += fmt::format("-D{}={} ", name, value);
        else
            input.prologue += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
    }
    input.options = std::string(trim(input.options + program.options));
    if (!input.prologue.empty())
        input.prologue += "#line 1\n";
    return input;
}

}  // namespace hone::detail
