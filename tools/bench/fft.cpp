// Times hone::Fft in single precision beside a copy, and beside cuFFT on a GPU or clFFT and VkFFT on a CPU.
// Checks every element of every result. Exits 1 if Hone's is wrong or a target is missed.
//
// usage: fft gpu|cpu [SIDES...]   such as 1024x1024; by default the shapes that the targets are set on
//        fft shapes               lists those
//        fft survey gpu|cpu       complex and real transforms of shapes that nobody tuned, with the plans'
//        times
//            --kinds complex,r2c,c2r   --seed 1   --count 40 (random shapes)   --builders N (processes)
//            --also NAME=VALUE,...     adds the ratio and the cold time with these values forced

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/opencl/build.hpp"
#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "fft_peers.hpp"
#include "fft_survey.hpp"
#include "hone/fft.hpp"
#include "hone/tune.hpp"
#include "routines/fft/reference.hpp"

namespace hone::detail {
namespace {

struct Contest {
    int log2_elements;
    int runs_in_sample;  ///< so that the wait for the device does not count
    FftPeers peers;
    double even_target, odd_target;  ///< geometric means of Hone's speed over the fastest peer's
};

const Named<Contest> contests{
    {"gpu", {25, 20, fft_peers_on("gpu"), 0.8, 0.6}},
    {"cpu", {22, 1, fft_peers_on("cpu"), 1, 1}},
};

std::vector<Shape> target_shapes()
{
    const std::vector<Shape> even{{16},         {1024},       {8192},        {16, 16},       {128, 128},
                                  {1024, 1024}, {16, 16, 16}, {32, 32, 128}, {128, 128, 128}};
    std::vector<Shape> shapes = even;
    for (const Shape& sides : even)
        for (const int change : {-1, 1})
            for (std::uint64_t& side : shapes.emplace_back(sides))
                side = side / 2 + change;
    return shapes;
}

/// A batch that repeats after three transforms, so that the reference is quick and still covers all of it.
struct Signal {
    Signal(const Shape& sides, std::uint64_t batch) : problem{{std::min<std::uint64_t>(batch, 3)}}
    {
        for (const std::uint64_t side : sides) {
            problem.axes.push_back(problem.shape.size());
            problem.shape.push_back(side);
        }
        const Array period =
            generate_array(problem.type(), problem.shape, 1,
                           [](std::size_t, Random& random) { return random.uniform(-1, 1); });
        want = fft_reference(problem, period);
        input = Array::zeros(problem.type(), {batch * element_count(sides)});
        for (std::size_t at = 0; at < input.bytes.size(); at += period.bytes.size())
            std::copy_n(period.bytes.begin(), std::min(period.bytes.size(), input.bytes.size() - at),
                        &input.bytes[at]);
    }

    [[nodiscard]] double error_of(const Array& got) const
    {
        const float* values = got.as<float>().data();
        const double* wanted = want.as<double>().data();
        double errors = 0, squares = 0;
        for (std::size_t i = 0, j = 0, count = got.scalar_count(), period = want.scalar_count(); i < count;
             ++i) {
            errors += (values[i] - wanted[j]) * (values[i] - wanted[j]);
            squares += wanted[j] * wanted[j];
            j = j + 1 < period ? j + 1 : 0;
        }
        return std::sqrt(errors / squares);
    }

