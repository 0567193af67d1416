// Shapes from a seeded generator, which nobody tuned. Child processes first build every plan with empty
// caches, which gives the cold times. This process then loads each plan, checks its result and times it.

#include "fft_survey.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <future>
#include <map>
#include <numeric>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "fft_peers.hpp"
#include "fft_probe.hpp"
#include "hone/fft.hpp"
#include "hone/tune.hpp"

namespace hone::detail {
namespace {

struct SurveySettings {
    std::string device;
    std::vector<std::string> kinds{"complex", "r2c", "c2r"};
    std::uint64_t seed = 1;
    std::size_t count = 40;                 ///< of random shapes
    std::vector<std::string> variants{""};  ///< forced values to time beside Hone's own choice
    std::size_t builders = std::max<std::size_t>(usable_cores() / 2, 1);
    std::optional<std::size_t> builder;  ///< in a child, its number

    [[nodiscard]] bool is_gpu() const { return device == "gpu"; }
    /// Past the caches.
    [[nodiscard]] std::uint64_t elements() const { return is_gpu() ? 1 << 24 : 1 << 22; }
};

SurveySettings read_settings(const std::vector<std::string>& words)
{
    SurveySettings settings{.device = words.at(0)};
    for (std::size_t i = 1; i < words.size(); i += 2) {
        const std::string &flag = words[i], &value = i + 1 < words.size() ? words[i + 1] : words[i];
        if (flag == "--kinds")
            settings.kinds = split(value, ',');
        else if (flag == "--seed")
            settings.seed = std::stoul(value);
        else if (flag == "--count")
            settings.count = std::stoul(value);
        else if (flag == "--also")
            settings.variants.push_back(value);
        else if (flag == "--builders")
            settings.builders = std::max(std::stoul(value), 1UL);
        else if (flag == "--builder")
            settings.builder = std::stoul(value);
        else
            throw InputError(fmt::format("the survey has no flag '{}'", flag));
    }
    return settings;
}

FftProblem batched(Shape sides, bool has_inner_batch, std::uint64_t elements)
{
    std::vector<std::size_t> axes(sides.size());
    std::iota(axes.begin(), axes.end(), has_inner_batch ? 0 : 1);
    sides.insert(has_inner_batch ? sides.end() : sides.begin(), elements / element_count(sides));
    return {.shape = std::move(sides), .axes = std::move(axes), .norm = FftNorm::none};
}

/// Sides are log-uniform from 1 to 16,384, and drawn again if they do not fit. Ranks take turns. A batch
/// fills the array; every fourth is the inner axis. cuFFT takes no other choice of axes in one call.
std::vector<FftProblem> survey_shapes(const SurveySettings& settings)
{
    std::vector<FftProblem> shapes;
    for (Random random(settings.seed); shapes.size() < settings.count;) {
        Shape sides(1 + shapes.size() % 3);
        for (std::uint64_t& side : sides)
            side = std::llround(std::exp2(random.uniform(0, 14)));
        if (element_count(sides) > 1 && element_count(sides) <= settings.elements())
            shapes.push_back(batched(sides, shapes.size() % 4 == 3, settings.elements()));
    }
    const std::vector<Shape> common{{400},        {512},           {2048},     {4096},       {56, 56},
                                    {224, 224},   {256, 256},      {512, 512}, {1080, 1920}, {2048, 2048},
                                    {64, 64, 64}, {160, 160, 160}, {10007}};
    for (const Shape& sides : common)
        shapes.push_back(batched(sides, false, settings.elements()));
    return shapes;
}

struct SurveyCase {
    std::string kind;
    FftProblem problem;

