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

/// In Device::driver, stands before each environment variable that changes what the compiler makes.
inline constexpr std::string_view before_compiler_setting = " with ";

/// Those variables with their values.
[[nodiscard]] inline std::string_view compiler_settings_of(std::string_view driver)
{
    const std::size_t at = driver.find(before_compiler_setting);
    return at == std::string_view::npos ? "" : driver.substr(at + before_compiler_setting.size());
}

}  // namespace hone::detail