    FftProblem problem;
    Array input, want;
};

double checked_error(const FftRunner& runner, const FftJob& job, const Signal& signal)
{
    Array got = Array::zeros(signal.input.type, signal.input.shape);
    job.write_input();
    run_once(runner, job, got.bytes);
    return signal.error_of(got);
}

/// By the driver and by a kernel: either may be the faster.
void add_copies(Named<FftRunner>& runners, const FftJob& job)
{
    runners.set("driver's copy", queue_runner(job, [&job] {
                    check(job.queue.enqueueCopyBuffer(job.x, job.y, 0, 0, job.input.size()), "copying");
                }));
    const auto source =
        std::make_shared<const std::string>("kernel void copy(const global float4* x, global float4* y) { "
                                            "y[get_global_id(0)] = x[get_global_id(0)]; }");
    cl::Kernel kernel(build_or_throw(job.device, {source}), "copy");
    kernel.setArg(0, job.x);
    kernel.setArg(1, job.y);
    runners.set("kernel's copy", queue_runner(job, [&job, kernel] {
                    const std::size_t items = job.input.size() / 4096 * 256;
                    check(job.queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 256), "copying");
                }));
}

/// Prints a row, and gives Hone's speed over that of the fastest peer, if one ran.
std::optional<double> race(const Contest& contest, const DeviceContext& device, const Shape& sides)
{
    const std::uint64_t batch =
        std::max<std::uint64_t>((std::uint64_t{1} << contest.log2_elements) / element_count(sides), 1);
    const Signal signal(sides, batch);
    const std::size_t size_bytes = signal.input.bytes.size();
    FftProblem problem = signal.problem;
    problem.shape[0] = batch;
    const FftJob job{problem,
                     device,
                     {device.context, device.device},
                     make_buffer(device, size_bytes, "x"),
                     make_buffer(device, size_bytes, "y"),
                     signal.input.bytes};
    const Fft fft(job.queue, {problem.shape, {problem.axes.begin(), problem.axes.end()}});
    Named<FftRunner> runners{{"Hone", queue_runner(job, [&] { fft.forward(job.x, job.y); })}};
    const double error = checked_error(runners.at("Hone"), job, signal);
    if (!(error < signal.problem.error_bound()))
        throw Error(fmt::format("Hone is wrong by {:.2g} at {}", error, fmt::join(sides, "x")));

    std::string notes;
    for (const auto& [name, make_runner] : contest.peers) {
        try {
            const FftRunner runner = make_runner(job);
            // A peer is held to a loose bound, so that only a wrong answer keeps it out.
            if (const double its_error = checked_error(runner, job, signal); !(its_error < 1e-4))
                throw Error(fmt::format("wrong by {:.2g}", its_error));
            runners.set(name, runner);
        } catch (const Error& refusal) {
            notes += fmt::format("; {}: {}", name, refusal.what());
        }
    }
    add_copies(runners, job);

    const Named<double> times = times_ms(runners, contest.runs_in_sample);
    const double own_ms = times.at("Hone");
    const double copy_ms = std::min(times.at("driver's copy"), times.at("kernel's copy"));
    std::optional<double> ratio;
    fmt::print("{:12}{:9.3f}{:9.3f}", fmt::format("{}", fmt::join(sides, "x")), own_ms, copy_ms);
    for (const auto& peer : contest.peers) {
        const double* time = times.find(peer.first);
        fmt::print("{:>9}", time != nullptr ? fmt::format("{:.3f}", *time) : "-");
        if (time != nullptr)
            ratio = std::min(ratio.value_or(INFINITY), *time / own_ms);
    }
    fmt::print("{:>9}{:8.0f}%{:9.1e}  {}{}\n", ratio ? fmt::format("{:.2f}", *ratio) : "-",
               100 * copy_ms / own_ms, error, to_string(fft.choice().match), notes);
    std::fflush(stdout);
    return ratio;
}

bool meets(const char* kind, const std::vector<double>& ratios, double target)
{
    double logs = 0;
    for (const double ratio : ratios)
        logs += std::log(ratio);
    const double mean = ratios.empty() ? 0 : std::exp(logs / static_cast<double>(ratios.size()));
    fmt::print("Geometric mean over {} {} shapes: {:.2f} x the fastest peer, at least {}\n", ratios.size(),
               kind, mean, target);
    return mean >= target;
}

int run_contest(const std::string& selector, std::span<char*> words)
{
    const Contest& contest = contests.at(selector);
    std::vector<Shape> shapes = words.empty() ? target_shapes() : std::vector<Shape>{};
    for (const char* word : words)
        std::ranges::transform(split(word, 'x'), std::back_inserter(shapes.emplace_back()),
                               [](const std::string& side) { return std::max(std::stoul(side), 1UL); });
    const DeviceContext device = open_device(select_devices(describe_all_devices(), selector).front().index);

    fmt::print("{}, driver {}: 2^{} elements, forward, out of place, in ms\n{:12}{:>9}{:>9}",
               device.info.name, device.info.driver, contest.log2_elements, "Shape", "Hone", "Copy");
    for (const auto& peer : contest.peers)
        fmt::print("{:>9}", peer.first);
    fmt::print("{:>9}{:>9}{:>9}  Configuration\n", "Ratio", "Of copy", "Error");
    std::vector<double> even, odd;
    for (const Shape& sides : shapes)
        if (const auto ratio = race(contest, device, sides))
            (std::has_single_bit(element_count(sides)) ? even : odd).push_back(*ratio);
    if (!words.empty())
        return 0;
    const bool is_even_met = meets("power-of-two", even, contest.even_target);
    return meets("odd", odd, contest.odd_target) && is_even_met ? 0 : 1;
}

}  // namespace
}  // namespace hone::detail

int main(int count, char** words)
{
    using namespace hone::detail;
    try {
        const std::string command = count > 1 ? words[1] : "";
        if (contests.contains(command))
            return run_contest(command, {words + 2, words + count});
        if (command == "survey" && count > 2 && contests.contains(words[2]))
            return run_fft_survey(words[0], {words + 2, words + count});
        if (command != "shapes") {
            fmt::print(stderr,
                       "usage: fft gpu|cpu [SIDES...], fft survey gpu|cpu [FLAGS...], or fft shapes\n");
            return 2;
        }
        for (const Shape& sides : target_shapes())
            fmt::print("{}\n", fmt::join(sides, "x"));
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
