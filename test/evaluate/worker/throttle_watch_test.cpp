#include "evaluate/worker/throttle_watch.hpp"

#include <atomic>
#include <thread>

#include "support/check.hpp"

namespace hone::detail {
namespace {

/// What is said of a card that gives these readings, and then none.
std::string warnings_for(const std::vector<std::uint64_t>& readings)
{
    std::atomic<std::size_t> asked = 0;
    ThrottleWatch watch(
        [&] {
            const std::size_t index = asked++;
            return index < readings.size() ? readings[index] : 0;
        },
        0);
    std::string warnings;
    for (; asked <= readings.size(); std::this_thread::yield())
        warnings += watch.poll().value_or("");
    return warnings;
}

TEST_CASE("throttling is reported with its cause, when two readings in a row show it")
{
    constexpr std::uint64_t idle = 0x1, chosen_clocks = 0x2, power_cap = 0x4, heat = 0x20;
    CHECK_CONTAINS(warnings_for({0, power_cap, power_cap}), "at its power limit");
    CHECK_CONTAINS(warnings_for({heat, heat | idle}), "too hot");
    CHECK(warnings_for({power_cap, 0, power_cap}).empty());
    CHECK(warnings_for({idle, idle, chosen_clocks, chosen_clocks}).empty());
}

}  // namespace
}  // namespace hone::detail
