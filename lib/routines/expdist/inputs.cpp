#include "routines/expdist/inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/caller_memory.hpp"

namespace hone::detail {
namespace {

Array expdist_array(std::span<const double> values, Shape shape, Scalar scalar)
{
    const auto bytes = std::as_bytes(values);
    Array array{{Scalar::f64}, std::move(shape), {bytes.begin(), bytes.end()}};
    if (scalar != Scalar::f64)
        return array.converted(scalar);
    return array;
}

std::array<ExpDistInput, 4> expdist_inputs(cl_command_queue queue, const ExpDistProblem& problem,
                                           const PointCloud& a, const PointCloud& b)
{
    std::array<ExpDistInput, 4> inputs{{{"a", "a.coordinates", a.coordinates, {problem.dim, problem.m}},
                                        {"b", "b.coordinates", b.coordinates, {problem.dim, problem.n}},
                                        {"scale_a", "a.scales", a.scales, problem.scale_a_shape(), true},
                                        {"scale_b", "b.scales", b.scales, problem.scale_b_shape(), true}}};
    for (ExpDistInput& input : inputs) {
        const std::uint64_t count = element_count(input.shape);
        const auto* host = std::get_if<std::span<const double>>(&input.values);
        if (host == nullptr) {
            check_buffer(queue, input.title, std::get<cl_mem>(input.values),
                         count * size_bytes(problem.scalar), Access::read);
            continue;
        }
        if (host->size() != count)
            throw InputError(fmt::format("{} has {} values, but its shape of ({}) takes {}", input.title,
                                         host->size(), fmt::join(input.shape, ", "), count));
        input.copy = expdist_array(*host, input.shape, problem.scalar);
        if (input.holds_scales)
            check_expdist_scales(input.title, *input.copy);
    }
    return inputs;
}

void check_planar(std::span<const RigidTransform> transforms)
{
    for (std::size_t i = 0; i < transforms.size(); ++i) {
        const auto& [rotation, translation] = transforms[i];
        for (const double value : {rotation[2], rotation[5], rotation[6], rotation[7], translation[2]})
            if (std::abs(value) > 1e-12)
                throw InputError(fmt::format("transform {} leaves the plane, and the clouds are 2D", i));
    }
}

/// The slack lets in a matrix that was typed with five digits, or multiplied up in floats. NaN passes.
void check_rigid(std::span<const RigidTransform> transforms, std::size_t dim)
{
    for (std::size_t i = 0; i < transforms.size(); ++i) {
        const std::span<const double> matrix = transforms[i].rotation;
        for (std::size_t row = 0; row < dim; ++row) {
            for (std::size_t other = 0; other <= row; ++other) {
                double product = 0;
                for (std::size_t k = 0; k < dim; ++k)
                    product += matrix[3 * row + k] * matrix[3 * other + k];
                if (std::isfinite(product) && std::abs(product - (row == other ? 1 : 0)) > 1e-4)
                    throw InputError(fmt::format(
                        "transform {} is not rigid: the product of rows {} and {} of its rotation is {}", i,
                        other, row, product));
            }
        }
    }
}

}  // namespace

ExpDistProblem expdist_problem_with(const ExpDistOptions& options)
{
    if (options.type != ElementType::float64 && options.type != ElementType::float32)
        throw InputError("ExpDist's type must be float64 or float32");
    const ExpDistProblem problem{.dim = static_cast<std::uint64_t>(options.dim),
                                 .is_normalised = options.normalised,
                                 .scalar = options.type == ElementType::float64 ? Scalar::f64 : Scalar::f32,
                                 .capacity = options.capacity};
    problem.check();
    return problem;
}

ExpDistCall read_expdist_call(cl_command_queue queue, ExpDistProblem problem, const PointCloud& a,
                              const PointCloud& b, std::span<const RigidTransform> transforms)
{
    if (a.has_covariances)
        throw InputError("only b may have covariances");
    problem.m = a.count;
    problem.n = b.count;
    problem.has_covariances = b.has_covariances;
    problem.check();
    if (problem.dim == 2)
        check_planar(transforms);
    check_rigid(transforms, problem.dim);
    return {problem, expdist_inputs(queue, problem, a, b)};
}

Bytes expdist_transform_bytes(std::span<const RigidTransform> transforms, Scalar scalar)
{
    std::vector<double> values;
    for (const auto& [rotation, translation] : transforms) {
        values.insert(values.end(), rotation.begin(), rotation.end());
        values.insert(values.end(), translation.begin(), translation.end());
    }
    return expdist_array(values, {values.size()}, scalar).bytes;
}

}  // namespace hone::detail
