#include <future>
#include <thread>

#include "backend/driver.hpp"
#include "base/stopwatch.hpp"
#include "evaluate/worker/nvml.hpp"
#include "evaluate/worker/observer.hpp"

namespace hone::detail {
namespace {

using ReadJoules = std::function<std::optional<double>()>;

/// Waits for the counter's next move.
std::optional<double> next_reading(const ReadJoules& read_joules)
{
    const auto before = read_joules();
    for (const Stopwatch waiting; before && waiting.elapsed_ms() < 2000;) {
        if (const auto now = read_joules(); now != before)
            return now;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return std::nullopt;
}

std::optional<double> watts_over(const ReadJoules& read_joules, double window_ms)
{
    // The first move still holds time from before the load began.
    const auto first = next_reading(read_joules) ? next_reading(read_joules) : std::nullopt;
    if (!first)
        return std::nullopt;
    const Stopwatch window;
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(window_ms));
    const auto last = next_reading(read_joules);
    return last ? std::optional((*last - *first) / window.elapsed_ms() * 1000) : std::nullopt;
}

class EnergyObserver {
public:
    explicit EnergyObserver(const Backend& backend)
    {
        obstacle_ = driver_traits(backend.device()).has_nvml
                        ? card_.emplace(backend.uuid()).obstacle()
                        : "they are read through NVML, which serves NVIDIA GPUs only";
    }

    Metrics operator()(const Subject& subject, std::vector<std::string>& notices)
    {
        const auto read_joules = [this] { return card_->joules(); };
        Metrics values = obstacle_.empty() ? measure_energy(read_joules, subject.run_burst, 800) : Metrics{};
        if (values.empty() && obstacle_.empty())
            obstacle_ = "this GPU has no working energy counter";
        if (values.empty())
            notices.push_back("energy_j and power_w are unavailable: " + obstacle_);
        return values;
    }

private:
    std::optional<NvmlCard> card_;
    std::string obstacle_;
};

}  // namespace

Metrics measure_energy(const ReadJoules& read_joules, const std::function<int()>& run_burst, double window_ms)
{
    // Reading the counter takes milliseconds, in which the device must not fall idle.
    auto reading = std::async(std::launch::async, [&] { return watts_over(read_joules, window_ms); });
    const Stopwatch loaded;
    double runs = 0;
    do {
        runs += run_burst();
    } while (reading.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
    const double seconds_a_run = loaded.elapsed_ms() / 1000 / runs;
    const auto watts = reading.get();
    return watts ? Metrics{{"energy_j", *watts * seconds_a_run}, {"power_w", *watts}} : Metrics{};
}

DeviceObserver make_energy_observer(const Backend& backend)
{
    return EnergyObserver(backend);
}

}  // namespace hone::detail
