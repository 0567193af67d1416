#pragma once

#include <filesystem>

#include "plan/verify/compare.hpp"
#include "routines/gemm/profiler/providers.hpp"
#include "routines/gemm/profiler/rows.hpp"

namespace hone::detail {

/// What a result is judged by.
struct BlasReference {
    Array d;
    Acceptance acceptance;
};

/// Writes the operands, the result and, unless it is null, the reference and the mismatches, to a folder in
/// `root` that is named for the row. Returns that folder.
std::filesystem::path save_blas_workspace(const std::filesystem::path& root, const ProfileRow& row,
                                          const BlasOperands& operands, const Array& d,
                                          const BlasReference* reference);

}  // namespace hone::detail
