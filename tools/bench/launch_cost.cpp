// The host time of a call through Hone beside that of a raw enqueue, on the device in $HONE_DEVICE or else
// the strongest, and the memory that a million sizes take. Exits 1 if a size seen before adds 1 us or a new
// one 20.

#include <algorithm>
#include <chrono>
#include <functional>

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "backend/opencl/devices.hpp"
#include "base/os/file.hpp"
#include "base/os/process.hpp"
#include "campaign/bundle/bundle.hpp"
#include "hone/compensated.hpp"
#include "hone/gemm.hpp"
#include "hone/hone.h"
#include "hone/hone.hpp"
#include "hone/opencl.hpp"
#include "search/sizes/few_configs.hpp"

namespace {

using namespace hone::detail;

constexpr int batch_size = 200;
constexpr int batch_count = 101;
constexpr double allowed_seen_us = 1, allowed_new_us = 20;
constexpr int largest = 1 << 16;

const char* const code = R"(kernel void saxpy(global float* y, global const float* x, float a, int n)
{
    const int i = get_global_id(0);
    if (i < n)
        y[i] += a * x[i];
})";

/// Tuned at 32 sizes, with a rule.
std::string saxpy_bundle()
{
    const hone::Campaign campaign =
        hone::CampaignBuilder("saxpy")
            .variable("n", 64)
            .variable("a", 2)
            .parameter("block", {16, 32, 64, 128})
            .constraint("block <= max(n, 64)")
            .buffer("y", {.shape = {"n"}, .role = hone::ArgumentRole::inout})
            .buffer("x", {.shape = {"n"}})
            .scalar("factor", "float", "a")
            .scalar("count", "int", "n")
            .kernel({.name = "saxpy", .code = code, .global = {"n"}, .local = {"block"}})
            .expected("y", "y[i] + a * x[i]")
            .build();
    const TemporaryFolder folder;
    hone::TuneOptions options{.database = folder.path() / "hone.db"};
    for (int i = 1; i <= 32; ++i)
        options.sizes.push_back({{"n", 60 * i * i}});
    std::ignore = hone::tune_all(campaign, options);

    const Store store(options.database, Store::Access::read);
    std::vector<TunedSize> sizes;
    for (const StoredProblem& problem : store.problems())
        sizes.push_back({winner_entry_of(store, problem), store.results(problem.id)});
    return format_bundle(pack_bundle(CampaignState::of(campaign).file, keep_few_configs(sizes, 8).entries));
}

struct Way {
    const char* name;
    std::function<void(int)> call;  ///< is given a number that grows by one each time
    std::size_t base = 0;           ///< the way that it is compared with
    double allowed_us = 0;
    std::vector<double> times_us{};

    [[nodiscard]] double median_us() const { return median(times_us); }
};

/// The queue is held back, so that the driver's threads do not compete with the one that is timed.
double time_batch_us(const cl::Context& context, const cl::CommandQueue& queue, const Way& way, int first)
{
    cl::UserEvent gate(context);
    const std::vector<cl::Event> after{gate};
    queue.enqueueMarkerWithWaitList(&after);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch_size; ++i)
        way.call(first + i);
    const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
    gate.setStatus(CL_COMPLETE);
    queue.finish();
    return spent.count() / batch_size;
}

bool time_ways(const cl::Context& context, const cl::CommandQueue& queue, std::vector<Way> ways)
{
    for (int batch = 0; batch < batch_count; ++batch)
        for (Way& way : ways)
            way.times_us.push_back(time_batch_us(context, queue, way, batch * batch_size));
    bool is_within = true;
    for (const Way& way : ways) {
        const double extra_us = way.median_us() - ways[way.base].median_us();
        fmt::print("  {:46} {:6.2f} us{}\n", way.name, way.median_us(),
                   way.allowed_us > 0
                       ? fmt::format(", which adds {:.2f}; the limit is {}", extra_us, way.allowed_us)
                       : "");
        is_within &= way.allowed_us == 0 || extra_us < way.allowed_us;
    }
    return is_within;
}

