// capture-cost HONE: what `hone capture` adds to a launch that it does not record, on the device in
// $HONE_DEVICE or else the strongest. It runs itself, with and without capture. Exits 1 if that is 5 us or
// more.

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/format.h>

#include "backend/opencl/build.hpp"
#include "backend/opencl/devices.hpp"
#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "hone/tune.hpp"

namespace {

using namespace hone::detail;

constexpr std::array ways{"in batches of 200, wall time", "in batches of 200, the calling thread's CPU time",
                          "each waited for, wall time", "each waited for, the calling thread's CPU time"};
constexpr std::array batch_sizes{200, 1};
constexpr int launches_per_way = 10'000;
constexpr int rounds = 5;
constexpr double allowed_us = 5;

double median_of(std::vector<double> values)
{
    std::ranges::sort(values);
    return values[values.size() / 2];
}

double thread_time_us()
{
    timespec now{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e6 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e3;
}

/// Prints each way's mean time for a launch, with the setting of its four arguments.
void time_launches()
{
    const DeviceContext device = open_device(hone::select_devices(describe_all_devices(), "")[0].index);
    const cl::CommandQueue queue(device.context, device.device);
    const auto source =
        std::make_shared<const std::string>("kernel void saxpy(global float* y, global float* x, float a, "
                                            "int n) { y[get_global_id(0) % n] = a; }");
    cl::Kernel kernel(build_or_throw(device, {source}), "saxpy");
    const cl::Buffer y(device.context, CL_MEM_READ_WRITE, 256), x(device.context, CL_MEM_READ_WRITE, 256);
    const auto launch = [&](int count, int batch_size) {
        for (int i = 1; i <= count; ++i) {
            kernel.setArg(0, y);
            kernel.setArg(1, x);
            kernel.setArg(2, 2.0F);
            kernel.setArg(3, 64);
            check(queue.enqueueNDRangeKernel(kernel, cl::NullRange, 64, 64), "launching");
            if (i % batch_size == 0)
                check(queue.finish(), "waiting");
        }
    };
    for (const int batch_size : batch_sizes) {
        // These hold the launches that are recorded.
        launch(launches_per_way / 10, batch_size);
        const Stopwatch watch;
        const double start_us = thread_time_us();
        launch(launches_per_way, batch_size);
        fmt::print("{}\n{}\n", 1000 * watch.elapsed_ms() / launches_per_way,
                   (thread_time_us() - start_us) / launches_per_way);
    }
    fmt::print("{}", device.info.name);
}

int compare(const std::string& self, const std::string& hone)
{
    const TemporaryFolder folder;
    const std::array<Command, 2> commands{
        {{{self}}, {{hone, "capture", "-q", "-o", folder.path(), "--", self}}}};
    std::array<std::array<std::vector<double>, 2>, ways.size()> times_us;
    std::string device;
    for (std::size_t run = 0; run < rounds * commands.size(); ++run) {
        const CommandResult result = run_command(commands.at(run % 2), 300);
        if (!result.exit.is_success())
            throw hone::Error(result.err);
        const std::vector<std::string> lines = split(result.out, '\n');
        for (std::size_t way = 0; way < ways.size(); ++way)
            times_us.at(way).at(run % 2).push_back(std::stod(lines.at(way)));
        device = lines.back();
    }
    bool is_cheap = true;
    for (std::size_t way = 0; way < ways.size(); ++way) {
        const double alone = median_of(times_us.at(way)[0]), captured = median_of(times_us.at(way)[1]);
        fmt::print("{}, {}: {:.2f} us alone, {:.2f} us under capture\n", device, ways.at(way), alone,
                   captured);
        is_cheap &= captured - alone < allowed_us;
    }
    return is_cheap ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv)
{
    try {
        if (argc > 1)
            return compare(argv[0], argv[1]);
        time_launches();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
