#include "routines/fft/arrays.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/caller_memory.hpp"

namespace hone::detail {
namespace {

/// An array that lies within its buffer.
struct PlacedTensor {
    FftLayout layout;
    cl_mem owner = nullptr;                        ///< the buffer, or the one that it is a part of
    std::uint64_t begin_bytes = 0, end_bytes = 0;  ///< in the owner
};

DataType fft_type_of(const Tensor& array, const char* name)
{
    switch (array.type) {
    case ElementType::float32: return {Scalar::f32};
    case ElementType::float64: return {Scalar::f64};
    case ElementType::complex64: return {Scalar::f32, 2};
    case ElementType::complex128: return {Scalar::f64, 2};
    default:
        throw InputError(
            fmt::format("the type of {} must be complex64, complex128, float32 or float64", name));
    }
}

FftProblem problem_of_tensors(const Tensor& x, const Tensor& y, const FftOptions& options)
{
    const DataType x_type = fft_type_of(x, "x"), y_type = fft_type_of(y, "y");
    if (x_type.scalar != y_type.scalar)
        throw InputError("x and y must have the same precision");
    const Tensor& signal = options.inverse ? y : x;
    if ((options.inverse ? x_type : y_type).lanes == 1)
        throw InputError(options.inverse ? "x is real, but an inverse transform takes a complex spectrum"
                                         : "y is real, which only an inverse transform can give");
    const bool is_real = x_type != y_type;
    if (options.real && !is_real)
        throw InputError("the option 'real' is set, but x and y are both complex");
    if (!options.shape.empty() && options.shape != signal.shape)
        throw InputError(
            fmt::format("the option 'shape' is {}, but the signal's is {}", options.shape, signal.shape));
    FftProblem problem = fft_problem_of(
        FftOptions{.shape = signal.shape,
                   .axes = options.axes,
                   .type = x_type.scalar == Scalar::f64 ? ElementType::complex128 : ElementType::complex64,
                   .real = is_real,
                   .norm = options.norm});
    problem.is_inverse = options.inverse;
    if (const Shape& given = options.inverse ? x.shape : y.shape; given != problem.spectrum_shape())
        throw InputError(fmt::format("{} must have the shape {} for a {} signal of {}, not {}",
                                     options.inverse ? "x" : "y", problem.spectrum_shape(),
                                     is_real ? "real" : "complex", signal.shape, given));
    return problem;
}

PlacedTensor place_tensor(const char* name, const Tensor& array, cl_context context, Access access)
{
    const Shape& shape = array.shape;
    if (!array.strides.empty() && array.strides.size() != shape.size())
        throw InputError(
            fmt::format("{} has {} sides, but {} strides", name, shape.size(), array.strides.size()));
    Strides strides = array.strides.empty() ? dense_strides(shape) : array.strides;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] == 1)
            strides[axis] = 0;
    const FftSpan span = span_of(shape, strides);
    if (array.offset < span.before)
        throw InputError(fmt::format("{} starts before its buffer: its strides need an offset of {}, not {}",
                                     name, span.before, array.offset));
    const DataType type = fft_type_of(array, name);
    const std::uint64_t first = array.offset - span.before, bytes = type.size_bytes();
    // A double cannot wrap, and is exact for every size that a buffer can have.
    const double needed =
        (static_cast<double>(first) + static_cast<double>(span.size)) * static_cast<double>(bytes);
    if (const std::uint64_t size = usable_bytes(context, name, array.buffer, access);
        needed > static_cast<double>(size))
        throw InputError(
            fmt::format("{} needs a buffer of {:.0f} bytes, but has one of {}", name, needed, size));
    auto* parent = memory_info<cl_mem>(array.buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    const std::uint64_t begin = memory_info<std::size_t>(array.buffer, CL_MEM_OFFSET) + first * bytes;
    return {{std::move(strides), array.offset != 0, type.lanes == 1 && array.offset % 2 != 0},
            parent != nullptr ? parent : array.buffer,
            begin,
            begin + span.size * bytes};
}

/// Whether each line of y takes the place of that line of x.
bool is_in_place(const Tensor& x, const Tensor& y, const FftCall& call)
{
    const FftProblem& problem = call.problem;
    if (x.buffer != y.buffer || x.offset * problem.x_type().lanes != y.offset * problem.y_type().lanes)
        return false;
    const Strides &x_strides = call.layouts.x.strides, &y_strides = call.layouts.y.strides;
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
        const bool agree =
            problem.real_axis == axis
                ? problem.shape[axis] == 1 || (x_strides[axis] == 1 && y_strides[axis] == 1)
                : x_strides[axis] * problem.x_type().lanes == y_strides[axis] * problem.y_type().lanes;
        if (!agree)
            return false;
    }
    return has_nested_strides(x.shape, x_strides);
}