void show_memory(const hone::TunedKernel& tuned, const cl::CommandQueue& queue, const cl::Buffer& y,
                 const cl::Buffer& x)
{
    for (int size = 1; size <= 1'000'000; ++size) {
        tuned.at({{"n", 1 + size % 1000}, {"a", size / 1000}})(y, x);
        if (size % 1000 == 0)
            queue.finish();
        if (size == 10'000 || size == 100'000 || size == 1'000'000)
            fmt::print("  after {} sizes the process has {:.1f} MB\n", size,
                       1e-6 * static_cast<double>(resident_bytes(own_process_id())));
    }
}

int compare_ways()
{
    const std::string bundle = saxpy_bundle();
    const DeviceContext device = open_device(hone::select_devices(describe_all_devices(), "").front().index);
    const cl::CommandQueue queue(device.context, device.device);
    std::vector<float> zeros(largest);
    const cl::Buffer x(queue, zeros.begin(), zeros.end(), true), y(queue, zeros.begin(), zeros.end(), false);

    cl::Kernel kernel(cl::Program(device.context, code, true), "saxpy");
    kernel.setArg(0, y);
    kernel.setArg(1, x);
    kernel.setArg(2, 2.0f);
    kernel.setArg(3, 64);
    const auto raw = [&](int) {
        cl::Event done;
        check(queue.enqueueNDRangeKernel(kernel, cl::NullRange, 64, 64, nullptr, &done), "the raw enqueue");
    };

    const hone::Bundle loaded = hone::Bundle::from_bytes(bundle.data(), bundle.size());
    const hone::TunedKernel tuned(loaded, queue), ever_new(loaded, queue);
    hone_kernel* from_c = nullptr;
    hone_kernel_open_memory(bundle.data(), bundle.size(), queue(), &from_c);
    const auto call_from_c = [&](int number) {
        const hone_variable n{"n", 1 + number % 50};
        const std::array<hone_argument, 2> arguments{{{sizeof(cl_mem), static_cast<const void*>(&y())},
                                                      {sizeof(cl_mem), static_cast<const void*>(&x())}}};
        cl::Event done;
        if (hone_kernel_launch(from_c, 1, &n, 2, arguments.data(), 0, nullptr, &done()) != HONE_OK)
            throw hone::Error(hone_last_error());
    };
    fmt::print("{}: host time a call, the median of {} batches of {}\n", device.info.name, batch_count,
               batch_size);
    bool is_within = time_ways(device.context, queue,
                               {{"raw enqueue, with its arguments already set", raw},
                                {"TunedKernel at one size, passing 4 arguments",
                                 [&](int) { tuned(y, x, 2.0f, 64); }, 0, allowed_seen_us},
                                {"TunedKernel::at, over 50 sizes seen before",
                                 [&](int i) { tuned.at({{"n", 1 + i % 50}})(y, x); }, 0, allowed_seen_us},
                                {"hone_kernel_launch, over the same", call_from_c, 0, allowed_seen_us},
                                {"TunedKernel::at, a new size each time",
                                 [&](int i) { ever_new.at({{"n", 1 + i}})(y, x); }, 0, allowed_new_us}});
    hone_kernel_close(from_c);

    // The sides come round again only after the cache has dropped them, and by then their programs are built.
    const auto product = [&](int rows, int offset) {
        const auto m = static_cast<std::uint64_t>(rows), start = static_cast<std::uint64_t>(offset);
        hone::gemm(queue, {.buffer = x(), .rows = m, .columns = 8, .offset = start}, {x(), 8, 8},
                   {y(), m, 8});
    };
    const auto total = [&](int count) { hone::sum(queue, {x(), static_cast<std::uint64_t>(count)}, y); };
    is_within &= time_ways(
        device.context, queue,
        {{"gemm at one size", [&](int) { product(2000, 0); }},
         {"gemm at a new offset each time", [&](int i) { product(2000, 16 * (i % 2000)); }, 0,
          allowed_seen_us},
         {"gemm at a new size each time", [&](int i) { product(1001 + i % 2000, 0); }, 0, allowed_new_us},
         {"sum at one size", [&](int) { total(100); }},
         {"sum at a new size each time", [&](int i) { total(101 + i % 2000); }, 3, allowed_new_us}});
    show_memory(tuned, queue, y, x);
    return is_within ? 0 : 1;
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
