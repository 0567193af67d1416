#pragma once

#include <cstdint>
#include <vector>

#include "plan/routine.hpp"
#include "routines/fft/problem.hpp"

namespace hone::detail {

/// In the order of the values of TWIDDLES in kernels/fft/fft_tile.cl.
enum class FftTwiddles : std::uint8_t { table, products, computed };

/// One configuration. These are wishes and bounds, from which `fft_steps` derives passes for any shape.
struct FftConfig {
    std::uint64_t lanes = 1;           ///< lines in a vector; with several, a group is one work-item
    std::uint64_t radix = 16;          ///< the longest butterfly, other than of a prime
    std::uint64_t tile = 2048;         ///< the elements that a group aims for
    std::uint64_t item_elements = 16;  ///< the least that a work-item aims for
    std::uint64_t local_kib = 32;      ///< the largest tile, which decides what is fused and what is split
    std::uint64_t columns = 16;        ///< the neighbouring lines that a group wants of a strided axis
    std::uint64_t min_run = 64;        ///< shorter runs of bytes in global memory go through the tile
    std::uint64_t padding = 1;
    std::uint64_t registers = 0;  ///< unless 0, the most for a work-item in Bluestein's method, on NVIDIA
    FftTwiddles twiddles = FftTwiddles::products;

    /// `values` are in the space.
    [[nodiscard]] static FftConfig of(const Configuration& values);
    [[nodiscard]] Configuration values() const;

    bool operator==(const FftConfig&) const = default;
};

/// In bytes. NVIDIA reports 48 KiB whatever the chip has; Hopper is known to run 200.
[[nodiscard]] std::uint64_t fft_local_limit(const Device& device);

/// In a group.
[[nodiscard]] std::uint64_t max_fft_items(const Device& device);

[[nodiscard]] std::vector<Parameter> fft_parameters(const FftProblem& problem, const Device& device);

/// A configuration of that space for a device that was never tuned.
[[nodiscard]] FftConfig default_fft_config(const FftProblem& problem, const Device& device);

}  // namespace hone::detail
