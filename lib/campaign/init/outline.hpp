#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/c_text.hpp"
#include "campaign/source/signature.hpp"

namespace hone::detail {

/// A macro that a source leaves to whoever builds it.
struct OpenMacro {
    std::string name;
    std::string fallback;  ///< what the source defines it as under #ifndef, if anything
    bool is_type = false;
    bool is_in_code = false;               ///< not only in the conditions of #if
    bool is_tested = false;                ///< in those conditions
    std::set<std::int64_t> compared_with;  ///< there, by == or !=
};

/// What can be told about OpenCL C without compiling it. It is good enough for a first guess, and no more.
struct Outline {
    std::vector<KernelSignature> kernels;
    Mentions mentions;
    std::vector<OpenMacro> open_macros;  ///< in the order of their first use
    /// The tokens behind each typedef, and each macro that is not open and takes no arguments.
    std::map<std::string, std::vector<std::string>> aliases;
    /// By "struct tag" and by typedef.
    std::map<std::string, std::vector<DeclaredArgument>> structs;
};

[[nodiscard]] Outline outline_of(std::string_view source);

}  // namespace hone::detail
