#pragma once

#include <functional>
#include <span>
#include <string>

#include "backend/opencl/cl.hpp"
#include "hone/error.hpp"
#include "routines/fft/problem.hpp"

namespace hone::detail {

/// An unscaled transform in single precision, from x to y. Its batch is the first axis or the last.
struct FftJob {
    FftProblem problem;
    const DeviceContext& device;
    cl::CommandQueue queue;
    cl::Buffer x, y;
    std::span<const std::byte> input;  ///< what x holds

    [[nodiscard]] bool has_inner_batch() const { return problem.axes.front() == 0; }
    [[nodiscard]] std::uint64_t batch() const { return problem.elements() / problem.transform_size(); }
    [[nodiscard]] std::uint64_t output_bytes() const
    {
        return element_count(problem.y_shape()) * problem.y_type().size_bytes();
    }
    /// `shape` without the batch.
    [[nodiscard]] Shape sides_of(const Shape& shape) const;

    void write_input() const;
};

/// One library's plan for a job.
struct FftRunner {
    std::function<void()> start;
    std::function<void()> finish;
    std::function<void(std::span<std::byte>)> read;
};

/// Each throws Error if its library is missing, or does not take the job, which must outlive the runner.
using FftPeers = Named<FftRunner (*)(const FftJob&)>;

/// cuFFT for "gpu", and clFFT and VkFFT for "cpu".
[[nodiscard]] FftPeers fft_peers_on(const std::string& device_type);

/// A runner whose `start` enqueues on the job's queue, and leaves its result in y.
[[nodiscard]] FftRunner queue_runner(const FftJob& job, std::function<void()> start);

/// Runs it once, on a y that holds nothing of an earlier run.
void run_once(const FftRunner& runner, const FftJob& job, std::span<std::byte> result);

/// The median of five samples for each. They take turns.
[[nodiscard]] Named<double> times_ms(const Named<FftRunner>& runners, int runs_in_sample);

}  // namespace hone::detail
