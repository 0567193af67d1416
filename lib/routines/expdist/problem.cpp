#include "routines/expdist/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "plan/routine.hpp"

namespace hone::detail {
namespace {

/// Kernels hold an index in an int, and look up to a tile past the end.
constexpr std::uint64_t max_expdist_points = (std::uint64_t{1} << 31) - (1 << 20);

/// Whether the symmetric part of a matrix with a positive diagonal is positive semi-definite. The kernel
/// allows twice this slack, so that it never refuses what passes here.
bool is_covariance(const std::array<double, 9>& matrix, double epsilon)
{
    double product = 2, determinant = 1;
    for (std::size_t d = 0; d < 3; ++d) {
        const std::size_t next = (d + 1) % 3;
        const double correlation = (matrix.at(3 * d + next) / 2 + matrix.at(3 * next + d) / 2) /
                                   std::sqrt(matrix.at(4 * d)) / std::sqrt(matrix.at(4 * next));
        if (!(std::abs(correlation) <= 1 + 64 * epsilon))
            return false;
        product *= correlation;
        determinant -= correlation * correlation;
    }
    return determinant + product >= -64 * epsilon;
}

template <class Real>
void check_expdist_rows(std::string_view name, std::span<const Real> scales, std::size_t columns)
{
    const std::size_t diagonal_step = columns == 9 ? 4 : 1;
    for (std::size_t point = 0; point < scales.size() / columns; ++point) {
        const std::span<const Real> row = scales.subspan(point * columns, columns);
        for (std::size_t i = 0; i < columns; i += diagonal_step) {
            if (!(row[i] > 0) || std::isinf(row[i]))
                throw InputError(
                    fmt::format("{}: point {} has the variance {}, which must be positive and finite", name,
                                point, row[i]));
            if (!std::isnormal(row[i]))
                throw InputError(
                    fmt::format("{}: point {} has the variance {}, and this precision starts at {}", name,
                                point, row[i], std::numeric_limits<Real>::min()));
        }
        if (columns != 9)
            continue;
        std::array<double, 9> matrix{};
        std::ranges::copy(row, matrix.begin());
        if (!is_covariance(matrix, std::numeric_limits<Real>::epsilon()))
            throw InputError(fmt::format(
                "{}: the nine values of point {} give a variance that is not positive in some direction",
                name, point));
    }
}

}  // namespace

Shape ExpDistProblem::scale_a_shape() const
{
    return dim == 2 ? Shape{m} : Shape{m, 2};
}

Shape ExpDistProblem::scale_b_shape() const
{
    return dim == 2 ? Shape{n} : Shape{n, has_covariances ? 9U : 2U};
}

Variables ExpDistProblem::variables() const
{
    return {{"m", m},
            {"n", n},
            {"dim", dim},
            {"normalised", is_normalised},
            {"precision", scalar == Scalar::f64 ? "double" : "single"},
            {"covariances", has_covariances},
            {"capacity", std::min<std::uint64_t>(capacity, std::numeric_limits<std::int64_t>::max())}};
}

void ExpDistProblem::check() const
{
    if (dim != 2 && dim != 3)
        throw InputError(fmt::format("'dim' is 2 or 3, not {}", static_cast<std::int64_t>(dim)));
    if (has_covariances && dim == 2)
        throw InputError("'covariances' are for 3D; a point in 2D has one variance");
    if (std::max(m, n) > max_expdist_points)
        throw InputError(
            fmt::format("a cloud may have at most {} points, not {}", max_expdist_points, std::max(m, n)));
}

ExpDistProblem expdist_problem_of(const Variables& variables)
{
    const Scalar scalar = single_or_double(variables);
    ExpDistProblem problem{.m = size_variable(variables, "m"),
                           .n = size_variable(variables, "n"),
                           .dim = size_variable(variables, "dim"),
                           .is_normalised = flag_variable(variables, "normalised"),
                           .scalar = scalar,
                           .has_covariances = flag_variable(variables, "covariances"),
                           .capacity = size_variable(variables, "capacity")};
    problem.check();
    if (problem.dim == 3 && !problem.has_covariances)
        problem.motion = ExpDistMotion::turns_scales;
    return problem;
}

void check_expdist_scales(std::string_view name, const Array& scales)
{
    const std::size_t columns = scales.shape.size() == 2 ? scales.shape[1] : 1;
    if (scales.type.scalar == Scalar::f64)
        check_expdist_rows(name, scales.as<double>(), columns);
    else
        check_expdist_rows(name, scales.as<float>(), columns);
}

}  // namespace hone::detail
