#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "routines/fft/config.hpp"
#include "routines/fft/layout.hpp"

namespace hone::detail {

/// The first arguments of every plan. The factors are all that the scaling changes, and the direction of a
/// complex transform. The offsets, which count real numbers, are there only if a layout has one.
enum FftArgument : std::uint8_t {
    fft_x,
    fft_y,
    fft_load_factor,
    fft_store_factor,
    fft_x_offset,
    fft_y_offset
};

/// The value of `fft_load_factor` or `fft_store_factor`.
[[nodiscard]] Bytes fft_factor(const FftProblem& problem, FftArgument which);

/// Makes the plans of one problem on one device. x and y may be one buffer. Safe across threads.
class FftPlanner {
public:
    /// With `layouts`, the plans are for an application's call, which waits for their builds. Their kernels
    /// then share a program.
    FftPlanner(FftProblem problem, Device device, std::optional<FftLayouts> layouts = {})
        : problem_(std::move(problem)), device_(std::move(device)), is_for_call_(layouts.has_value()),
          layouts_(layouts ? std::move(*layouts) : FftLayouts::dense(problem_))
    {
    }

    [[nodiscard]] const FftProblem& problem() const { return problem_; }
    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] bool is_for_call() const { return is_for_call_; }
    [[nodiscard]] const FftLayouts& layouts() const { return layouts_; }

    /// A strided array's argument is its span.
    [[nodiscard]] Plan plan(const FftConfig& config) const;

    /// Bluestein's chirp, with zeros up to `padded`, and then its spectrum. They are kept: those of a long
    /// axis take seconds.
    [[nodiscard]] const std::array<Bytes, 2>& chirp_tables(std::uint64_t length, std::uint64_t padded) const;

private:
    FftProblem problem_;
    Device device_;
    bool is_for_call_;
    FftLayouts layouts_;
    mutable std::mutex mutex_;
    mutable std::map<std::uint64_t, std::array<Bytes, 2>> chirps_;
    mutable std::optional<std::pair<FftConfig, Plan>> last_plan_;  ///< of a call, whose check asks again
};

}  // namespace hone::detail
