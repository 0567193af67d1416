// sum [DEVICE [LOG2_N]]: times hone::sum and hone::dot on 2^28 floats beside a copy, and gives their
// error on ill-conditioned data beside that of sums on the host. They take winners from $HONE_DB and the
// shipped ones. Exits 1 if a result is wrong, or if a GPU reads at less than 0.85 of its copy's bandwidth.

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "backend/opencl/build.hpp"
#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "hone/compensated.hpp"
#include "hone/tune.hpp"
#include "plan/timing/statistics.hpp"
#include "routines/sum/plan.hpp"
#include "routines/sum/reference.hpp"

namespace {

using namespace hone;
using namespace hone::detail;

constexpr double wanted_share = 0.85;
constexpr int round_count = 9;

/// The second half repeats the first in another order, times `sign`. So all the terms of x cancel, alone or
/// times those of y, but for the few that are nudged.
Array mirrored_floats(std::uint64_t n, float sign, std::uint64_t seed)
{
    Array array = generate_array({Scalar::f32}, {n}, seed, [](std::size_t, Random& random) {
        return std::ldexp(random.uniform(-1, 1), -static_cast<int>(random.below(32)));
    });
    const auto values = array.as<float>();
    const std::uint64_t half = n / 2;
    // Whole cache lines move together, which is quicker.
    for (std::uint64_t i = 0; i < half; ++i)
        values[half + i] = sign * values[(i / 16 * 7919 * 16 + i % 16) % half];
    for (std::uint64_t i = 0; i < n && sign < 0; i += n / 64)
        values[i] += 1e-11F * static_cast<float>(n);
    return array;
}

/// Adds runs of terms in order, and then the runs' sums.
template <class Sum>
double add_on_host(const SumProblem& problem, const Array& x, const Array& y, std::uint64_t run)
{
    const auto lefts = x.as<float>(), rights = y.as<float>();
    Sum total = 0;
    for (std::uint64_t start = 0; start < problem.n; start += run) {
        Sum part = 0;
        for (std::uint64_t i = start; i < std::min(start + run, problem.n); ++i)
            part += static_cast<Sum>(lefts[i]) * (problem.is_dot ? rights[i] : 1);
        total += part;
    }
    return total;
}

/// False if `got` is outside the routine's bound.
bool report_error(const SumProblem& problem, const Array& x, const Array& y, std::array<float, 2> got)
{
    const Array exact = sum_reference(problem, x, y);
    const auto error_of = [&](double high, double low = 0) {
        return std::abs(((high - exact.get(0)) + low - exact.get(1)) / exact.get(0));
    };
    const double condition = sum_of_magnitudes(problem, x, y) / std::abs(exact.get(0));
    fmt::print(
        "  relative error at a condition number of {:.1e}: {:.1e}\n"
        "  on the host: double in order {:.1e}, double in runs of 4096 {:.1e}, float in such runs {:.1e}\n",
        condition, error_of(got[0], got[1]), error_of(add_on_host<double>(problem, x, y, problem.n)),
        error_of(add_on_host<double>(problem, x, y, 4096)),
        error_of(add_on_host<float>(problem, x, y, 4096)));
    return error_of(got[0], got[1]) <= condition * sum_error_bound(problem, SumMethod::double_word, 0);
}

struct Contender {
    const char* name;
    double bytes;  ///< read and written
    std::function<void()> enqueue;
    std::vector<double> times_ms;

