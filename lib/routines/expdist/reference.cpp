#include "routines/expdist/reference.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"

namespace hone::detail {
namespace {

using ExpDistMatrix = std::array<std::array<long double, 3>, 3>;

struct ExpDistPoint {
    std::array<double, 3> at{};
    ExpDistMatrix spread{};
};

/// e^-x, to the last place of a double. The function for long doubles is many times slower.
long double expdist_decay(long double x)
{
    if (x < 700) {
        const auto rounded = static_cast<double>(x);
        return std::exp(-rounded) * (1 - (x - rounded));
    }
    // No weight brings that back into a double's range.
    return x > 2000 ? 0 : std::exp(-x);
}

long double expdist_term_2d(const ExpDistPoint& a, const ExpDistPoint& b, bool is_normalised)
{
    const long double x = static_cast<long double>(a.at[0]) - b.at[0],
                      y = static_cast<long double>(a.at[1]) - b.at[1];
    const long double variance = a.spread[0][0] + b.spread[0][0], exponent = (x * x + y * y) / variance;
    return is_normalised ? expdist_decay(exponent / 2) / variance : expdist_decay(exponent);
}

/// By Cramer's rule.
long double expdist_term_3d(const ExpDistPoint& a, const ExpDistPoint& b, bool is_normalised)
{
    const auto sum = [&](std::size_t row, std::size_t column) {
        return row == column ? a.spread[row][row] + b.spread[row][row] : b.spread[row][column];
    };
    const auto gap = [&](std::size_t axis) { return static_cast<long double>(a.at[axis]) - b.at[axis]; };
    long double determinant = 0, form = 0;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < 9; ++i) {
        const std::size_t row = i / 3, column = i % 3;
        const long double cofactor =
            sum((row + 1) % 3, (column + 1) % 3) * sum((row + 2) % 3, (column + 2) % 3) -
            sum((row + 1) % 3, (column + 2) % 3) * sum((row + 2) % 3, (column + 1) % 3);
        form += gap(row) * cofactor * gap(column);
        if (row == 0)
            determinant += sum(0, column) * cofactor;
    }
    const long double term = expdist_decay(form / determinant);
    return is_normalised ? term / std::sqrt(determinant) : term;
}

std::vector<ExpDistPoint> expdist_cloud(const Array& coordinates, const Array& scales)
{
    std::vector<ExpDistPoint> cloud(scales.shape[0]);
    const std::size_t columns = scales.shape.size() == 2 ? scales.shape[1] : 1;
    for (std::size_t i = 0; i < cloud.size(); ++i) {
        for (std::size_t axis = 0; axis < coordinates.shape[0]; ++axis) {
            const double value = coordinates.get(axis * cloud.size() + i);
            cloud[i].at[axis] = std::isfinite(value) ? value : std::nan("");
        }
        for (std::size_t row = 0; row < 3; ++row)
            for (std::size_t column = 0; column < 3; ++column)
                if (columns == 9)
                    cloud[i].spread[row][column] = scales.get(9 * i + 3 * row + column);
                else if (row == column)
                    cloud[i].spread[row][row] = scales.get(columns * i + (row == 2 ? columns - 1 : 0));
    }
    return cloud;
}

ExpDistMatrix expdist_rotated(const ExpDistMatrix& spread, const Array& rotation)
{
    ExpDistMatrix result{};
    for (std::size_t row = 0; row < 3; ++row)
        for (std::size_t column = 0; column < 3; ++column)
            for (std::size_t i = 0; i < 9; ++i)
                result[row][column] +=
                    rotation.get(3 * row + i / 3) * spread[i / 3][i % 3] * rotation.get(3 * column + i % 3);
    return result;
}

}  // namespace

double expdist_reference(const ExpDistProblem& problem, const Named<Array>& inputs)
{
    for (const char* name : {"scale_a", "scale_b"})
        check_expdist_scales(name, inputs.at(name));
    const std::vector<ExpDistPoint> a = expdist_cloud(inputs.at("a"), inputs.at("scale_a"));
    std::vector<ExpDistPoint> b = expdist_cloud(inputs.at("b"), inputs.at("scale_b"));
    if (const Array* rotation = inputs.find("rotation"))
        for (ExpDistPoint& point : b)
            point.spread = expdist_rotated(point.spread, *rotation);

    std::vector<long double> sums(a.size());
    share_out(a.size(), [&](std::size_t i) {
        long double sum = 0;
        for (const ExpDistPoint& point : b)
            sum += problem.dim == 2 ? expdist_term_2d(a[i], point, problem.is_normalised)
                                    : expdist_term_3d(a[i], point, problem.is_normalised);
        sums[i] = sum;
    });
    return static_cast<double>(std::accumulate(sums.begin(), sums.end(), 0.0L));
}

}  // namespace hone::detail
