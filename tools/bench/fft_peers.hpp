#pragma once

#include <functional>
#include <string>

#include "backend/opencl/cl.hpp"
#include "base/array.hpp"
#include "hone/error.hpp"

namespace hone::detail {

/// A batch of forward transforms in single precision, from x to y.
struct FftJob {
    Shape sides;
    std::uint64_t batch = 1;
    const DeviceContext& device;
    cl::CommandQueue queue;
    cl::Buffer x, y;
    Array input;  ///< what x holds
};

/// One library's plan for a job.
struct FftRunner {
    std::function<void()> start;
    std::function<void()> finish;
    std::function<void(Bytes&)> read;
};

/// A runner whose `start` enqueues on the job's queue, and leaves its result in y.
[[nodiscard]] FftRunner queue_runner(const FftJob& job, std::function<void()> start);

/// These throw Error if the library is missing, or does not take the shape. The job must outlive the runner.
[[nodiscard]] FftRunner cufft_runner(const FftJob& job);
[[nodiscard]] FftRunner clfft_runner(const FftJob& job);
[[nodiscard]] FftRunner vkfft_runner(const FftJob& job);

}  // namespace hone::detail
