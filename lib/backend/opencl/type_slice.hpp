#pragma once

#include <string>

#include "plan/plan.hpp"

namespace hone::detail {

/// What a program's types depend on.
struct TypeSlice {
    std::string source;  ///< its directives and declarations of types, which build quickly
    std::string key;     ///< equal for programs that differ only in code and macros that no type depends on
};

/// It is read without a preprocessor, so unusual macros can mislead it.
[[nodiscard]] TypeSlice type_slice_of(const Program& program);

}  // namespace hone::detail
