#pragma once

#include <vector>

#include "routines/fft/steps.hpp"

namespace hone::detail {

/// What one step in a digit of a tile's index adds to each coordinate. Mirrors kernels/fft/fft_stage.cl.
struct FftDigit {
    std::uint64_t base = 1;
    std::uint64_t slot = 0, line = 0, place = 0, turn = 0;
};

/// What a stage does, in the words of kernels/fft/fft_stage.cl.
struct FftActions {
    bool loads = false, stores = false, is_first = false, is_last = false;
    bool convolves = false, merges = false;
};

struct FftStage {
    FftActions actions;
    FftDigit legs;               ///< the digit that its butterflies run along; its base is the radix
    std::vector<FftDigit> walk;  ///< the other digits, in the order of the work-items
    std::uint64_t turns = 1;     ///< different sets of twiddles

    [[nodiscard]] std::uint64_t butterflies() const;
};

/// How a work-group runs a pass.
struct FftTile {
    std::uint64_t lines = 1, lanes = 1, items = 1;
    std::uint64_t slots = 1;  ///< vectors of local memory
    std::vector<FftStage> stages;
};

[[nodiscard]] FftTile fft_tile(const FftPass& pass, const FftConfig& config, std::uint64_t element_bytes,
                               const Device& device);

}  // namespace hone::detail
