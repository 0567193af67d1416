// hone::ExpDist beside a plain kernel and the host reference, in double precision, in 2D and 3D:
//     expdist [DEVICE [POINTS]]
// It takes the winners in $HONE_DB or hone.db, else the shipped ones. Exits 1 if a cost is off by more than
// 1e-10, or if on a GPU Hone is under 1.5 times as fast as the plain kernel in 2D.

#include "hone/expdist.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include <fmt/format.h>

#include "backend/opencl/build.hpp"
#include "backend/opencl/devices.hpp"
#include "base/rounding.hpp"
#include "base/stopwatch.hpp"
#include "hone/tune.hpp"
#include "routines/expdist/reference.hpp"
#include "routines/registry.hpp"

namespace {

using namespace hone;
using namespace hone::detail;

constexpr double allowed_error = 1e-10;
constexpr double gpu_target = 1.5;

// One point of A a work-item, with the compiler's division and exponential. In 3D, B's scales come rotated.
// The grid's second dimension cuts B into slices, without which a large GPU is short of work-items.
const char* const plain_source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void plain(int m, int n, global const double* restrict a, global const double* restrict scale_a,
                  global const double* restrict b, global const double* restrict scale_b, global double* sums)
{
    const int i = get_global_id(0);
    if (i >= m)
        return;
    const int slice = get_global_id(1), length = (n - 1) / (int)get_global_size(1) + 1;
    double sum = 0;
    for (int j = slice * length, end = min(j + length, n); j < end; ++j) {
        const double x = a[i] - b[j], y = a[m + i] - b[n + j];
#if DIM == 2
        sum += exp(-(x * x + y * y) / (scale_a[i] + scale_b[j]));
#else
        global const double* s = scale_b + 9 * j;
        const double z = a[2 * m + i] - b[2 * n + j], xy = s[1], xz = s[2], yz = s[5];
        const double xx = s[0] + scale_a[2 * i], yy = s[4] + scale_a[2 * i], zz = s[8] + scale_a[2 * i + 1];
        const double cxx = yy * zz - yz * yz, cyy = xx * zz - xz * xz, czz = xx * yy - xy * xy;
        const double cxy = xz * yz - xy * zz, cxz = xy * yz - xz * yy, cyz = xy * xz - yz * xx;
        const double form = x * (cxx * x + 2 * (cxy * y + cxz * z)) + y * (cyy * y + 2 * cyz * z) + czz * z * z;
        sum += exp(-form / (xx * cxx + xy * cxy + xz * cxz));
#endif
    }
    sums[(size_t)slice * m + i] = sum;
})";

struct Timing {
    double time_ms = 0;
    double cost = 0;
};

/// The median of several runs, after one that may build. Slow work is run less often.
Timing time_of(const std::function<Timing()>& run)
{
    const int count = run().time_ms > 100 ? 3 : 15;
    std::vector<Timing> runs(count);
    std::ranges::generate(runs, run);
    std::ranges::sort(runs, {}, &Timing::time_ms);
    return runs[count / 2];
}

Timing wall_time_of(const std::function<double()>& run)
{
    const Stopwatch stopwatch;
    const double cost = run();
    return {stopwatch.elapsed_ms(), cost};
}

class Contest {
public:
    Contest(const DeviceContext& device, std::uint64_t dim, std::uint64_t points)
        : device_(device), queue_(device.context, device.device, CL_QUEUE_PROFILING_ENABLE),
          problem_{.m = points, .n = points, .dim = dim}
    {
        const auto routine = routine_kinds().at("expdist").make(problem_.variables(), device.info);
        for (const Argument& argument : routine->plan(routine->defaults()).arguments) {
            if (argument.has_memory() && argument.role == Role::input) {
                inputs_.set(argument.name, routine->make_input(argument, Random(1, inputs_.size())));
                buffers_.set(argument.name, buffer_of(inputs_.at(argument.name).bytes));
            }
        }
        if (dim == 3)
            std::ranges::copy(inputs_.at("rotation").as<double>(), rotation_.begin());
    }

    /// Prints the figures, and returns whether they pass.
    bool hold()
    {
        const Timing reference = wall_time_of([&] { return expdist_reference(problem_, inputs_); });
        const Timing plain = time_plain();
        fmt::print("{}D, {} x {} points\n", problem_.dim, problem_.m, problem_.n);
        bool is_right = true;
        const auto show = [&](const char* name, const Timing& timing) {
            const double error = std::abs(timing.cost / reference.cost - 1);
            is_right &= error <= allowed_error;
            fmt::print(
                "  {:20}{:10.3f} ms {:8.3f} G pairs/s {:7.2f} x plain {:8.1f} x reference  error {:.0e}\n",
                name, timing.time_ms, static_cast<double>(problem_.m * problem_.n) / timing.time_ms / 1e6,
                plain.time_ms / timing.time_ms, reference.time_ms / timing.time_ms, error);
        };
        show("host reference", reference);
        show("plain kernel", plain);
        ExpDist expdist(queue_, {.dim = static_cast<int>(problem_.dim)});
        ExpDist column(queue_, {.dim = static_cast<int>(problem_.dim), .capacity = 0});
        const Timing ours = time_object(expdist);
        show("hone", ours);
        show("hone, column kernel", time_object(column));
        fmt::print("  {}\n", to_string(expdist.choice()));
        show_small_calls(expdist);

        const bool has_target = device_.info.type == "gpu" && problem_.dim == 2;
        if (has_target)
            fmt::print("  the target is {} x plain\n", gpu_target);
        return is_right && (!has_target || plain.time_ms >= gpu_target * ours.time_ms);
    }

private:
    [[nodiscard]] cl::Buffer buffer_of(Bytes bytes) const
    {
        return {device_.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data()};
    }

