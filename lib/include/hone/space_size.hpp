#pragma once

namespace hone {

struct SpaceSize {
    double valid = 0;  ///< configurations that meet the constraints
    double total = 0;  ///< combinations of values
    bool is_estimate = false;
};

}  // namespace hone
