#pragma once

#include <array>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "base/array.hpp"
#include "base/random.hpp"
#include "hone/expdist.hpp"
#include "routines/expdist/reference.hpp"
#include "support/arrays.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {

inline const cl::CommandQueue& expdist_queue()
{
    static const auto* const queue = new cl::CommandQueue(tested_device().context, tested_device().device);
    return *queue;
}

inline constexpr std::array<double, 9> oblique_rotation{2 / 3.0,  -1 / 3.0, 2 / 3.0, 2 / 3.0, 2 / 3.0,
                                                        -1 / 3.0, -1 / 3.0, 2 / 3.0, 2 / 3.0};

/// A cloud that owns its values.
struct TrialCloud {
    std::uint64_t count = 0;
    std::vector<double> coordinates, scales;

    [[nodiscard]] PointCloud view() const
    {
        return {count, coordinates, scales, count > 0 && scales.size() == 9 * count};
    }

    /// `scale_columns` is 1, 2 or 9.
    static TrialCloud random(std::uint64_t count, std::uint64_t dim, std::uint64_t scale_columns,
                             Random& random)
    {
        TrialCloud cloud{count};
        for (std::size_t i = 0; i < dim * count; ++i)
            cloud.coordinates.push_back(random.uniform(-1, 1));
        for (std::size_t i = 0; i < scale_columns * count; ++i)
            cloud.scales.push_back(scale_columns == 9 && i % 9 % 4 != 0 ? random.uniform(-0.02, 0.02)
                                                                        : random.uniform(0.05, 0.4));
        return cloud;
    }
};

inline cl::Buffer sealed_buffer(std::vector<double> values)
{
    return {tested_device().context, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR,
            values.size() * sizeof(double), values.data()};
}

struct DeviceCloud {
    explicit DeviceCloud(const TrialCloud& cloud)
        : coordinates(sealed_buffer(cloud.coordinates)), scales(sealed_buffer(cloud.scales)),
          view{cloud.count, coordinates(), scales(), cloud.view().has_covariances}
    {
    }

    cl::Buffer coordinates, scales;
    PointCloud view;
};

/// Two clouds, and what their cost should be.
struct CloudPair {
    TrialCloud a, b;
    std::array<double, 9> rotation = RigidTransform{}.rotation;

    static CloudPair random(std::uint64_t m, std::uint64_t n, int dim, Random& random,
                            bool covariances = false)
    {
        CloudPair pair{TrialCloud::random(m, dim, dim - 1, random)};
        pair.b = TrialCloud::random(n, dim, covariances ? 9 : dim - 1, random);
        if (dim == 3)
            pair.rotation = oblique_rotation;
        return pair;
    }

    /// Every a at 1 and every b at 2, with variances of 0.1.
    static CloudPair constant(std::uint64_t m, std::uint64_t n, std::uint64_t dim)
    {
        return {{m, std::vector(dim * m, 1.0), std::vector((dim - 1) * m, 0.1)},
                {n, std::vector(dim * n, 2.0), std::vector((dim - 1) * n, 0.1)}};
    }

    /// The clouds of 103 and 59 points whose costs are `ragged_costs`.
    static CloudPair ragged(int dim)
    {
        CloudPair pair{{103}, {59}};
        for (int d = 0; d < dim; ++d) {
            for (int i = 0; i < 103; ++i)
                pair.a.coordinates.push_back(i * (3 + 2 * d) % 17 / 16.0);
            for (int j = 0; j < 59; ++j)
                pair.b.coordinates.push_back(j * (2 + 3 * d) % 13 / 12.0);
        }
        for (int i = 0; i < 103; ++i)
            for (int d = 1; d < dim; ++d)
                pair.a.scales.push_back(d == 1 ? (1 + i % 5) / 50.0 : (1 + i % 3) / 10.0);
        for (int j = 0; j < 59; ++j)
            for (int d = 1; d < dim; ++d)
                pair.b.scales.push_back(d == 1 ? (1 + j % 4) / 40.0 : (1 + j % 7) / 20.0);
        if (dim == 3)
            pair.rotation = oblique_rotation;
        return pair;
    }

    /// As the campaign names them.
    [[nodiscard]] Named<Array> arrays(Scalar scalar = Scalar::f64) const
    {
        const auto shaped = [&](const std::vector<double>& values, const Shape& shape) {
            return Array{{scalar}, shape, array_with(scalar, values).bytes};
        };
        const std::uint64_t dim = a.coordinates.size() / a.count;
        Named<Array> arrays{{"a", shaped(a.coordinates, {dim, a.count})},
                            {"b", shaped(b.coordinates, {dim, b.count})},
                            {"scale_a", shaped(a.scales, {a.count, dim - 1})},
                            {"scale_b", shaped(b.scales, {b.count, b.scales.size() / b.count})}};
        if (dim == 3)
            arrays.set("rotation", shaped({rotation.begin(), rotation.end()}, {3, 3}));
        return arrays;
    }

    [[nodiscard]] double expected(const ExpDistOptions& options) const
    {
        return expdist_reference(
            {.dim = static_cast<std::uint64_t>(options.dim), .is_normalised = options.normalised},
            arrays(options.type == ElementType::float64 ? Scalar::f64 : Scalar::f32));
    }

    [[nodiscard]] double cost(ExpDist& expdist) const
    {
        return expdist.cost_with_rotated_scales(a.view(), b.view(), rotation);
    }

    /// With B moved here, on the host.
    [[nodiscard]] CloudPair moved(const RigidTransform& transform) const
    {
        CloudPair pair{a, b, transform.rotation};
        const std::size_t dim = b.coordinates.size() / b.count;
        for (std::size_t i = 0; i < b.coordinates.size(); ++i) {
            const std::size_t row = i / b.count;
            pair.b.coordinates[i] = transform.translation.at(row);
            for (std::size_t k = 0; k < dim; ++k)
                pair.b.coordinates[i] +=
                    transform.rotation.at(3 * row + k) * b.coordinates[k * b.count + i % b.count];
        }
        return pair;
    }
};

/// By dimension from 2, then plain and normalised. They were computed outside this project.
inline constexpr std::array<std::array<double, 2>, 2> ragged_costs{
    {{1356.33234731861, 18665.2274211562}, {1080.23109847794, 13982.0856907163}}},
    constant_costs{{{91.7544838480855, 68087.8640486035}, {0.618236849096844, 6.91209810387911}}};

inline void check_close(double got, double expected, double tolerance = 1e-10)
{
    INFO(fmt::format("got {}, expected {}", got, expected));
    CHECK((got == expected || std::abs(got / expected - 1) <= tolerance));
}

}  // namespace hone::detail
