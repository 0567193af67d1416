#include "base/os/system.hpp"
#include "routines/registry.hpp"
#include "routines/sum/device.hpp"
#include "routines/sum/plan.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {
namespace {

/// Terms that are whole multiples of 2^-60, so that 128-bit integers add them exactly.
struct SumTrial {
    SumProblem problem;
    std::uint64_t offset = 0;
    Array x, y;
    double high = 0, low = 0, magnitudes = 0;

    /// What lies before and after the terms is NaN.
    explicit SumTrial(const SumProblem& given, std::uint64_t first = 0)
        : problem(given), offset(first),
          x(array_with(given.scalar, std::vector<double>(first + given.n + 1, NAN))), y(x)
    {
        Random random(problem.n);
        const int bits = problem.is_dot ? 30 : 60;
        __extension__ __int128 exact = 0;
        const auto fill = [&](Array& array, std::size_t i) {
            const double whole =
                std::trunc(std::ldexp(random.normal(), bits - static_cast<int>(random.below(24))));
            array.set(i, std::ldexp(whole, -bits));
            return static_cast<decltype(exact)>(std::ldexp(array.get(i), bits));
        };
        for (std::size_t i = offset; i < offset + problem.n; ++i) {
            const auto left = fill(x, i), term = problem.is_dot ? left * fill(y, i) : left;
            exact += term;
            magnitudes += std::abs(static_cast<double>(term)) * 0x1p-60;
        }
        const auto rounded = static_cast<double>(exact);
        high = rounded * 0x1p-60;
        low = static_cast<double>(exact - static_cast<decltype(exact)>(rounded)) * 0x1p-60;
    }

    /// Through the public call, whose result goes between two numbers that must stay.
    [[nodiscard]] std::array<double, 2> call(SumOptions options = {}) const
    {
        const cl::Buffer xs = uploaded(x, CL_MEM_READ_ONLY), ys = uploaded(y, CL_MEM_READ_ONLY);
        const cl::Buffer result = uploaded(array_with(problem.scalar, {7, 7, 7, 7}), CL_MEM_WRITE_ONLY);
        const ElementType type = problem.scalar == Scalar::f32 ? ElementType::float32 : ElementType::float64;
        options.result_offset = 1;
        options.max_error = problem.max_error;
        if (problem.is_dot)
            dot(trial_queue(), {xs(), problem.n, type, offset}, {ys(), problem.n, type, offset}, result,
                options);
        else
            sum(trial_queue(), {xs(), problem.n, type, offset}, result, options);
        const Array got = downloaded(result, problem.scalar);
        CHECK((got.get(0) == 7 && got.get(3) == 7));
        return {got.get(1), got.get(2)};
    }

    /// With any configuration, on buffers that end where the terms do.
    [[nodiscard]] std::array<double, 2> launch(const SumConfig& tuning) const
    {
        static auto& launchers = *new LauncherCache(tested_device(), {});
        const auto exactly = [&](Array array) {
            array.bytes.resize(std::max<std::uint64_t>(problem.n, 1) * size_bytes(problem.scalar));
            return uploaded(std::move(array));
        };
        const cl::Buffer xs = exactly(x), ys = exactly(y),
                         result = uploaded(array_with(problem.scalar, {7, 7}));
        const std::array<Binding, 3> bindings{{{sum_x, xs()}, {sum_result, result()}, {sum_y, ys()}}};
        launchers.make(sum_plan(problem, tuning, {.compute_units = 3}))
            ->launch(trial_queue()(), std::span(bindings).first(problem.is_dot ? 3 : 2), {}, nullptr);
        const Array got = downloaded(result, problem.scalar);
        return {got.get(0), got.get(1)};
    }