    [[nodiscard]] std::string title() const
    {
        Shape sides;
        for (const std::size_t axis : problem.axes)
            sides.push_back(problem.shape[axis]);
        const std::uint64_t batch = problem.elements() / problem.transform_size();
        return problem.axes.front() == 0 ? fmt::format("{}({})", fmt::join(sides, "x"), batch)
                                         : fmt::format("{}", fmt::join(sides, "x"));
    }
};

std::vector<SurveyCase> survey_cases(const SurveySettings& settings)
{
    std::vector<SurveyCase> cases;
    for (FftProblem problem : survey_shapes(settings)) {
        for (const std::string& kind : settings.kinds) {
            if (kind != "complex" && kind != "r2c" && kind != "c2r")
                throw InputError(fmt::format("a kind is complex, r2c or c2r, not '{}'", kind));
            problem.real_axis = kind == "complex" ? std::nullopt : std::optional(problem.axes.back());
            problem.is_inverse = kind == "c2r";
            cases.push_back({kind, problem});
        }
    }
    return cases;
}

/// The arguments of hone::fft for a job.
struct HoneCall {
    HoneCall(const FftJob& job, const std::string& variant)
        : queue(job.queue), x{job.x(), job.problem.x_shape(), element_type(job.problem.x_type())},
          y{job.y(), job.problem.y_shape(), element_type(job.problem.y_type())},
          options{.axes = {job.problem.axes.begin(), job.problem.axes.end()},
                  .norm = job.problem.norm,
                  .inverse = job.problem.is_inverse}
    {
        for (const std::string& setting : split(variant, ','))
            if (const auto parts = split(setting, '='); parts.size() == 2)
                options.config.set(parts[0], std::isdigit(parts[1][0]) != 0 ? Value(std::stoi(parts[1]))
                                                                            : Value(parts[1]));
    }

    static ElementType element_type(DataType type)
    {
        return type.lanes == 1 ? ElementType::float32 : ElementType::complex64;
    }

    [[nodiscard]] std::pair<Choice, double> timed_plan() const
    {
        const Stopwatch stopwatch;
        Choice choice = prepare_fft(queue, x, y, options);
        return {std::move(choice), stopwatch.elapsed_ms()};
    }

    void operator()() const { fft(queue, x, y, options); }

    cl::CommandQueue queue;
    Tensor x, y;
    FftOptions options;
};

/// Two buffers that hold any case.
class SurveyDevice {
public:
    explicit SurveyDevice(const SurveySettings& settings)
        : size_bytes_(settings.elements() * sizeof(std::complex<float>)),
          device_(open_device(select_devices(describe_all_devices(), settings.device).front().index)),
          queue_(device_.context, device_.device), x_(make_buffer(device_, size_bytes_, "x")),
          y_(make_buffer(device_, size_bytes_, "y"))
    {
        // A process's first plan also starts the driver's compiler, and reads the winners.
        std::ignore = HoneCall(job({{3, 5}, {1}}), "").timed_plan();
    }

