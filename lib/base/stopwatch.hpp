#pragma once

#include <chrono>

namespace hone::detail {

/// Wall time since it was made.
class Stopwatch {
public:
    [[nodiscard]] double elapsed_ms() const
    {
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace hone::detail
