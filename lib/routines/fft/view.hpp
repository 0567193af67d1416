#pragma once

#include "routines/fft/layout.hpp"
#include "routines/fft/steps.hpp"

namespace hone::detail {

/// An array as a phase sees it, through kernels/fft/fft_view.cl.
struct FftView {
    FftForm form = FftForm::complex;
    Shape shape;      ///< of the complex array that the phase transforms
    Strides strides;  ///< of that array's axes, in the elements that memory holds
    std::size_t real_axis = 0;
    std::int64_t real_stride = 0;  ///< from one element in memory to the next, along that axis
    Shape mirrored;                ///< the other axes of a line, the fastest first
    bool is_forced = false;        ///< the kernel takes a view although the array is dense

    /// `form` is what the phase reads or writes, or complex between its steps.
    [[nodiscard]] static FftView of(const FftPhase& phase, FftForm form, const FftLayout& layout);

    /// A forced view of a pass's dense array, whose places are `inner` elements apart.
    [[nodiscard]] static FftView forced(const FftPass& pass, std::uint64_t inner);

    /// Whether kernels can do without a view.
    [[nodiscard]] bool is_plain() const;

    /// The macros of that file that follow from the array, for lines of `length` places `inner` apart.
    [[nodiscard]] Named<Value> macros(std::uint64_t length, std::uint64_t inner) const;

    /// MIRROR_PLACE of kernels/fft/fft_untangle.cl.
    [[nodiscard]] std::string mirror_place() const;
};

/// A digit of a mixed number, and what one step of it adds to a sum.
struct FftTerm {
    std::uint64_t base = 1;
    std::int64_t weight = 0;
};

/// OpenCL C for the weighted digits of `variable`, in `type`. The terms start at the lowest digit.
[[nodiscard]] std::string digit_sum(std::string_view variable, std::string_view type,
                                    const std::vector<FftTerm>& terms);

}  // namespace hone::detail
