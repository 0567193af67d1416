#include "search/strategies/lanes.hpp"

#include <cstdint>

// The vector helpers are always inlined, so how they would be called does not matter.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace hone::detail {
namespace {

using Floats [[gnu::vector_size(32), gnu::may_alias]] = float;
using Bits [[gnu::vector_size(32)]] = std::int32_t;
constexpr std::size_t vector_count = sizeof(Lanes) / sizeof(Floats);

[[gnu::always_inline]] inline Floats* vectors(Lanes& lanes)
{
    return reinterpret_cast<Floats*>(lanes.data());
}

[[gnu::always_inline]] inline const Floats* vectors(const Lanes& lanes)
{
    return reinterpret_cast<const Floats*>(lanes.data());
}

[[gnu::always_inline]] inline Floats at_most(const Floats& x, float limit)
{
    const Floats limits = Floats{} + limit;
    return x < limits ? x : limits;
}

/// Newton's method for 1 / sqrt(x), from a guess made of the exponent's bits.
[[gnu::always_inline]] inline Floats square_root(const Floats& x)
{
    auto inverse = reinterpret_cast<Floats>(0x5f3759df - (reinterpret_cast<Bits>(x) >> 1));
    const Floats half = 0.5F * x;
#pragma GCC unroll 3
    for (int step = 0; step < 3; ++step)
        inverse *= 1.5F - half * inverse * inverse;
    return x * inverse;
}

/// exp(-x) as the eighth power of a series. It stops falling at x = 16, well short of slow subnormal numbers.
[[gnu::always_inline]] inline Floats decay(const Floats& x)
{
    const Floats t = at_most(x, 16) * 0.125F;
    Floats power =
        1.0F /
        (1.0F +
         t * (1.0F + t * (0.5F + t * (1.0F / 6 + t * (1.0F / 24 + t * (1.0F / 120 + t * (1.0F / 720)))))));
    power *= power;
    power *= power;
    return power * power;
}

[[gnu::always_inline]] inline Floats gap_of(const Floats& difference)
{
    return at_most(reinterpret_cast<Floats>(reinterpret_cast<Bits>(difference) & 0x7fffffff), 1);
}

[[gnu::always_inline]] inline Floats squared_gap_of(const Floats& difference)
{
    return at_most(difference * difference, 1);
}

[[gnu::always_inline]] inline void apply_shape(KernelShape shape, const Floats& squared, Floats& value,
                                               Floats& slope)
{
    if (shape == KernelShape::rbf) {
        value = decay(0.5F * squared);
        slope = -0.5F * value;
    } else if (shape == KernelShape::matern32) {
        const Floats r = at_most(square_root(3.0F * squared), 16);
        const Floats falling = decay(r);
        value = (1.0F + r) * falling;
        slope = -1.5F * falling;
    } else {
        const Floats r = at_most(square_root(5.0F * squared), 16);
        const Floats falling = decay(r);
        value = (1.0F + r + r * r * (1.0F / 3)) * falling;
        slope = (-5.0F / 6) * (1.0F + r) * falling;
    }
}

/// The loops as any processor runs them. `run_widest` compiles each once more.
namespace portable {

[[gnu::always_inline]] inline void covariances(std::span<const Lanes> features, const float* point,
                                               std::span<const FeatureWeight> weights, KernelShape shape,
                                               Covariances& result)
{
    Floats squared[vector_count] = {};
    Floats direct[vector_count] = {};
    for (std::size_t f = 0; f < weights.size(); ++f) {
        const FeatureWeight weight = weights[f];
        const Floats* values = vectors(features[f]);
        if (weight.distance > 0) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < vector_count; ++v)
                squared[v] += weight.distance * squared_gap_of(values[v] - point[f]);
        }
        if (weight.trend > 0) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < vector_count; ++v)
                direct[v] += weight.trend * point[f] * values[v];
        }
        if (weight.additive > 0) {
#pragma GCC unroll 4
            for (std::size_t v = 0; v < vector_count; ++v)
                direct[v] += weight.additive * (1.0F - gap_of(values[v] - point[f]));
        }
    }
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vector_count; ++v) {
        apply_shape(shape, squared[v], vectors(result.value)[v], vectors(result.slope)[v]);
        vectors(result.value)[v] += direct[v];
    }
}

[[gnu::always_inline]] inline void eliminate(Lanes& sum, std::span<const Lanes> rows, const float* weights,
                                             float scale)
{
    Floats total[vector_count] = {};
    for (std::size_t i = 0; i < rows.size(); ++i) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vector_count; ++v)
            total[v] += weights[i] * vectors(rows[i])[v];
    }
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vector_count; ++v)
        vectors(sum)[v] = (vectors(sum)[v] - total[v]) * scale;
}

[[gnu::always_inline]] inline void add_squares(Lanes& sum, std::span<const Lanes> rows)
{
    for (const Lanes& row : rows) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vector_count; ++v)
            vectors(sum)[v] += vectors(row)[v] * vectors(row)[v];
    }
}

[[gnu::always_inline]] inline void add_derivatives(std::span<const Lanes> features, const float* point,
                                                   const Lanes& factor, const Lanes& slope,
                                                   std::span<WeightDerivatives> sums)
{
    for (std::size_t f = 0; f < sums.size(); ++f) {
        const float own = point[f];
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vector_count; ++v) {
            const Floats values = vectors(features[f])[v];
            const Floats times = vectors(factor)[v];
            vectors(sums[f].distance)[v] += times * vectors(slope)[v] * squared_gap_of(values - own);
            vectors(sums[f].trend)[v] += times * own * values;
            vectors(sums[f].additive)[v] += times * (1.0F - gap_of(values - own));
        }
    }
}

}  // namespace portable

#ifdef __x86_64__
template <auto Loop, class... Arguments>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(Arguments&... arguments)
{
    Loop(arguments...);
}
#endif

template <auto Loop, class... Arguments>
void run_widest(Arguments&... arguments)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return run_with_avx2<Loop>(arguments...);
#endif
    Loop(arguments...);
}

}  // namespace

void covariances(std::span<const Lanes> features, const float* point, std::span<const FeatureWeight> weights,
                 KernelShape shape, Covariances& result)
{
    run_widest<portable::covariances>(features, point, weights, shape, result);
}

void eliminate(Lanes& sum, std::span<const Lanes> rows, const float* weights, float scale)
{
    run_widest<portable::eliminate>(sum, rows, weights, scale);
}

void add_squares(Lanes& sum, std::span<const Lanes> rows)
{
    run_widest<portable::add_squares>(sum, rows);
}

void add_derivatives(std::span<const Lanes> features, const float* point, const Lanes& factor,
                     const Lanes& slope, std::span<WeightDerivatives> sums)
{
    run_widest<portable::add_derivatives>(features, point, factor, slope, sums);
}

}  // namespace hone::detail
