// The host time of a warm TunedKernel launch beside that of a raw enqueue, on the device in $HONE_DEVICE or
// else the strongest. Exits 1 if a launch costs 2 us more.

#include <algorithm>
#include <chrono>
#include <functional>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "hone/hone.hpp"
#include "hone/opencl.hpp"

namespace {

constexpr int batch_size = 200;
constexpr int batch_count = 201;
constexpr double allowed_us = 2;
constexpr int count = 64;

const char* const code = R"(kernel void saxpy(global float* y, global const float* x, float a, int n)
{
    if (get_global_id(0) < n)
        y[get_global_id(0)] += a * x[get_global_id(0)];
})";

struct Way {
    const char* name;
    std::function<void()> launch;
    std::vector<double> times_us;
};

/// The queue is held back, so that the driver's threads do not compete with the one that is timed.
double time_batch_us(const cl::Context& context, const cl::CommandQueue& queue, const Way& way)
{
    cl::UserEvent gate(context);
    const std::vector<cl::Event> after{gate};
    queue.enqueueMarkerWithWaitList(&after);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch_size; ++i)
        way.launch();
    const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
    gate.setStatus(CL_COMPLETE);
    queue.finish();
    return spent.count() / batch_size;
}

hone::Campaign saxpy_campaign()
{
    return hone::CampaignBuilder("saxpy")
        .buffer("y", {.shape = {count}, .role = hone::ArgumentRole::inout})
        .buffer("x", {.shape = {count}})
        .scalar("a", "float", 2)
        .scalar("n", "int", count)
        .kernel({.name = "saxpy", .code = code, .global = {count}, .local = {count}})
        .build();
}

int compare_ways()
{
    const auto [context, device, info] = hone::detail::open_device(
        hone::select_devices(hone::detail::describe_all_devices(), "").front().index);
    const cl::CommandQueue queue(context, device);
    std::vector<float> zeros(count);
    const cl::Buffer x(context, zeros.begin(), zeros.end(), true),
        y(context, zeros.begin(), zeros.end(), false);
    const hone::TunedKernel tuned(saxpy_campaign(), queue, {.database = ":memory:", .use_cache = false});

    cl::Kernel kernel(cl::Program(context, code, true), "saxpy");
    const auto set_arguments = [&] {
        kernel.setArg(0, y);
        kernel.setArg(1, x);
        kernel.setArg(2, 2.0f);
        kernel.setArg(3, count);
    };
    const auto enqueue = [&] {
        cl::Event done;
        if (queue.enqueueNDRangeKernel(kernel, cl::NullRange, count, count, nullptr, &done) != CL_SUCCESS)
            throw hone::Error("the raw enqueue failed");
    };
    set_arguments();
    std::vector<Way> ways{{"raw enqueue, arguments already set", enqueue},
                          {"raw enqueue, setting 4 arguments", [&] { set_arguments(), enqueue(); }},
                          {"TunedKernel, passing 4 arguments", [&] { tuned(y, x, 2.0f, count); }}};
    for (int batch = 0; batch < batch_count; ++batch)
        for (Way& way : ways)
            way.times_us.push_back(time_batch_us(context, queue, way));

    fmt::print("{}: host time a launch, the median of {} batches of {}\n",
               queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_NAME>(), batch_count, batch_size);
    for (Way& way : ways) {
        std::ranges::sort(way.times_us);
        fmt::print("  {}  {:.2f} us\n", way.name, way.times_us[batch_count / 2]);
    }
    const double extra_us = ways.back().times_us[batch_count / 2] - ways.front().times_us[batch_count / 2];
    fmt::print("TunedKernel adds {:.2f} us; the limit is {} us\n", extra_us, allowed_us);
    return extra_us < allowed_us ? 0 : 1;
}

}  // namespace

int main()
{
    try {
        return compare_ways();
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 2;
    }
}
