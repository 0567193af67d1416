#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hone/value.hpp"

namespace hone::detail {

/// A campaign's `search` section. Without a budget, the search covers the space.
struct SearchSettings {
    std::string strategy = "auto";
    Named<Value> options;
    std::uint64_t seed = 1;
    std::optional<std::uint64_t> max_evals;  ///< counts reused results too
    std::optional<double> fraction;          ///< of the space, rounded up
    std::optional<double> time_limit_seconds;
    std::optional<double> target;           ///< stop once the first objective is this good
    std::optional<std::uint64_t> patience;  ///< stop after this many results without a gain of 1%
};

/// A campaign's `measure` and `timeouts` sections.
struct MeasureSettings {
    std::optional<int> iterations;  ///< a fixed number of samples; adaptive without it
    std::optional<int> warmup;      ///< untimed runs after the checked one; adaptive without it
    bool cold_cache = false;
    double cooldown_seconds = 0;
    std::vector<std::string> observers;
    std::optional<double> compile_seconds;  ///< both adapt to the times seen unless they are given
    std::optional<double> run_seconds;
};

/// The values that each built-in observer gives, by the observer's name.
[[nodiscard]] inline const Named<std::vector<std::string>>& observer_values()
{
    static const Named<std::vector<std::string>> values{
        {"resources", {"local_bytes", "private_bytes", "registers", "spill_bytes"}},
        {"energy", {"energy_j", "power_w"}},
    };
    return values;
}

/// The values that every verified result gives: its worst absolute, relative, ULP and norm error.
[[nodiscard]] inline const std::vector<std::string>& error_values()
{
    static const std::vector<std::string> values{"error_abs", "error_rel", "error_ulp", "error_norm"};
    return values;
}

}  // namespace hone::detail
