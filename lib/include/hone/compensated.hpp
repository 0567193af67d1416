#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "hone/bindings.hpp"
#include "hone/choice.hpp"
#include "hone/element_type.hpp"
#include "hone/error.hpp"
#include "hone/export.hpp"
#include "hone/routine_cache.hpp"

namespace hone {

/// The text of <hone/compensated.cl>, to put before the source of a program that uses it.
[[nodiscard]] HONE_API std::string_view compensated_source();

/// Consecutive numbers in a buffer that it does not keep alive. Distances are in elements.
struct Vector {
    cl_mem buffer = nullptr;  ///< may be null if the size is 0
    std::uint64_t size = 0;
    ElementType type = ElementType::float32;  ///< or float64
    std::uint64_t offset = 0;
};

struct SumOptions {
    /// The error to allow, as a share of the sum of the terms' magnitudes. By default it is double-word
    /// accuracy. A bound that a cheaper method can keep lets a stored winner, or `config`, use that method.
    double max_error = 0;
    std::uint64_t result_offset = 0;  ///< in elements

    /// A database or a winners file, which is read once. By default $HONE_DB, else hone.db.
    std::filesystem::path database{};
    Configuration config{};  ///< values in place of those that would be chosen

    std::span<const cl_event> after{};  ///< the sum starts once these have finished
    cl_event* done = nullptr;           ///< unless null, receives an event for the caller to release
};

/// Enqueues the sum of x. `result` receives two numbers of x's type, hi and lo, which stand for hi + lo. Safe
/// across threads. Throws InputError, with nothing enqueued, if something does not fit its buffer or the
/// device.
HONE_API void sum(cl_command_queue queue, const Vector& x, cl_mem result, const SumOptions& options = {});

/// The same for the sum of the products of x and y, which have one size and one type.
HONE_API void dot(cl_command_queue queue, const Vector& x, const Vector& y, cl_mem result,
                  const SumOptions& options = {});

inline void sum(const cl::CommandQueue& queue, const Vector& x, const cl::Buffer& result,
                const SumOptions& options = {})
{
    sum(queue(), x, result(), options);
}

inline void dot(const cl::CommandQueue& queue, const Vector& x, const Vector& y, const cl::Buffer& result,
                const SumOptions& options = {})
{
    dot(queue(), x, y, result(), options);
}

/// These build what `sum` and `dot` would run, enqueue nothing, and tell which configuration that is and why.
HONE_API Choice prepare_sum(cl_command_queue queue, const Vector& x, const SumOptions& options = {});
HONE_API Choice prepare_dot(cl_command_queue queue, const Vector& x, const Vector& y,
                            const SumOptions& options = {});

inline Choice prepare_sum(const cl::CommandQueue& queue, const Vector& x, const SumOptions& options = {})
{
    return prepare_sum(queue(), x, options);
}

inline Choice prepare_dot(const cl::CommandQueue& queue, const Vector& x, const Vector& y,
                          const SumOptions& options = {})
{
    return prepare_dot(queue(), x, y, options);
}

}  // namespace hone
