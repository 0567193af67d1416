#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "routines/gemm/problem.hpp"

namespace hone::detail {

/// A product in the terms of BLAS: C is column-major, and so are A and B unless they are marked 't'.
struct BlasKernel {
    std::string name;  ///< "sgemm_nt"
    GemmPrecision precision = GemmPrecision::f32;
    bool is_a_row_major = false;
    bool is_b_row_major = false;
};

struct BlasProblem {
    BlasKernel kernel;
    std::uint64_t m = 1, n = 1, k = 1, batch = 1;
    double alpha = 1, beta = 0;

    [[nodiscard]] std::uint64_t leading_a() const
    {
        return std::max<std::uint64_t>(kernel.is_a_row_major ? k : m, 1);
    }
    [[nodiscard]] std::uint64_t leading_b() const
    {
        return std::max<std::uint64_t>(kernel.is_b_row_major ? n : k, 1);
    }

    /// The same memory as a row-major product, which is that of the transposes: its A is this B.
    [[nodiscard]] GemmProblem row_major() const;
};

/// The inverse of `row_major`. Throws InputError on a factor that is not real.
[[nodiscard]] BlasProblem column_major(const GemmProblem& problem);

/// The kernels whose names hold one of a comma list of parts. Throws InputError on a part that none holds.
[[nodiscard]] std::vector<BlasKernel> match_kernels(const std::optional<std::string>& parts);

/// Reads "start[:end[:step]]" or a comma list of those. Throws InputError, naming `flag`.
[[nodiscard]] std::vector<std::uint64_t> parse_sizes(const std::string& text, std::string_view flag,
                                                     std::uint64_t least);

/// All of the text, as a finite number.
[[nodiscard]] std::optional<double> parse_real(std::string_view text);

struct SweepSizes {
    std::vector<std::uint64_t> m, n, k, batch;
};

/// Every combination, with the batch changing fastest. Throws InputError if there are too many.
[[nodiscard]] std::vector<BlasProblem> sweep_problems(const std::vector<BlasKernel>& kernels,
                                                      const SweepSizes& sizes, double alpha, double beta);

}  // namespace hone::detail
