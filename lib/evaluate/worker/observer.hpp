#pragma once

#include <functional>
#include <optional>
#include <span>

#include "backend/executor.hpp"

namespace hone::detail {

/// A candidate that has passed its check and been timed.
struct Subject {
    const Executor& executor;
    std::span<const std::string> build_logs;  ///< by program
    std::function<int()> run_burst;  ///< keeps the device busy for some milliseconds; gives the runs made
};

/// Measures something beside time, in the measuring worker. `observer_values()` names what each gives.
/// It leaves out what it cannot measure, and says why in `notices`.
using DeviceObserver = std::function<Metrics(const Subject& subject, std::vector<std::string>& notices)>;

/// Of several kernels, the most that any one needs.
[[nodiscard]] Metrics observe_resources(const Subject& subject, std::vector<std::string>& notices);
[[nodiscard]] DeviceObserver make_energy_observer(const Backend& backend);

/// `registers` and `spill_bytes` of one kernel, as far as a verbose build log of NVIDIA's tells them.
[[nodiscard]] Metrics resources_in_log(std::string_view log, const std::string& kernel);

/// `power_w` and `energy_j` a run, from a counter of joules that moves only a few times a second. The window
/// opens and closes on such a move. Nothing if the counter fails or stands still.
[[nodiscard]] Metrics measure_energy(const std::function<std::optional<double>()>& read_joules,
                                     const std::function<int()>& run_burst, double window_ms);

}  // namespace hone::detail
