#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/opencl/cl.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// What a typedef's or a struct's name stands for in one program.
struct NamedType {
    std::optional<DataType> type;  ///< nothing unless it is a scalar or a vector
    std::size_t size_bytes = 0;
};

/// Asks the compiler about each of `names`, with a build of its own. Empty if the compiler does not tell.
[[nodiscard]] Named<NamedType> ask_for_types(const DeviceContext& device, const Program& program,
                                             const std::vector<std::string>& names);

/// The same from the program's declarations alone, and remembered for all programs that share them. It is
/// quick, and right unless macros hide a declaration.
[[nodiscard]] Named<NamedType> likely_types(const DeviceContext& device, const Program& program,
                                            const std::vector<std::string>& names);

}  // namespace hone::detail
