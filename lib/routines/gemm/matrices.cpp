#include "routines/gemm/matrices.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runtime/caller_memory.hpp"

namespace hone::detail {
namespace {

struct ElementTraits {
    const char* name;
    std::uint64_t bytes;
    GemmPrecision as_result;
};

const ElementTraits& traits_of(ElementType type)
{
    using enum GemmPrecision;
    static constexpr std::array<ElementTraits, 7> table{{{"float16", 2, f16},
                                                         {"float32", 4, f32},
                                                         {"float64", 8, f64},
                                                         {"int8", 1, int8},
                                                         {"int32", 4, int8},
                                                         {"complex64", 8, complex64},
                                                         {"complex128", 16, complex128}}};
    return table.at(static_cast<std::size_t>(type));
}

bool is_real_part_of(ElementType part, ElementType whole)
{
    return (part == ElementType::float32 && whole == ElementType::complex64) ||
           (part == ElementType::float64 && whole == ElementType::complex128);
}

void check_types(const Matrix& a, const Matrix& b, const Matrix& c, const Matrix& d)
{
    const ElementType wider = is_real_part_of(a.type, b.type) ? b.type : a.type;
    if ((b.type != wider && !is_real_part_of(b.type, wider)) || wider == ElementType::int32)
        throw InputError(
            fmt::format("there is no product of {} and {}", traits_of(a.type).name, traits_of(b.type).name));
    const ElementType result = wider == ElementType::int8 ? ElementType::int32 : wider;
    for (const auto& [name, matrix] : {std::pair{'D', &d}, {'C', &c}})
        if (matrix->type != result)
            throw InputError(fmt::format("{} is {}, but the product of {} and {} is {}", name,
                                         traits_of(matrix->type).name, traits_of(a.type).name,
                                         traits_of(b.type).name, traits_of(result).name));
}

void check_shapes(const Matrix& a, const Matrix& b, const Matrix& c, const Matrix& d)
{
    if (a.columns != b.rows)
        throw InputError(
            fmt::format("A is {} x {} and B is {} x {}: the columns of A must match the rows of B", a.rows,
                        a.columns, b.rows, b.columns));
    for (const auto& [name, matrix] : {std::pair{'D', &d}, {'C', &c}})
        if (matrix->rows != a.rows || matrix->columns != b.columns)
            throw InputError(fmt::format("{} is {} x {}, but the product is {} x {}", name, matrix->rows,
                                         matrix->columns, a.rows, b.columns));
    for (const auto& [name, matrix] : {std::pair{'A', &a}, {'B', &b}, {'C', &c}})
        if (matrix->batch != 1 && matrix->batch != d.batch)
            throw InputError(fmt::format("{} has a batch of {}, but D of {}: it must be that or 1", name,
                                         matrix->batch, d.batch));
    if (c.order != d.order)
        throw InputError("C and D must both be row-major, or both column-major");
}

/// Checks one matrix against its buffer. `order` is that of D.
GemmOperand place(char name, const Matrix& matrix, Order order, cl_context context, Access access)
{
    const bool is_row_major = matrix.order == Order::row_major;
    const std::uint64_t lines = is_row_major ? matrix.rows : matrix.columns,
                        length = is_row_major ? matrix.columns : matrix.rows;
    const std::uint64_t pitch = matrix.leading_dimension.value_or(length);
    if (pitch < length)
        throw InputError(fmt::format("the leading dimension of {} is {}, less than its {} {}", name, pitch,
                                     length, is_row_major ? "columns" : "rows"));
    if (lines == 0 || length == 0 || matrix.batch == 0)
        return {.is_transposed = matrix.order != order};

    // A double cannot wrap, and is exact for every size that a buffer can have.
    const auto real = [](std::uint64_t size) { return static_cast<double>(size); };
    const double extent = real(lines - 1) * real(pitch) + real(length);
    const double stride = matrix.batch_stride ? real(*matrix.batch_stride) : real(lines) * real(pitch);
    const double needed =
        (real(matrix.offset) + real(matrix.batch - 1) * stride + extent) * real(traits_of(matrix.type).bytes);
    if (const std::uint64_t size = usable_bytes(context, {&name, 1}, matrix.buffer, access);
        needed > real(size))
        throw InputError(
            fmt::format("{} needs a buffer of {:.0f} bytes, but has one of {}", name, needed, size));
    const bool is_interleaved =
        stride >= real(length) && real(matrix.batch - 1) * stride + real(length) <= real(pitch);
    if (name == 'D' && matrix.batch > 1 && stride < extent && !is_interleaved)
        throw InputError(fmt::format(
            "the matrices of D overlap: their stride is {:.0f}, and each spans {:.0f}", stride, extent));
    const std::uint64_t widest_access = std::max<std::uint64_t>(4 * traits_of(matrix.type).bytes, 16);
    return {.offset = matrix.offset,
            .pitch = lines > 1 ? pitch : length,
            .stride = matrix.batch > 1 ? static_cast<std::uint64_t>(stride) : 0,
            .is_transposed = matrix.order != order,
            .is_misaligned = !starts_aligned(matrix.buffer, widest_access)};
}

}  // namespace

GemmCall read_gemm_call(cl_context context, const Matrix& a, const Matrix& b, const Matrix& d,
                        const GemmOptions& options)
{
    const Matrix& c = options.c && options.beta != 0.0 ? *options.c : d;
    check_types(a, b, c, d);
    check_shapes(a, b, c, d);
    GemmCall call{.problem = {.precision = traits_of(d.type).as_result,
                              .m = d.rows,
                              .n = d.columns,
                              .k = a.columns,
                              .batch = d.batch,
                              .alpha = options.alpha,
                              .beta = options.beta},
                  .buffers = {a.buffer, b.buffer, c.buffer, d.buffer}};
    GemmProblem& problem = call.problem;
    problem.check();
    problem.a = place('A', a, d.order, context, Access::read);
    problem.b = place('B', b, d.order, context, Access::read);
    problem.d =
        place('D', d, d.order, context, &c == &d && options.beta != 0.0 ? Access::read_write : Access::write);
    problem.c = &c == &d ? problem.d : place('C', c, d.order, context, Access::read);
    problem.a.is_real = is_real_part_of(a.type, d.type);
    problem.b.is_real = is_real_part_of(b.type, d.type);

    // Blocks of one buffer may lie between each other's rows, so only a common start is surely an overlap.
    for (const auto& [name, input] : {std::pair{'A', &a}, {'B', &b}})
        if (!call.is_empty() && problem.k > 0 && input->buffer == d.buffer &&
            input->offset * traits_of(input->type).bytes == d.offset * traits_of(d.type).bytes)
            throw InputError(fmt::format("D overlaps {}: a product cannot be computed in place", name));
    if (!call.is_empty() && c.buffer == d.buffer && c.offset == d.offset && problem.c != problem.d)
        throw InputError(
            "C starts where D does, so it must have the same batch, stride and leading dimension");
    if (d.order == Order::column_major) {
        std::swap(problem.m, problem.n);
        std::swap(problem.a, problem.b);
        std::swap(call.buffers[0], call.buffers[1]);
    }
    return call;
}

}  // namespace hone::detail
