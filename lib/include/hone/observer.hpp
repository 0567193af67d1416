#pragma once

#include <string>
#include <vector>

#include "hone/export.hpp"
#include "hone/value.hpp"

namespace hone {

/// Measures something beside time, for a campaign's metrics and objectives to use by name.
///
/// Hone calls it around the timed runs of each good configuration, in the calling process but on another
/// thread. With several devices, it watches one at a time.
class HONE_API Observer {
public:
    virtual ~Observer() = default;

    [[nodiscard]] virtual std::vector<std::string> names() const = 0;

    virtual void start() {}

    /// Leaves out a value that it could not measure.
    [[nodiscard]] virtual Metrics stop(const std::vector<double>& samples_ms) = 0;
};

}  // namespace hone