/// Kernels take neighbouring indices for neighbours in memory, so a transposed pair runs as a dense one does.
void sort_axes_by_strides(FftCall& call)
{
    const FftCall given = call;
    std::vector<std::size_t> places;
    for (std::size_t axis = 0; axis < given.problem.shape.size(); ++axis)
        if (given.problem.shape[axis] > 1)
            places.push_back(axis);
    std::vector<std::size_t> sorted = places, place_of_axis(given.problem.shape.size());
    std::ranges::sort(sorted, std::greater(),
                      [&](std::size_t axis) { return std::abs(given.layouts.y.strides[axis]); });
    std::iota(place_of_axis.begin(), place_of_axis.end(), 0);
    for (std::size_t i = 0; i < places.size(); ++i) {
        place_of_axis[sorted[i]] = places[i];
        call.problem.shape[places[i]] = given.problem.shape[sorted[i]];
        call.layouts.x.strides[places[i]] = given.layouts.x.strides[sorted[i]];
        call.layouts.y.strides[places[i]] = given.layouts.y.strides[sorted[i]];
    }
    for (std::size_t& axis : call.problem.axes)
        axis = place_of_axis[axis];
    std::ranges::sort(call.problem.axes);
    if (given.problem.real_axis)
        call.problem.real_axis = place_of_axis[*given.problem.real_axis];
}

}  // namespace

FftProblem fft_problem_of(const FftOptions& options)
{
    if (options.type != ElementType::complex64 && options.type != ElementType::complex128)
        throw InputError("the type of an FFT's spectrum is complex64 or complex128");
    if (options.norm > FftNorm::none)
        throw InputError("the option 'norm' is no FftNorm");
    Value::List shape;
    for (const std::uint64_t side : options.shape) {
        // A Value is signed, and would show it as a negative number.
        if (side > max_fft_elements)
            throw InputError(fmt::format("a side of {} is more than the 2^31 elements of one FFT", side));
        shape.emplace_back(side);
    }
    Value::List axes(options.axes.begin(), options.axes.end());
    FftProblem problem =
        fft_problem_of(Variables{{"shape", std::move(shape)},
                                 {"axes", axes.empty() ? Value("all") : Value(std::move(axes))},
                                 {"inverse", false},
                                 {"precision", options.type == ElementType::complex128 ? "double" : "single"},
                                 {"real", options.real}});
    problem.norm = options.norm;
    return problem;
}

FftCall read_fft_call(cl_context context, const Tensor& x, const Tensor& y, const FftOptions& options)
{
    FftProblem problem = problem_of_tensors(x, y, options);
    const PlacedTensor source = place_tensor("x", x, context, Access::read);
    const PlacedTensor target = place_tensor("y", y, context, Access::read_write);
    FftCall call{std::move(problem), {source.layout, target.layout}};
    if (!has_nested_strides(y.shape, target.layout.strides))
        throw InputError(fmt::format("elements of y may overlap: with the shape {}, each of the strides {} "
                                     "must pass all that the smaller ones reach",
                                     y.shape, y.strides));
    if (source.owner == target.owner && source.begin_bytes < target.end_bytes &&
        target.begin_bytes < source.end_bytes && !is_in_place(x, y, call))
        throw InputError(
            call.problem.real_axis
                ? "x and y overlap; to transform in place, give hone::fft one buffer and one start for both, "
                  "a stride of 1 along the halved axis, and real strides twice the complex ones along the "
                  "others"
                : "x and y overlap; to transform in place, pass the same buffer, offset and strides for "
                  "both");
    sort_axes_by_strides(call);
    return call;
}

}  // namespace hone::detail
