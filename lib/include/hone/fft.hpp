#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "hone/bindings.hpp"
#include "hone/choice.hpp"
#include "hone/element_type.hpp"
#include "hone/error.hpp"
#include "hone/export.hpp"

namespace hone {

struct FftOptions {
    std::vector<std::uint64_t> shape{};  ///< row-major: the last side is the fastest
    std::vector<int> axes{};             ///< those to transform, from 0; by default all. The rest are batch
    ElementType type = ElementType::complex64;  ///< or complex128

    /// A database or a winners file. By default $HONE_DB, else hone.db. A missing one is no error.
    std::filesystem::path database{};
    Configuration config{};  ///< values in place of those that would be chosen
};

struct FftEvents {
    std::span<const cl_event> after{};  ///< the transform starts once these have finished
    cl_event* done = nullptr;           ///< unless null, receives an event for the caller to release
};

/// A plan for complex transforms of one shape, in either direction, on an application's queue. It owns its
/// kernels, tables and scratch memory. Safe across threads, and cheap to copy.
///
/// `x` and `y` are one buffer, or do not overlap. Kernels read `y` as well as write it. A transform throws
/// InputError, with nothing enqueued, if a buffer is too small or cannot be used.
class HONE_API Fft {
public:
    /// Chooses the configuration and builds it. Throws InputError on bad options.
    Fft(cl_command_queue queue, const FftOptions& options);
    Fft(const cl::CommandQueue& queue, const FftOptions& options) : Fft(queue(), options) {}

    [[nodiscard]] const Choice& choice() const;

    /// Enqueues y[k] = sum of x[j] exp(-2 pi i j k / n), along each axis.
    void forward(cl_mem x, cl_mem y, const FftEvents& events = {}) const;
    void forward(const cl::Buffer& x, const cl::Buffer& y, const FftEvents& events = {}) const
    {
        forward(x(), y(), events);
    }

    /// Enqueues y[k] = sum of x[j] exp(2 pi i j k / n) / n, along each axis.
    void inverse(cl_mem x, cl_mem y, const FftEvents& events = {}) const;
    void inverse(const cl::Buffer& x, const cl::Buffer& y, const FftEvents& events = {}) const
    {
        inverse(x(), y(), events);
    }

private:
    struct State;
    std::shared_ptr<const State> state_;
};

}  // namespace hone
