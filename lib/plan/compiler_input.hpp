#pragma once

#include <string>

#include "plan/plan.hpp"

namespace hone::detail {

/// What a driver is given to build a program.
struct CompilerInput {
    std::string options;
    std::string prologue;  ///< goes before the source, and defines the macros that no option can carry
};

[[nodiscard]] CompilerInput compiler_input(const Program& program);

}  // namespace hone::detail
