// A loop of 1,000 short launches as Hone runs it, beside the same loop written by hand, on the device in
// $HONE_DEVICE or else the strongest. Exits 1 if Hone's takes over 5% longer.

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "base/stopwatch.hpp"
#include "hone/hone.hpp"
#include "hone/opencl.hpp"
#include "plan/timing/statistics.hpp"

namespace {

using hone::detail::median;

constexpr int launches = 1000;
constexpr int count = 4096;
constexpr int group = 128;
constexpr int rounds = 21;
constexpr int samples = 9;
constexpr double allowed_ratio = 1.05;

const char* const code = R"(kernel void advance(global int* next, global const int* field, int step)
{
    next[get_global_id(0)] = field[get_global_id(0)] + step;
})";

hone::Campaign loop_campaign()
{
    const auto body = hone::Steps()
                          .kernel({.name = "advance",
                                   .code = code,
                                   .args = {"next", "field", "now"},
                                   .global = {count},
                                   .local = {group},
                                   .values = {{"now", "int", "step"}}})
                          .swap("field", "next");
    return hone::CampaignBuilder("loop")
        .variable("steps", launches)
        .buffer("field", {.type = "int", .shape = {count}, .role = hone::ArgumentRole::inout})
        .buffer("next", {.type = "int", .shape = {count}, .role = hone::ArgumentRole::scratch})
        .steps(hone::Steps().loop({"step", "range(steps)"}, body))
        .expected("field", "field[i] + steps * (steps - 1) // 2")
        .measure({.iterations = samples})
        .build();
}

/// Only the first and the last launch make events.
std::pair<cl::Event, cl::Event> enqueue_by_hand(const cl::CommandQueue& queue, const cl::Kernel& kernel,
                                                cl_mem field, cl_mem next)
{
    constexpr std::size_t global = count, local = group;
    std::pair<cl::Event, cl::Event> ends;
    for (int step = 0; step < launches; ++step, std::swap(field, next)) {
        clSetKernelArg(kernel(), 0, sizeof(cl_mem), static_cast<const void*>(&next));
        clSetKernelArg(kernel(), 1, sizeof(cl_mem), static_cast<const void*>(&field));
        clSetKernelArg(kernel(), 2, sizeof step, &step);
        cl_event* event = step == 0 ? &ends.first() : step + 1 == launches ? &ends.second() : nullptr;
        hone::detail::check(
            clEnqueueNDRangeKernel(queue(), kernel(), 1, nullptr, &global, &local, 0, nullptr, event),
            "launching by hand");
    }
    return ends;
}

bool report(const char* what, const std::vector<double>& hone_ms, const std::vector<double>& hand_ms)
{
    std::vector<double> ratios(hone_ms.size());
    std::ranges::transform(hone_ms, hand_ms, ratios.begin(), std::divides{});
    fmt::print("  {}: {:.3f} ms against {:.3f} by hand; the median ratio is {:.3f}\n", what, median(hone_ms),
               median(hand_ms), median(ratios));
    return median(ratios) <= allowed_ratio;
}

int compare_loops()
{
    const hone::Device chosen = hone::select_devices(hone::detail::describe_all_devices(), "").front();
    const hone::detail::DeviceContext device = hone::detail::open_device(chosen.index);
    const cl::CommandQueue queue(device.context, device.device),
        profiled(device.context, device.device, CL_QUEUE_PROFILING_ENABLE);
    std::vector<int> zeros(count);
    const cl::Buffer field(queue, zeros.begin(), zeros.end(), false),
        next(queue, zeros.begin(), zeros.end(), false);
    const cl::Kernel kernel(cl::Program(device.context, code, true), "advance");
    const hone::Campaign campaign = loop_campaign();
    const hone::TunedKernel tuned(campaign, queue, {.database = ":memory:", .use_cache = false});

    hone::Session session;
    std::vector<double> tuner_ms, profiled_ms, tuned_ms, hand_ms;
    for (int round = 0; round < rounds; ++round) {
        const hone::Result result = session.run(campaign, {.database = ":memory:"}).results.at(0);
        if (!result.verified)
            throw hone::Error("the loop is wrong: " + result.message);
        tuner_ms.push_back(result.time_ms);
        std::vector<double> times_ms;
        for (int sample = 0; sample < samples; ++sample) {
            const auto [first, last] = enqueue_by_hand(profiled, kernel, field(), next());
            last.wait();
            times_ms.push_back(1e-6 *
                               static_cast<double>(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                                   first.getProfilingInfo<CL_PROFILING_COMMAND_START>()));
        }
        profiled_ms.push_back(median(times_ms));
        for (int sample = 0; sample < samples; ++sample) {
            const hone::detail::Stopwatch through_hone;
            tuned(field).wait();
            tuned_ms.push_back(through_hone.elapsed_ms());
            const hone::detail::Stopwatch by_hand;
            enqueue_by_hand(queue, kernel, field(), next()).second.wait();
            hand_ms.push_back(by_hand.elapsed_ms());
        }
    }
    fmt::print("{}: {} launches of {} work-items, interleaved\n", chosen.name, launches, count);
    const bool is_tuner_close = report("the tuner's time, by the device's clock", tuner_ms, profiled_ms);
    return report("TunedKernel, by the host's clock", tuned_ms, hand_ms) && is_tuner_close ? 0 : 1;
}

}  // namespace

int main()
{
    try {
        return compare_loops();
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 2;
    }
}
