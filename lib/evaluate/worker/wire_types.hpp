#pragma once

#include "base/wire.hpp"
#include "hone/device.hpp"
#include "plan/evaluator.hpp"

// How the types of lib/plan travel. A member that is added to one must be added here.

namespace hone::detail::wire {

constexpr Scalar last_of(Tag, Scalar)
{
    return Scalar::f64;
}
constexpr ArgumentKind last_of(Tag, ArgumentKind)
{
    return ArgumentKind::sampler;
}
constexpr Role last_of(Tag, Role)
{
    return Role::scratch;
}
constexpr Addressing last_of(Tag, Addressing)
{
    return Addressing::mirrored_repeat;
}
constexpr Status last_of(Tag, Status)
{
    return Status::incorrect;
}
constexpr KeepArrays last_of(Tag, KeepArrays)
{
    return KeepArrays::always;
}

inline auto fields(Tag, Device& x)
{
    return std::tie(x.index, x.name, x.vendor, x.type, x.platform, x.driver, x.version, x.extensions,
                    x.compute_units, x.clock_mhz, x.max_work_group_size, x.max_work_item_sizes,
                    x.local_mem_size, x.global_mem_size, x.global_cache_size, x.max_alloc_size,
                    x.max_constant_size, x.timer_resolution_ns, x.compute_capability, x.has_double,
                    x.has_images, x.shares_host_memory);
}
inline auto fields(Tag, DataType& x)
{
    return std::tie(x.scalar, x.lanes);
}
inline auto fields(Tag, Array& x)
{
    return std::tie(x.type, x.shape, x.bytes);
}
inline auto fields(Tag, Location& x)
{
    return std::tie(x.file, x.line, x.column, x.length, x.line_text);
}
inline auto fields(Tag, Sampler& x)
{
    return std::tie(x.normalized_coordinates, x.linear_filter, x.addressing);
}
inline auto fields(Tag, Argument& x)
{
    return std::tie(x.name, x.kind, x.type, x.shape, x.role, x.value, x.is_struct, x.is_normalized,
                    x.sampler);
}
inline auto fields(Tag, Program& x)
{
    return std::tie(x.source, x.defines, x.options);
}
inline auto fields(Tag, Launch& x)
{
    return std::tie(x.program, x.kernel, x.arguments, x.global, x.local, x.origin);
}
inline auto fields(Tag, Plan& x)
{
    return std::tie(x.arguments, x.programs, x.launches);
}
inline auto fields(Tag, Tolerance& x)
{
    return std::tie(x.rtol, x.atol, x.max_ulp, x.norm_rtol, x.is_pair);
}
inline auto fields(Tag, Workload& x)
{
    return std::tie(x.seed, x.inputs, x.expected, x.reference, x.tolerances, x.random_inputs);
}
inline auto fields(Tag, MeasureSettings& x)
{
    return std::tie(x.iterations, x.warmup, x.cold_cache, x.cooldown_seconds, x.observers, x.compile_seconds,
                    x.run_seconds);
}
inline auto fields(Tag, PhaseTimes& x)
{
    return std::tie(x.compile_ms, x.verify_ms, x.measure_ms);
}
inline auto fields(Tag, Outcome& x)
{
    return std::tie(x.status, x.message, x.verified, x.time_ms, x.samples_ms, x.observed, x.spent, x.doubts);
}

[[nodiscard]] bool is_sound(Tag, const DataType& type);
[[nodiscard]] bool is_sound(Tag, const Array& array);
[[nodiscard]] bool is_sound(Tag, const Plan& plan);

}  // namespace hone::detail::wire