    [[nodiscard]] const Device& info() const { return device_.info; }
    [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }
    [[nodiscard]] FftJob job(const FftProblem& problem, const Array& input = {}) const
    {
        const std::size_t used = element_count(problem.x_shape()) * problem.x_type().size_bytes();
        return {problem, device_, queue_,
                x_,      y_,      std::span(input.bytes).first(std::min(used, input.bytes.size()))};
    }

private:
    std::uint64_t size_bytes_;
    DeviceContext device_;
    cl::CommandQueue queue_;
    cl::Buffer x_, y_;
};

/// Prints the number and the time of each plan in its share.
void build_plans(const SurveySettings& settings, std::size_t builder)
{
    const SurveyDevice device(settings);
    const std::vector<SurveyCase> cases = survey_cases(settings);
    const std::size_t variants = settings.variants.size();
    // A case stays in one process, or a variant that changes nothing would seem to build twice.
    for (std::size_t number = builder; number < cases.size(); number += settings.builders)
        for (std::size_t variant = 0; variant < variants; ++variant)
            fmt::print(
                "{} {}\n", number * variants + variant,
                HoneCall(device.job(cases[number].problem), settings.variants[variant]).timed_plan().second);
}

std::map<std::size_t, double> cold_times_ms(const SurveySettings& settings, std::vector<std::string> command)
{
    std::vector<std::future<CommandResult>> children;
    command.insert(command.end(), {"--builder", ""});
    for (std::size_t builder = 0; builder < settings.builders; ++builder) {
        command.back() = std::to_string(builder);
        children.push_back(
            std::async(std::launch::async, [command] { return run_command({command}, 3600); }));
    }
    std::map<std::size_t, double> times;
    for (std::future<CommandResult>& child : children) {
        const CommandResult result = child.get();
        if (!result.exit.is_success())
            throw Error(fmt::format("building plans ended with {}: {}", result.exit.to_string(), result.err));
        std::istringstream lines(result.out);
        for (std::size_t number = 0; lines >> number;)
            lines >> times[number];
    }
    return times;
}

/// A figure of each case, under its title.
using Figures = std::vector<std::pair<double, std::string>>;

class Survey {
public:
    Survey(const SurveySettings& settings, std::map<std::size_t, double> cold_ms)
        : settings_(settings), cold_ms_(std::move(cold_ms)), device_(settings),
          signal_(generate_array({Scalar::f32}, {device_.size_bytes() / sizeof(float)}, 1,
                                 [](std::size_t, Random& random) { return random.uniform(-1, 1); })),
          spectrum_(signal_), result_(signal_)
    {
        fmt::print("{}, driver {}: {} elements, out of place, in ms. (n) is an inner batch\n"
                   "{:8}{:20}{:>8}{:>8}{:>6}{:>6}{:>6}{:>8}  Configuration\n",
                   device_.info().name, device_.info().driver, settings.elements(), "Kind", "Shape", "Hone",
                   "Peer", "Ratio", "Cold", "Warm", "Error");
    }

    void run(std::size_t number, const SurveyCase& one)
    {
        const FftJob job = device_.job(one.problem, one.problem.is_inverse ? spectrum_ : signal_);
        const HoneCall call(job, "");
        const auto [choice, warm_ms] = call.timed_plan();
        if (one.problem.is_inverse)
            make_spectrum(one.problem);
        const SpectrumProbe probe(one.problem);
        const auto error_of = [&](const FftRunner& runner) {
            job.write_input();
            run_once(runner, job, std::span(result_.bytes).first(job.output_bytes()));
            return probe.error(reinterpret_cast<const float*>(job.input.data()), result_.as<float>().data());
        };
        Named<FftRunner> runners{{"", queue_runner(job, call)}};
        const double error = error_of(runners.at(""));
        // One random sum can lie several times above the norm.
        if (!(error < 4 * one.problem.error_bound()))
            throw Error(fmt::format("Hone is wrong by {:.2g} at {} {}", error, one.kind, one.title()));
        std::string notes = add_peers(runners, job, error_of);
        for (const std::string& variant : settings_.variants) {
            std::ignore = HoneCall(job, variant).timed_plan();
            runners.set(variant, queue_runner(job, HoneCall(job, variant)));
        }

        const Named<double> times = times_ms(runners, settings_.is_gpu() ? 8 : 1);
        double peer_ms = NAN;
        for (const auto& peer : fft_peers_on(settings_.device))
            if (const double* time = times.find(peer.first))
                peer_ms = std::fmin(peer_ms, *time);
        const std::size_t first = number * settings_.variants.size();
        for (std::size_t i = 1; i < settings_.variants.size(); ++i)
            notes += fmt::format(" | {:.2f} {:.0f}", peer_ms / times.at(settings_.variants[i]),
                                 cold_ms_.at(first + i));
        const double own_ms = times.at(""), cold_ms = cold_ms_.at(first);
        fmt::print("{:8}{:20}{:8.3f}{:>8.3f}{:>6.2f}{:6.0f}{:6.1f}{:8.0e}  {}{}{}\n", one.kind, one.title(),
                   own_ms, peer_ms, peer_ms / own_ms, cold_ms, warm_ms, error, to_string(choice.match),
                   choice.skipped.empty() ? "" : ", after a failure", notes);
        std::fflush(stdout);
        if (!std::isnan(peer_ms))
            ratios_[one.kind].emplace_back(peer_ms / own_ms, one.title());
        cold_.emplace_back(cold_ms, one.kind + " " + one.title());
        warm_.emplace_back(warm_ms, one.kind + " " + one.title());
    }

