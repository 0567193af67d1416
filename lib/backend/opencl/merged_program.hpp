#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "plan/plan.hpp"

namespace hone::detail {

/// What every `part_prefix` starts with.
inline constexpr std::string_view part_mark = "hone_part";

/// What stands before each name that one part of a merged program declares at file scope.
[[nodiscard]] std::string part_prefix(std::size_t index);

/// The source once for each program, with its own macros and its own names. The programs differ only in their
/// defines. Kernels other than `kernels` are left out where that is safe. Nothing if one part could change
/// the meaning of the next.
///
/// The names are found without a preprocessor. One that is missed is then defined twice, and the build fails.
[[nodiscard]] std::optional<Program> merge_programs(std::span<const Program> programs,
                                                    std::span<const std::string> kernels);

}  // namespace hone::detail
