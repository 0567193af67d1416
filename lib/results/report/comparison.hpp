#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/store/winner.hpp"

namespace hone::detail {

enum class Change {
    same,  ///< within the margin or the noise
    faster,
    slower,
    broken,   ///< it was good, and now has no good result
    fixed,    ///< the other way round
    failing,  ///< it has no good result on either side
    only_old,
    only_new,
};

[[nodiscard]] std::string_view to_string(Change change);

/// One campaign with one set of variables on one model of device, before and after.
struct Comparison {
    std::optional<WinnerEntry> before;
    std::optional<WinnerEntry> after;
    Change change = Change::same;
    std::optional<double> ratio;           ///< the new winner's `measure` over the old one's
    Objective measure;                     ///< the time, or the first objective where a winner has no time
    std::vector<std::string> differences;  ///< "device", "driver", and the parts of the identity that changed

    [[nodiscard]] const ProblemInfo& problem() const { return after ? after->problem : before->problem; }
    [[nodiscard]] bool is_paired() const { return before && after; }
    [[nodiscard]] bool is_regression() const { return change == Change::slower || change == Change::broken; }
};

/// A time has changed if it moved by more than `margin`, a fraction, and the two intervals do not overlap.
/// Where one side has a subject twice, the later is meant. With `across_devices`, the device is no part of a
/// subject, and a side that has one on two devices is an InputError.
[[nodiscard]] std::vector<Comparison> compare_entries(const std::vector<WinnerEntry>& before,
                                                      const std::vector<WinnerEntry>& after, double margin,
                                                      bool across_devices = false);

[[nodiscard]] std::string format_comparison_json(const std::vector<Comparison>& comparisons, double margin);

}  // namespace hone::detail
