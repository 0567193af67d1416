#include "base/os/system.hpp"
#include "routines/fft/tensor_trial.hpp"

namespace hone::detail {
namespace {

/// It is loaded at run time, so that Hone builds without it. tools/test installs it.
const SharedLibrary& fftw_library()
{
    static const SharedLibrary library("libfftw3.so.3");
    return library;
}

/// FFTW's fftw_iodim.
struct FftwSide {
    int length = 0, in_stride = 0, out_stride = 0;
};

double numpy_scale(const FftProblem& problem)
{
    const auto n = static_cast<double>(problem.transform_size());
    switch (problem.norm) {
    case FftNorm::backward: return problem.is_inverse ? 1 / n : 1;
    case FftNorm::forward: return problem.is_inverse ? 1 : 1 / n;
    case FftNorm::ortho: return 1 / std::sqrt(n);
    case FftNorm::none: break;
    }
    return 1;
}

Array fftw_reference(const FftProblem& problem, const Array& given)
{
    Array x = given.converted(Scalar::f64);
    Array y = Array::zeros({Scalar::f64, problem.y_type().lanes}, problem.y_shape());
    std::vector<FftwSide> sides, batch;
    int in_stride = 1, out_stride = 1;
    for (std::size_t axis = problem.shape.size(); axis-- > 0;) {
        std::vector<FftwSide>& list = std::ranges::count(problem.axes, axis) > 0 ? sides : batch;
        list.insert(problem.real_axis == axis ? list.end() : list.begin(),
                    {static_cast<int>(problem.shape[axis]), in_stride, out_stride});
        in_stride *= static_cast<int>(x.shape[axis]);
        out_stride *= static_cast<int>(y.shape[axis]);
    }
    const auto plan_with = [&](const char* name, auto... last) {
        auto* make =
            fftw_library().find<void*(int, FftwSide*, int, FftwSide*, void*, void*, decltype(last)...)>(name);
        return make(static_cast<int>(sides.size()), sides.data(), static_cast<int>(batch.size()),
                    batch.data(), x.bytes.data(), y.bytes.data(), last...);
    };
    constexpr unsigned estimate = 1U << 6;
    void* plan =
        !problem.real_axis
            ? plan_with("fftw_plan_guru_dft", problem.is_inverse ? 1 : -1, estimate)
            : plan_with(problem.is_inverse ? "fftw_plan_guru_dft_c2r" : "fftw_plan_guru_dft_r2c", estimate);
    REQUIRE(plan != nullptr);
    for (const char* name : {"fftw_execute", "fftw_destroy_plan"})
        fftw_library().find<void(void*)>(name)(plan);
    for (double& value : y.as<double>())
        value *= numpy_scale(problem);
    return y;
}

/// Dense, or with the axes in any order, gaps, steps and reversed axes. `fastest` has a stride of 1.
Placement random_placement(Random& random, const Shape& shape, std::optional<std::size_t> fastest = {})
{
    Placement placement{Strides(shape.size()), random.chance(0.5) ? random.below(8) : 0};
    if (!fastest && random.chance(0.3))
        return {{}, placement.offset};
    std::vector<std::size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random.chance(0.3))
        random.shuffle(order);
    std::ranges::stable_partition(order, [&](std::size_t axis) { return fastest == axis; });
    std::uint64_t step = fastest || random.chance(0.7) ? 1 : 2 + random.below(2);
    for (const std::size_t axis : order) {
        const bool is_reversed = fastest != axis && random.chance(0.15);
        placement.strides[axis] = static_cast<std::int64_t>(step) * (is_reversed ? -1 : 1);
        placement.offset += is_reversed ? (shape[axis] - 1) * step : 0;
        step = step * shape[axis] + random.below(3);
    }
    return placement;
}

void place_randomly(Random& random, TensorTrial& trial)
{
    const FftProblem problem = trial.problem();
    if (!trial.is_in_place) {
        trial.x = random_placement(random, problem.x_shape());
        trial.y = random_placement(random, problem.y_shape());
        return;
    }
    trial.x = trial.y = random_placement(random, problem.spectrum_shape(), problem.real_axis);
    if (!problem.real_axis)
        return;
    Placement& signal = trial.is_inverse ? trial.y : trial.x;
    signal.offset *= 2;
    for (std::int64_t& stride : signal.strides)
        stride *= 2;
    signal.strides[*problem.real_axis] = 1;
}

/// The low bits of the seed go through every kind of transform.
TensorTrial random_tensor_trial(std::uint64_t seed, double max_elements)
{
    Random random(seed);
    TensorTrial trial{.is_real = seed % 3 != 0,
                      .is_inverse = seed % 2 != 0,
                      .is_double = seed / 6 % 2 != 0,
                      .norm = static_cast<FftNorm>(random.below(4)),
                      .is_in_place = random.chance(0.25)};
    for (const std::size_t rank = 1 + random.below(4); trial.shape.size() < rank;) {
        const double room = max_elements / static_cast<double>(element_count(trial.shape));
        trial.shape.push_back(
            static_cast<std::uint64_t>(std::pow(room, random.uniform(0.1, rank == 1 ? 1 : 0.7))));
        trial.axes.push_back(static_cast<int>(trial.axes.size()));
    }
    random.shuffle(trial.shape);
    if (random.chance(0.6))
        random.shuffle(trial.axes);
    trial.axes.erase(trial.axes.begin(),
                     trial.axes.begin() + static_cast<int>(random.below(trial.axes.size())));
    place_randomly(random, trial);
    if (random.chance(0.5))
        trial = trial.as_on_gpu();
    // Small tiles split long axes, and leave primes to the convolution.
    if (random.chance(0.3))
        trial.config.set("local_kib", 4);
    return trial;
}

TEST_CASE("random shapes, axes, strides and scalings agree with FFTW")
{
    REQUIRE_MESSAGE(fftw_library().is_loaded(), "FFTW is missing; on Debian, install libfftw3-dev");
    for (std::uint64_t seed = 0; seed < 36; ++seed)
        random_tensor_trial(seed, 10000).check(fftw_reference);
}

TEST_CASE("many more random transforms agree with FFTW" * doctest::test_suite("long"))
{
    REQUIRE_MESSAGE(fftw_library().is_loaded(), "FFTW is missing; on Debian, install libfftw3-dev");
    check_in_parts(100, 500,
                   [](std::uint64_t seed) { random_tensor_trial(seed, 100000).check(fftw_reference); });
}

TEST_CASE("the host's reference agrees with FFTW")
{
    REQUIRE_MESSAGE(fftw_library().is_loaded(), "FFTW is missing; on Debian, install libfftw3-dev");
    for (std::uint64_t seed = 0; seed < 120; ++seed) {
        const FftProblem problem = random_tensor_trial(seed, 2000).problem();
        const Array x = generate_array(problem.x_type(), problem.x_shape(), seed,
                                       [](std::size_t, Random& random) { return random.uniform(-1, 1); });
        CHECK_MESSAGE(relative_error(fft_reference(problem, x), fftw_reference(problem, x)) < 1e-14,
                      to_string(problem.variables()));
    }
}

}  // namespace
}  // namespace hone::detail
