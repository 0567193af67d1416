#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/verify/compare.hpp"

// Comparing rows whose order does not count. A row has one entry of each column's first dimension.

namespace hone::detail {

/// Sorts the rows by their integers, and then by their floats. NaN comes last.
void sort_rows(std::vector<Array>& columns);

struct WantedColumn {
    const Array* expected;
    const Acceptance* acceptance;
};

/// Rounding can sort two rows that are nearly tied in one number the other way round. This moves such rows of
/// `found` to the places of the expected rows that they match. Both must be sorted.
void pair_rows(std::vector<Array>& found, const std::vector<WantedColumn>& wanted);

/// Among many close values, losing one only moves the others to their neighbours' places, which a tolerance
/// forgives. So where nearly all of `found` are exactly rows of the reference, this counts them, and names
/// one that is missing. `found` must be sorted.
[[nodiscard]] std::optional<std::string> find_lost_row(const std::vector<Array>& found,
                                                       const std::vector<WantedColumn>& wanted);

}  // namespace hone::detail
