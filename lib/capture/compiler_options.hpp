#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

struct CompilerOption {
    std::string flag;     ///< "-D" or "-I", or else the whole option
    std::string operand;  ///< of those two. A folder has lost its quotes
};

/// Splits a program's build options at the blanks that are outside double quotes.
[[nodiscard]] std::vector<CompilerOption> parse_options(std::string_view options);

}  // namespace hone::detail
