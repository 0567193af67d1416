#pragma once

#include <variant>
#include <vector>

#include "routines/fft/config.hpp"

namespace hone::detail {

/// A launch of kernels/fft/fft_pass.cl. It reads [...][length][in_inner] and writes [...][length][out_inner].
struct FftPass {
    Shape lengths;             ///< of the axes that make up a line, the slowest first
    std::uint64_t padded = 1;  ///< the length, or more if Bluestein's method transforms the line
    std::uint64_t in_inner = 1, out_inner = 1;
    std::uint64_t lines = 1;                         ///< in the whole array
    bool loads_apart = false, stores_apart = false;  ///< a stage that only moves data must do so

    [[nodiscard]] std::uint64_t length() const { return element_count(lengths); }
    /// For a factor of a long axis, the product of the factors that later passes take.
    [[nodiscard]] std::uint64_t rest() const { return in_inner / out_inner; }
};

/// A launch of kernels/fft/fft_weigh.cl, for Bluestein's method on an axis that no tile can hold.
struct FftWeighing {
    enum class Kind : std::uint8_t { pad, convolve, cut };

    Kind kind = Kind::pad;
    FftAxis axis;
    std::uint64_t padded = 1;
    std::uint64_t lines = 1;

    [[nodiscard]] std::uint64_t in_length() const { return kind == Kind::pad ? axis.length : padded; }
    [[nodiscard]] std::uint64_t out_length() const { return kind == Kind::cut ? axis.length : padded; }
};

using FftStep = std::variant<FftPass, FftWeighing>;

/// In the order of the values of FORM in kernels/fft/fft_view.cl.
enum class FftForm : std::uint8_t { complex, single, pair, halved, tangled };

/// Steps that transform some axes of a complex array. In a real phase that array exists only between the
/// steps: the first makes it from what it reads, and the last writes another form.
struct FftPhase {
    Shape shape;
    std::vector<FftStep> steps;
    FftForm reads = FftForm::complex, writes = FftForm::complex;
    std::size_t real_axis = 0;
    Shape fused_axes{};  ///< those that share a line with the real axis, the fastest first

    [[nodiscard]] bool is_real() const { return reads != FftForm::complex; }
};

/// The length that a line's transforms have: for Bluestein's method, the cheapest that holds the convolution.
[[nodiscard]] std::uint64_t padded_length(std::uint64_t length);

/// One for a complex problem. A real one has a real phase, and another if axes remain. Throws as `fft_steps`.
[[nodiscard]] std::vector<FftPhase> fft_phases(const FftProblem& problem, const FftConfig& config);

/// Of a complex problem. As few trips through memory as the tuning allows.
/// Throws InputError if padding passes 2^31 elements.
[[nodiscard]] std::vector<FftStep> fft_steps(const FftProblem& problem, const FftConfig& config);

/// The fewest neighbouring lines that a tile should hold, if they are `inner` elements wide in all.
[[nodiscard]] std::uint64_t min_fft_lines(const FftConfig& config, std::uint64_t inner);

}  // namespace hone::detail