    /// Random terms stay far inside the worst case, so this asks for a single rounding of their magnitudes.
    void check(const std::array<double, 2>& got, SumMethod method = SumMethod::double_word) const
    {
        const double u = problem.roundoff();
        INFO(to_string(problem.variables()), problem.is_dot ? ", dot" : ", sum");
        CHECK(std::abs((got[0] - high) + (got[1] - low)) <=
              4 * magnitudes * (method == SumMethod::double_word ? u * u : u));
    }
};

constexpr SumConfig gpu_shape{SumMethod::double_word, 256, 4, 4, 8, true, true};

TEST_CASE("sum and dot have double-word accuracy at ragged sizes and offsets, and the same bits each time")
{
    for (const auto& [is_dot, scalar] :
         {std::pair{false, Scalar::f32}, {true, Scalar::f32}, {true, Scalar::f64}}) {
        for (const std::uint64_t n : {0, 1, 63, 64, 65, 4097, 100'003}) {
            const SumTrial trial({is_dot, n, scalar}, n % 5);
            const auto got = trial.call();
            trial.check(got);
            CHECK(got == trial.call());
        }
    }
}

TEST_CASE("a GPU's shape of kernel is right for one group, and for more parts than a group has items")
{
    for (const std::uint64_t n : {0, 4095, 4096, 3 * 8 * 4096 + 1}) {
        const SumTrial trial({true, n});
        trial.check(trial.launch(gpu_shape));
    }
    const SumTrial trial({false, 70'001});
    trial.check(trial.launch({SumMethod::double_word, 64, 2, 1, 2, false, true}));
}

void check_special_terms(const SumConfig& tuning, bool is_dot, Scalar scalar)
{
    SumTrial trial({is_dot, 9001, scalar});
    for (const std::size_t place : {0, 5000, 9000})
        trial.y.set(place, 2);
    trial.x.set(9000, -HUGE_VAL);
    CHECK(trial.launch(tuning) == std::array{-HUGE_VAL, 0.0});
    trial.x.set(0, -HUGE_VAL);
    CHECK(trial.launch(tuning) == std::array{-HUGE_VAL, 0.0});
    trial.x.set(5000, HUGE_VAL);
    CHECK(std::isnan(trial.launch(tuning)[0]));
    for (const std::size_t place : {0, 5000, 9000})
        trial.x.set(place, scalar == Scalar::f32 ? 1.5e38 : 8e307);
    CHECK(trial.launch(tuning) == std::array{HUGE_VAL, 0.0});
    trial.x.set(17, NAN);
    CHECK(std::isnan(trial.launch(tuning)[0]));
}

TEST_CASE("infinities, overflow and NaN give what they give a plain sum")
{
    check_special_terms(gpu_shape, true, Scalar::f32);
}

TEST_CASE("each cheaper method is as accurate as its kind")
{
    // One lane gets 1 and then 255 halves of its ULP, which a naive sum drops one by one.
    SumTrial trial({false, 3 * 128 * 4});
    for (std::size_t i = 0; i < trial.problem.n; ++i)
        trial.x.set(i, i == 0 ? 1 : i < 512 && i % 2 == 0 ? 0x1p-24 : 0);
    const auto ulps_lost = [&](SumMethod method) {
        const auto got = trial.launch({method, 1, 2, 2, 128});
        const double lost = std::abs(1 + 255 * 0x1p-24 - got[0] - got[1]);
        CHECK(lost <= sum_error_bound(trial.problem, method, 256));
        return lost * 0x1p24;
    };
    CHECK(ulps_lost(SumMethod::naive) == 255);
    CHECK(ulps_lost(SumMethod::pairwise) == 1);
    CHECK(ulps_lost(SumMethod::kahan) == 0);
}

TEST_CASE("a sum waits for its events, and gives its own")
{
    const cl::CommandQueue queue(tested_device().context, tested_device().device);
    const cl::Buffer x = uploaded(array_with(Scalar::f32, {1, 2, 3})),
                     result = uploaded(array_with(Scalar::f32, {7, 7}));
    cl::UserEvent gate(tested_device().context);
    cl::Event done;
    sum(queue, {x(), 3}, result, {.after = {&gate(), 1}, .done = &done()});
    queue.flush();
    const float changed = 0x1p25;
    trial_queue().enqueueWriteBuffer(x, CL_TRUE, 0, sizeof changed, &changed);
    gate.setStatus(CL_COMPLETE);
    done.wait();
    CHECK(downloaded(result, Scalar::f32).bytes == array_with(Scalar::f32, {0x1p25 + 4, 1}).bytes);

    sum(trial_queue(), {}, result);
    CHECK(downloaded(result, Scalar::f32).bytes == array_with(Scalar::f32, {0, 0}).bytes);
}

TEST_CASE("a sum that does not fit is refused, and nothing is written")
{
    const Array sevens = array_with(Scalar::f32, {7, 7, 7, 7});
    const cl::Buffer x = uploaded(sevens), result = uploaded(sevens),
                     fixed = uploaded(sevens, CL_MEM_READ_ONLY);
    const auto refusal = [&](const Vector& left, const Vector& right, cl_mem place,
                             const SumOptions& options = {}) {
        return error_of([&] { dot(trial_queue()(), left, right, place, options); });
    };
    const Vector all{x(), 4};
    CHECK_CONTAINS(refusal(all, {x(), 3}, result()), "x has 4 elements and y has 3");
    CHECK_CONTAINS(refusal({x(), 2}, {x(), 2, ElementType::float64}, result()), "both be float32");
    CHECK_CONTAINS(refusal({x(), 4, ElementType::int32}, all, result()), "x must be float32 or float64");
    CHECK_CONTAINS(refusal(all, {.buffer = x(), .size = 4, .offset = 1}, result()),
                   "y needs a buffer of 20 bytes");
    CHECK_CONTAINS(refusal({.buffer = x(), .size = 4, .offset = ~0ULL}, all, result()), "no buffer holds x");
    CHECK_CONTAINS(refusal({nullptr, 4}, all, result()), "x has no buffer");
    CHECK_CONTAINS(refusal(all, all, nullptr), "the result has no buffer");
    CHECK_CONTAINS(refusal(all, all, fixed()), "CL_MEM_READ_ONLY");
    CHECK_CONTAINS(refusal(all, all, x()), "the result overlaps x");
    CHECK_CONTAINS(refusal(all, all, result(), {.result_offset = 3}),
                   "the result needs a buffer of 20 bytes");
    CHECK_CONTAINS(refusal(all, all, result(), {.max_error = -1}), "'max_error' must be");
    CHECK_CONTAINS(refusal(all, all, result(), {.config = {{"method", "kahan"}}}), "within max_error");
    CHECK_CONTAINS(error_of([&] { sum(nullptr, all, result()); }), "no command queue");
    CHECK(downloaded(result, Scalar::f32).bytes == sevens.bytes);
}

TEST_CASE("the sample for Oclgrind" * doctest::skip())
{
    for (const std::uint64_t n : {0, 3, 1029}) {
        const SumTrial trial({n != 3, n}, 1);
        trial.check(trial.call());
    }
    const SumTrial large({true, 8195}), small({false, 1001, Scalar::f64});
    large.check(large.launch(gpu_shape));
    for (const SumMethod method :
         {SumMethod::naive, SumMethod::pairwise, SumMethod::kahan, SumMethod::double_word})
        small.check(small.launch({method, 4, 2, 2, 5}), method);
}

TEST_CASE("sums have no bad access and no race under Oclgrind" * doctest::skip(!find_program("oclgrind")))
{
    check_under_oclgrind("test/test-sum");
}

TEST_CASE("random configurations of every method are right" * doctest::test_suite("long"))
{
    Random random(1);
    for (std::uint64_t i = 0; i < 64; ++i) {
        const SumProblem problem{i / 4 % 2 == 0, random.below(400'000),
                                 i / 8 % 2 == 0 ? Scalar::f32 : Scalar::f64, 1};
        Device device = tested_device().info;
        device.type = i / 16 % 2 == 0 ? "gpu" : "cpu";
        Configuration values;
        for (const auto& [name, offered] :
             routine_kinds().at("sum").make(problem.variables(), device)->parameters())
            values.set(name, offered.at(name == "method" ? i % 4 : random.below(offered.size())));
        INFO(to_string(values));
        const SumConfig tuning = SumConfig::of(values);
        const SumTrial trial(problem);
        trial.check(trial.launch(tuning), tuning.method);
        check_special_terms(tuning, problem.is_dot, problem.scalar);
    }
}

TEST_CASE("a sum reaches past 2^31 terms, on a device that can hold them" * doctest::test_suite("long"))
{
    constexpr std::uint64_t n = (std::uint64_t{1} << 31) + 5;
    if (tested_device().info.max_alloc_size < 4 * n) {
        MESSAGE("not run: this device holds less than 8 GiB in a buffer");
        return;
    }
    const cl::Buffer x = make_buffer(tested_device(), 4 * n, "x"),
                     result = uploaded(array_with(Scalar::f32, {7, 7}));
    fill_buffer(trial_queue()(), x(), array_with(Scalar::f32, {1}).bytes, 0, 4 * n);
    trial_queue().enqueueWriteBuffer(x, CL_TRUE, 4 * (n - 5), 20, std::vector(5, 3.0F).data());
    dot(trial_queue(), {x(), n}, {x(), n}, result);
    CHECK(downloaded(result, Scalar::f32).bytes == array_with(Scalar::f32, {0x1p31, 45}).bytes);
}

}  // namespace
}  // namespace hone::detail