    [[nodiscard]] PointCloud cloud(const std::string& name, std::uint64_t count) const
    {
        return {count, buffers_.at(name)(), buffers_.at("scale_" + name)()};
    }

    /// The whole call, from the host.
    Timing time_object(ExpDist& expdist) const
    {
        const PointCloud a = cloud("a", problem_.m), b = cloud("b", problem_.n);
        return time_of(
            [&] { return wall_time_of([&] { return expdist.cost_with_rotated_scales(a, b, rotation_); }); });
    }

    void show_small_calls(ExpDist& expdist) const
    {
        const std::uint64_t count = std::min<std::uint64_t>(problem_.m, 500);
        const PointCloud a = cloud("a", count), b = cloud("b", count);
        const auto each_us = [&](std::size_t batch) {
            const std::vector transforms(batch, RigidTransform{rotation_});
            const Timing timing =
                time_of([&] { return wall_time_of([&] { return expdist.costs(a, b, transforms).back(); }); });
            return 1e3 * timing.time_ms / static_cast<double>(batch);
        };
        fmt::print("  {0} x {0} points: {1:.1f} us a transform alone, {2:.1f} us in a batch of 256\n", count,
                   each_us(1), each_us(256));
    }

    [[nodiscard]] cl::Buffer rotated_scales() const
    {
        Array rotated = Array::zeros({Scalar::f64}, {problem_.n, 9});
        const std::span<const double> scales = inputs_.at("scale_b").as<double>();
        for (std::size_t i = 0; i < rotated.scalar_count(); ++i)
            for (std::size_t k = 0; k < 3; ++k)
                rotated.as<double>()[i] +=
                    rotation_.at(i % 9 / 3 * 3 + k) * scales[i / 9 * 2 + k / 2] * rotation_.at(i % 3 * 3 + k);
        return buffer_of(rotated.bytes);
    }

    /// The kernel alone, without its final sum, at its best size of work-group and number of slices.
    [[nodiscard]] Timing time_plain() const
    {
        const Program program{std::make_shared<const std::string>(plain_source),
                              {{"DIM", std::to_string(problem_.dim)}}};
        cl::Kernel kernel(build_or_throw(device_, program), "plain");
        constexpr std::size_t max_slices = 32;
        const std::array memory{buffers_.at("a"), buffers_.at("scale_a"), buffers_.at("b"),
                                problem_.dim == 2 ? buffers_.at("scale_b") : rotated_scales(),
                                buffer_of(Bytes(max_slices * problem_.m * sizeof(double)))};
        kernel.setArg(0, static_cast<cl_int>(problem_.m));
        kernel.setArg(1, static_cast<cl_int>(problem_.n));
        for (cl_uint i = 0; i < memory.size(); ++i)
            kernel.setArg(2 + i, memory.at(i));

        std::vector<Timing> timings;
        using Shapes = std::vector<std::array<std::size_t, 2>>;
        const Shapes on_gpu{{32, 1}, {64, 1}, {128, 1}, {256, 1}, {64, max_slices}, {256, max_slices}};
        for (const auto& shape : device_.info.type == "gpu" ? on_gpu : Shapes{{64, 1}}) {
            const std::size_t width = shape[0], slices = shape[1];
            std::vector<double> sums(slices * problem_.m);
            timings.push_back(time_of([&] {
                cl::Event done;
                check(queue_.enqueueNDRangeKernel(kernel, cl::NullRange,
                                                  {round_up(problem_.m, width), slices}, {width, 1}, nullptr,
                                                  &done),
                      "launching the plain kernel");
                check(cl::copy(queue_, memory.back(), sums.begin(), sums.end()), "reading its sums");
                const auto time_ns = done.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                     done.getProfilingInfo<CL_PROFILING_COMMAND_START>();
                return Timing{static_cast<double>(time_ns) / 1e6,
                              std::accumulate(sums.begin(), sums.end(), 0.0)};
            }));
        }
        return std::ranges::min(timings, {}, &Timing::time_ms);
    }

    const DeviceContext& device_;
    cl::CommandQueue queue_;
    ExpDistProblem problem_;
    Named<Array> inputs_;
    Named<cl::Buffer> buffers_;
    std::array<double, 9> rotation_ = RigidTransform{}.rotation;
};

int hold_contests(std::span<char*> arguments)
{
    const DeviceContext device = open_device(
        select_devices(describe_all_devices(), arguments.empty() ? "" : arguments[0]).front().index);
    const std::uint64_t points = arguments.size() > 1        ? std::strtoull(arguments[1], nullptr, 10)
                                 : device.info.type == "gpu" ? 40000
                                                             : 8192;
    if (points == 0 || arguments.size() > 2)
        throw InputError("usage: expdist [DEVICE [POINTS]]");
    fmt::print("{}\n", device.info.name);
    bool has_passed = true;
    for (const std::uint64_t dim : {2, 3})
        has_passed &= Contest(device, dim, points).hold();
    return has_passed ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv)
{
    try {
        return hold_contests(std::span(argv, argc).subspan(1));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
