#pragma once

#include <string>

namespace hone {

/// A value to minimise or maximise: `time`, a metric or an observed value.
struct Objective {
    std::string name = "time";
    bool maximize = false;

    bool operator==(const Objective&) const = default;
};

}  // namespace hone
