#pragma once

#include <complex>
#include <span>

#include "routines/fft/tile.hpp"

namespace hone::detail {

/// Complex numbers, as the device reads them.
struct ComplexTable {
    DataType type;
    Bytes bytes;

    [[nodiscard]] std::uint64_t size() const { return bytes.size() / type.size_bytes(); }
    void add(std::span<const std::byte> more);
    void add(std::complex<long double> value);
};

/// The program of a pass, but for the defines of kernels/fft/fft.cl that follow from the type. It adds its
/// twiddles to `table`, which holds Bluestein's chirp and its spectrum if the pass is padded.
[[nodiscard]] Program fft_pass_program(const FftPass& pass, const FftTile& tile, FftTwiddles twiddles,
                                       ComplexTable& table);

/// Likewise.
[[nodiscard]] Program fft_weighing_program(const FftWeighing& weighing, std::uint64_t items);

}  // namespace hone::detail