    /// Prints the summary, and tells whether the targets are met. Those for plans are set on a GPU.
    [[nodiscard]] bool summarise()
    {
        bool is_met = true;
        for (auto& [kind, ratios] : ratios_) {
            std::ranges::sort(ratios);
            double logs = 0;
            for (const auto& ratio : ratios)
                logs += std::log(ratio.first);
            const double mean = std::exp(logs / static_cast<double>(ratios.size()));
            const double target = !settings_.is_gpu() ? 1 : kind == "complex" ? 1.1 : 0.9;
            fmt::print(
                "{}: geometric mean over {} shapes {:.2f} x the fastest peer (at least {}), median {:.2f}, "
                "least {:.2f} at {}\n",
                kind, ratios.size(), mean, target, ratios[ratios.size() / 2].first, ratios[0].first,
                ratios[0].second);
            is_met &= mean >= target;
        }
        const bool are_cold_quick = summarise_plans("Cold", cold_, 500);
        const bool are_warm_quick = summarise_plans("Warm", warm_, 20);
        return is_met && !ratios_.empty() && (!settings_.is_gpu() || (are_cold_quick && are_warm_quick));
    }

private:
    /// The peers' inverses want the spectrum of a real signal.
    void make_spectrum(FftProblem problem)
    {
        problem.is_inverse = false;
        const FftJob job = device_.job(problem, signal_);
        job.write_input();
        run_once(queue_runner(job, HoneCall(job, "")), job,
                 std::span(spectrum_.bytes).first(job.output_bytes()));
    }

    /// Says why the others are left out. A peer is held to a loose bound, so that only a wrong answer does
    /// that.
    std::string add_peers(Named<FftRunner>& runners, const FftJob& job,
                          const std::function<double(const FftRunner&)>& error_of) const
    {
        std::string notes;
        for (const auto& [name, make_runner] : fft_peers_on(settings_.device)) {
            try {
                const FftRunner runner = make_runner(job);
                if (const double error = error_of(runner); !(error < 1e-3))
                    throw Error(fmt::format("wrong by {:.2g}", error));
                runners.set(name, runner);
            } catch (const Error& refusal) {
                notes += fmt::format("; {}: {}", name, refusal.what());
            }
        }
        return notes;
    }

    static bool summarise_plans(const char* kind, Figures& times, double limit_ms)
    {
        std::ranges::sort(times);
        const auto over =
            std::ranges::count_if(times, [&](const auto& time) { return time.first > limit_ms; });
        fmt::print("{} plans: median {:.1f} ms, most {:.1f} at {}; {} of {} over {} ms\n", kind,
                   times[times.size() / 2].first, times.back().first, times.back().second, over, times.size(),
                   limit_ms);
        return over == 0;
    }

    const SurveySettings& settings_;
    std::map<std::size_t, double> cold_ms_;
    SurveyDevice device_;
    Array signal_, spectrum_, result_;
    std::map<std::string, Figures> ratios_;
    Figures cold_, warm_;
};

}  // namespace

int run_fft_survey(const std::string& program, const std::vector<std::string>& words)
{
    const SurveySettings settings = read_settings(words);
    if (settings.builder) {
        build_plans(settings, *settings.builder);
        return 0;
    }
    const std::vector<SurveyCase> cases = survey_cases(settings);
    const TemporaryFolder caches("hone-fft-survey");
    for (const char* name : {"HONE_PROGRAM_CACHE", "CUDA_CACHE_PATH", "POCL_CACHE_DIR", "HONE_DB"})
        setenv(name, (caches.path() / name).c_str(),
               1);  // NOLINT(concurrency-mt-unsafe): no thread has started
    std::vector<std::string> command{program, "survey"};
    command.insert(command.end(), words.begin(), words.end());
    Survey survey(settings, cold_times_ms(settings, command));
    for (std::size_t number = 0; number < cases.size(); ++number)
        survey.run(number, cases[number]);
    return survey.summarise() ? 0 : 1;
}

}  // namespace hone::detail
