#pragma once

#include "backend/backend.hpp"

// What the back ends for C and C++ share. No driver tells them a function's parameters, so the compiler is
// made to check them, in lines that follow the user's source.

namespace hone::detail {

/// The lines that an error in the campaign's `name` or `args` would be found in, and those around them.
inline constexpr std::string_view args_lines = "\n#line 1 \"<args>\"\n", own_lines = "\n#line 1 \"<hone>\"\n";

/// The source, after a #define for each macro. Unlike -D, these reach no header that the compiler reads
/// first.
[[nodiscard]] std::string source_with_defines(const Program& program);

/// Blanks inside double quotes divide nothing, and the quotes go.
[[nodiscard]] std::vector<std::string> split_options(std::string_view options);

/// The templates that `check_parameters` needs.
[[nodiscard]] std::string_view parameter_templates();

/// C++11 that compiles only if the function takes `passed`. Signedness and the width of an integer value are
/// free, and bytes may stand for anything. The type of parameter P is then
/// `hone_nth<P, hone_parameters_NUMBER>::type`.
[[nodiscard]] std::string check_parameters(std::size_t number, const std::string& function,
                                           std::span<const EntryPoint::Passed> passed);

/// A failed build. If the first error is in `args_lines`, it has a module that refuses every launch.
[[nodiscard]] BuildResult failed_build(const std::string& log);

/// The place of the launch's among `entry_points`. Throws BadSignature.
[[nodiscard]] std::size_t find_entry_point(const std::vector<EntryPoint>& entry_points, const Plan& plan,
                                           const Launch& launch);

/// A value's bytes, an integer's extended to 64 bits so that a parameter of any width can read them.
[[nodiscard]] Bytes widened(const Argument& argument, std::span<const std::byte> value);

}  // namespace hone::detail
