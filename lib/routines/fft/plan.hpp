#pragma once

#include <map>
#include <mutex>

#include "routines/fft/config.hpp"

namespace hone::detail {

/// The first arguments of every plan. The last two are all that differs between the directions.
enum FftArgument : std::uint8_t { fft_x, fft_y, fft_load_factor, fft_store_factor };

/// The value of `fft_load_factor` or `fft_store_factor`.
[[nodiscard]] Bytes fft_factor(const FftProblem& problem, FftArgument which);

/// Makes the plans of one problem on one device. x and y may be one buffer. Safe across threads.
class FftPlanner {
public:
    FftPlanner(FftProblem problem, Device device) : problem_(std::move(problem)), device_(std::move(device))
    {
    }

    [[nodiscard]] const FftProblem& problem() const { return problem_; }
    [[nodiscard]] const Device& device() const { return device_; }

    [[nodiscard]] Plan plan(const FftConfig& config) const;

    /// Bluestein's chirp, with zeros up to `padded`, and then its spectrum. They are kept: those of a long
    /// axis take seconds.
    [[nodiscard]] const std::array<Bytes, 2>& chirp_tables(std::uint64_t length, std::uint64_t padded) const;

private:
    FftProblem problem_;
    Device device_;
    mutable std::mutex mutex_;
    mutable std::map<std::uint64_t, std::array<Bytes, 2>> chirps_;
};

}  // namespace hone::detail
