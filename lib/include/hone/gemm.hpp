#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

#include "hone/bindings.hpp"
#include "hone/choice.hpp"
#include "hone/element_type.hpp"
#include "hone/error.hpp"
#include "hone/export.hpp"
#include "hone/routine_cache.hpp"

namespace hone {

enum class Order : std::uint8_t { row_major, column_major };

/// A matrix, or a batch of them, in a buffer that it does not keep alive. Distances are in elements.
struct Matrix {
    cl_mem buffer = nullptr;
    std::uint64_t rows = 0;
    std::uint64_t columns = 0;
    ElementType type = ElementType::float32;
    Order order = Order::row_major;
    /// From one row to the next, or one column if it is column-major. By default there is no gap.
    std::optional<std::uint64_t> leading_dimension{};
    std::uint64_t offset = 0;
    std::uint64_t batch = 1;  ///< an input with a batch of one is used for every product
    /// From one matrix to the next. By default the leading dimension times the rows, or the columns.
    std::optional<std::uint64_t> batch_stride{};

    /// The same memory, seen as the transpose.
    [[nodiscard]] Matrix transposed() const
    {
        Matrix other = *this;
        std::swap(other.rows, other.columns);
        other.order = order == Order::row_major ? Order::column_major : Order::row_major;
        return other;
    }
};

struct GemmOptions {
    std::complex<double> alpha = 1;
    std::complex<double> beta = 0;  ///< with 0, C is never read
    std::optional<Matrix> c{};      ///< by default D itself; it must have the type and order of D

    /// A database or a winners file, which is read once. By default $HONE_DB, else hone.db.
    std::filesystem::path database{};
    std::uint64_t tile_width = 0;  ///< if not 0, the portable kernel runs with square tiles of this width
    Configuration config{};        ///< values in place of those that would be chosen

    std::span<const cl_event> after{};  ///< the product starts once these have finished
    cl_event* done = nullptr;           ///< unless null, receives an event for the caller to release
};

/// Enqueues D = alpha A B + beta C. Safe across threads. The first call at a size builds its kernels.
///
/// D has the type of A and B, but is int32 for int8, and complex if either of them is. It must not overlap
/// them. Throws InputError, with nothing enqueued, if the matrices do not fit each other, their buffers or
/// the device.
HONE_API void gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                   const GemmOptions& options = {});

inline void gemm(const cl::CommandQueue& queue, const Matrix& a, const Matrix& b, const Matrix& d,
                 const GemmOptions& options = {})
{
    gemm(queue(), a, b, d, options);
}

/// Builds what `gemm` would run, enqueues nothing, and tells which configuration that is and why.
HONE_API Choice prepare_gemm(cl_command_queue queue, const Matrix& a, const Matrix& b, const Matrix& d,
                             const GemmOptions& options = {});

inline Choice prepare_gemm(const cl::CommandQueue& queue, const Matrix& a, const Matrix& b, const Matrix& d,
                           const GemmOptions& options = {})
{
    return prepare_gemm(queue(), a, b, d, options);
}

}  // namespace hone
