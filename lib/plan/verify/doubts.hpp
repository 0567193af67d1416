#pragma once

#include <optional>
#include <string>

#include "plan/verify/compare.hpp"

namespace hone::detail {

/// Tests a comparison by offering it answers that hold no work. If one would pass, says which, in words that
/// follow "the check of 'y' proves little: ".
[[nodiscard]] std::optional<std::string> find_doubt(Scalar output, const Array& expected,
                                                    const Acceptance& acceptance);

}  // namespace hone::detail
