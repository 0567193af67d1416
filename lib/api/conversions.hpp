#pragma once

#include "hone/result.hpp"
#include "plan/problem.hpp"
#include "search/tuner/tuner.hpp"

// Between the installed types and the internal ones.

namespace hone::detail {

[[nodiscard]] Array array_of(const HostArray& array);
[[nodiscard]] HostArray host_array_of(Array array);
[[nodiscard]] Named<Array> arrays_of(const Arrays& arrays);
[[nodiscard]] Arrays host_arrays_of(Named<Array> arrays);

[[nodiscard]] Result result_of(const Problem& problem, const Trial& trial);

/// A Tuning that says what the problem is, and has no results.
[[nodiscard]] Tuning heading_of(const Problem& problem);

/// `wall_ms` includes whatever came before and after the tuner.
void fill_in(Tuning& tuning, const Problem& problem, const TunerResult& result, double wall_ms);

/// Marks what a search offers as provisional, and not verified, unless it has passed the final checks.
void gate_winners(Tuning& tuning, const TunerResult& result);

/// The valid configuration with these values, and defaults for the rest. Throws InputError with the reason
/// that there is none.
[[nodiscard]] ValueIndices resolve_config(const Problem& problem, const Configuration& values);

}  // namespace hone::detail
