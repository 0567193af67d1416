#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "base/data_type.hpp"
#include "base/rounding.hpp"
#include "hone/device.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// Kernels hold a side in an int, and look a few tiles past its end.
inline constexpr std::uint64_t longest_gemm_side = (std::uint64_t{1} << 31) - (1 << 16);

enum class GemmPrecision : std::uint8_t { f16, f32, f64, int8, complex64, complex128 };

struct GemmTypes {
    std::string name;  ///< in a campaign
    DataType stored;   ///< of A and B
    DataType sum;      ///< of the sums, alpha and beta
    DataType result;   ///< of C and D
};

/// In the order of GemmPrecision.
[[nodiscard]] const std::vector<GemmTypes>& gemm_types();

/// Where a batch of row-major matrices lies in a buffer, in elements.
struct GemmOperand {
    std::uint64_t offset = 0;
    std::uint64_t pitch = 0;
    std::uint64_t stride = 0;    ///< 0 if one matrix serves the whole batch
    bool is_transposed = false;  ///< what is stored is the transpose; only A and B can be
    bool is_real = false;        ///< A or B is real, and the product complex
    bool is_misaligned = false;  ///< the buffer itself starts where no vector may

    bool operator==(const GemmOperand&) const = default;
};

/// Whether each row, of so many columns, starts at and holds whole vectors of so many elements.
[[nodiscard]] bool holds_whole_vectors(const GemmOperand& operand, std::uint64_t columns,
                                       std::uint64_t elements);

/// D = alpha A B + beta C, where A is m x k and B is k x n. A column-major product is that of the transposes.
struct GemmProblem {
    GemmPrecision precision = GemmPrecision::f32;
    std::uint64_t m = 1, n = 1, k = 1, batch = 1;
    GemmOperand a, b, c, d;
    std::complex<double> alpha = 1, beta = 0;

    [[nodiscard]] const GemmTypes& types() const { return gemm_types()[static_cast<std::size_t>(precision)]; }
    [[nodiscard]] DataType type_of(const GemmOperand& a_or_b) const;

    /// Places every operand at the start of its buffer, without gaps.
    void make_dense();

    /// Throws InputError on a side that kernels cannot count to, and on a factor that the type cannot hold.
    void check() const;

    /// Those of configs/gemm.yaml.
    [[nodiscard]] Variables variables() const;

    bool operator==(const GemmProblem&) const = default;
};

/// The dense problem of a campaign's variables. Throws InputError on a bad value.
[[nodiscard]] GemmProblem gemm_problem_of(const Variables& variables);

/// A or B, in the terms that treat both alike: the outer side is m or n.
struct GemmSide {
    GemmOperand operand;
    std::uint64_t outer = 0;
    std::uint64_t depth = 0;
    std::uint64_t count = 1;  ///< matrices that differ
    bool is_along_k = false;  ///< neighbours in memory differ in k

    [[nodiscard]] std::uint64_t rows() const { return is_along_k ? outer : depth; }
    [[nodiscard]] std::uint64_t columns() const { return is_along_k ? depth : outer; }
};

[[nodiscard]] GemmSide left_side(const GemmProblem& problem);
[[nodiscard]] GemmSide right_side(const GemmProblem& problem);

}  // namespace hone::detail