    [[nodiscard]] double gigabytes_a_second() const { return bytes / median(times_ms) / 1e6; }
};

/// In turns, on the wall clock, so that the cost of the calls counts.
void time_contenders(const cl::CommandQueue& queue, std::span<Contender> contenders, int calls)
{
    for (int round = 0; round <= round_count; ++round) {
        for (Contender& contender : contenders) {
            const Stopwatch running;
            for (int i = 0; i < calls; ++i)
                contender.enqueue();
            check(queue.finish(), contender.name);
            if (round > 0)
                contender.times_ms.push_back(running.elapsed_ms() / calls);
        }
    }
}

int compare_with_copy(const DeviceContext& device, std::uint64_t n)
{
    const cl::CommandQueue queue(device.context, device.device);
    const Array x = mirrored_floats(n, -1, 1), y = mirrored_floats(n, 1, 2);
    const std::size_t size = x.bytes.size();
    const cl::Buffer x_buffer = make_buffer(device, size, "x"), y_buffer = make_buffer(device, size, "y"),
                     copy = make_buffer(device, size, "the copy"),
                     results = make_buffer(device, 16, "the results");
    check(queue.enqueueWriteBuffer(x_buffer, CL_TRUE, 0, size, x.bytes.data()), "writing x");
    check(queue.enqueueWriteBuffer(y_buffer, CL_TRUE, 0, size, y.bytes.data()), "writing y");
    const auto source =
        std::make_shared<std::string>("kernel void copy(global float4* to, global const float4* from)"
                                      "{ to[get_global_id(0)] = from[get_global_id(0)]; }");
    cl::Kernel copier(build_or_throw(device, {source}), "copy");
    copier.setArg(0, copy);
    copier.setArg(1, x_buffer);

    const Vector xs{x_buffer(), n}, ys{y_buffer(), n};
    const auto bytes = static_cast<double>(size);
    std::array<Contender, 4> contenders{
        {{"sum", bytes, [&] { sum(queue, xs, results); }},
         {"dot", 2 * bytes, [&] { dot(queue, xs, ys, results, {.result_offset = 2}); }},
         {"the driver's copy", 2 * bytes,
          [&] { check(queue.enqueueCopyBuffer(x_buffer, copy, 0, 0, size), "copying"); }},
         {"a kernel's copy", 2 * bytes,
          [&] { check(queue.enqueueNDRangeKernel(copier, cl::NullRange, n / 4, 256), "copying"); }}}};
    const bool is_gpu = device.info.type == "gpu";
    time_contenders(queue, contenders, is_gpu ? 50 : 1);
    std::array<std::array<float, 2>, 2> pairs{};
    check(queue.enqueueReadBuffer(results, CL_TRUE, 0, sizeof pairs, pairs.data()), "reading the results");

    fmt::print("{}, {} floats; a copy counts the bytes read and written\n", device.info.name, n);
    double fastest_copy = 0;
    for (const Contender& peer : std::span(contenders).last(2)) {
        fmt::print("{}: {:.1f} GB/s\n", peer.name, peer.gigabytes_a_second());
        fastest_copy = std::max(fastest_copy, peer.gigabytes_a_second());
    }
    bool is_good = true;
    for (const std::size_t i : {0, 1}) {
        const Contender& ours = contenders.at(i);
        const double share = ours.gigabytes_a_second() / fastest_copy;
        fmt::print("{}: {:.1f} GB/s, {:.2f} of the faster copy{}\n  {}\n", ours.name,
                   ours.gigabytes_a_second(), share,
                   is_gpu && share < wanted_share ? ": BELOW THE TARGET" : "",
                   to_string(i == 0 ? prepare_sum(queue(), xs) : prepare_dot(queue(), xs, ys)));
        const bool is_right = report_error({.is_dot = i == 1, .n = n}, x, y, pairs.at(i));
        if (!is_right)
            fmt::print("  WRONG: that is outside its error bound\n");
        is_good = is_good && is_right && (!is_gpu || share >= wanted_share);
    }
    return is_good ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv)
{
    try {
        const long log2_n = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 28;
        if (argc > 3 || log2_n < 10 || log2_n > 36)
            throw InputError("usage: sum [DEVICE [LOG2_N]], with LOG2_N from 10 to 36");
        const int index = select_devices(list_devices(), argc > 1 ? argv[1] : "").front().index;
        return compare_with_copy(open_device(index), std::uint64_t{1} << log2_n);
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        std::fputs("\n", stderr);
        return 2;
    }
}
