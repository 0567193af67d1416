#pragma once

#include <span>

#include "campaign/steps.hpp"

namespace hone::detail {

/// The most launches, fills and copies in one run. A loop whose `until` reads a buffer counts for one round.
inline constexpr std::uint64_t max_commands = 1'000'000;

/// The steps that this configuration can reach, with the arguments that they name and every checked output.
/// `types`, by name, stand in for the arguments' own. Throws InputError on a mistake in any round that can be
/// foreseen.
[[nodiscard]] Plan make_plan(const StepList& list, const ArgumentTable& arguments,
                             const Configuration& values, const Named<DataType>& types = {});

/// The expression as plain data, with all that it reads but `slots` and buffers settled by `values`.
/// `scope` is what it was read against, and has the fields of `buffers`.
[[nodiscard]] Deferred defer(const Expression& expression, const Scope& scope, const Configuration& values,
                             std::span<const std::string> slots, const Named<Fields>& buffers = {});

}  // namespace hone::detail
