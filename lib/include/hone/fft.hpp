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
#include "hone/routine_cache.hpp"

namespace hone {

/// An array of any rank, in a buffer that it does not keep alive. Distances are in elements.
struct Tensor {
    cl_mem buffer = nullptr;
    std::vector<std::uint64_t> shape{};
    ElementType type = ElementType::complex64;
    /// From one element to the next along each axis. By default it is row-major, with no gap.
    std::vector<std::int64_t> strides{};
    std::uint64_t offset = 0;  ///< of the element whose indices are all 0
};

/// Which direction divides by n, the product of the transformed lengths. With `ortho` both divide by its
/// square root.
enum class FftNorm : std::uint8_t { backward, ortho, forward, none };

struct FftOptions {
    std::vector<std::uint64_t> shape{};  ///< for an Fft. Row-major: the last side is the fastest
    std::vector<int> axes{};             ///< those to transform, from 0; by default all. The rest are batch
    ElementType type = ElementType::complex64;  ///< for an Fft: this, or complex128

    /// A database or a winners file. By default $HONE_DB, else hone.db. A missing one is no error.
    std::filesystem::path database{};
    Configuration config{};  ///< values in place of those that would be chosen

    /// For an Fft: the signal is real and has `shape`. Its spectrum has n / 2 + 1 elements along the last of
    /// `axes`.
    bool real = false;
    FftNorm norm = FftNorm::backward;

    /// These are for `fft`. An Fft is told them at each call.
    bool inverse = false;
    std::span<const cl_event> after{};  ///< the transform starts once these have finished
    cl_event* done = nullptr;           ///< unless null, receives an event for the caller to release
};

/// Enqueues y[k] = sum of x[j] exp(-2 pi i j k / n) along each axis, or the inverse, with the plus sign. Safe
/// across threads. The first call at a size builds its kernels.
///
/// Both arrays are complex and have one shape. Or the signal, which is y for an inverse, is real: its
/// spectrum then has n / 2 + 1 elements along the last of the axes. The arrays do not overlap, or each line
/// of y takes the place of that of x. Kernels read `y` as well as write it. Throws InputError, with nothing
/// enqueued, if the arrays do not fit each other, their buffers or the device.
HONE_API void fft(cl_command_queue queue, const Tensor& x, const Tensor& y, const FftOptions& options = {});

inline void fft(const cl::CommandQueue& queue, const Tensor& x, const Tensor& y,
                const FftOptions& options = {})
{
    fft(queue(), x, y, options);
}

/// Builds what `fft` would run, enqueues nothing, and tells which configuration that is and why.
HONE_API Choice prepare_fft(cl_command_queue queue, const Tensor& x, const Tensor& y,
                            const FftOptions& options = {});

inline Choice prepare_fft(const cl::CommandQueue& queue, const Tensor& x, const Tensor& y,
                          const FftOptions& options = {})
{
    return prepare_fft(queue(), x, y, options);
}

struct FftEvents {
    std::span<const cl_event> after{};  ///< the transform starts once these have finished
    cl_event* done = nullptr;           ///< unless null, receives an event for the caller to release
};

/// `fft` as an object, for dense arrays of one shape, in either direction, on an application's queue. It owns
/// its kernels, tables and scratch memory. Safe across threads, and cheap to copy.
///
/// `x` and `y` do not overlap, or are one buffer of complex numbers. A transform throws InputError, with
/// nothing enqueued, if a buffer is too small or cannot be used.
class HONE_API Fft {
public:
    /// Chooses the configuration and builds it. The inverse of a real transform has kernels of its own, which
    /// its first call builds. Throws InputError on bad options.
    Fft(cl_command_queue queue, const FftOptions& options);
    Fft(const cl::CommandQueue& queue, const FftOptions& options) : Fft(queue(), options) {}

    [[nodiscard]] const Choice& choice() const;

    /// Enqueues y[k] = sum of x[j] exp(-2 pi i j k / n), along each axis.
    void forward(cl_mem x, cl_mem y, const FftEvents& events = {}) const;
    void forward(const cl::Buffer& x, const cl::Buffer& y, const FftEvents& events = {}) const
    {
        forward(x(), y(), events);
    }

    /// Enqueues y[k] = sum of x[j] exp(2 pi i j k / n), along each axis. By default it divides by n.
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
