#include "backend/opencl/comparer.hpp"
#include "backend/opencl/memory.hpp"
#include "campaign/fixture.hpp"
#include "hone/builder.hpp"
#include "plan/verify/exact_sum.hpp"
#include "plan/verify/poison.hpp"
#include "routines/sum/device.hpp"

namespace hone::detail {
namespace {

ExactSum exact_sum_of(const std::vector<double>& terms)
{
    ExactSum sum;
    for (const double term : terms)
        sum.add(term);
    return sum;
}

TEST_CASE("an exact sum loses nothing, from the largest double to the least")
{
    constexpr double most = std::numeric_limits<double>::max();
    CHECK(exact_sum_of({most, most, -0x1p-1074, -most, -most}).value() == -0x1p-1074);
    CHECK(exact_sum_of({-1, 0x1p-300}).pair() == std::array{-1.0, 0x1p-300});
    CHECK(exact_sum_of({most, most}).pair() == std::array{HUGE_VAL, 0.0});
    CHECK(exact_sum_of({1, -HUGE_VAL}).value() == -HUGE_VAL);
    CHECK(std::isnan(exact_sum_of({HUGE_VAL, -HUGE_VAL}).value()));

    Random random(1);
    ExactSum sum = exact_sum_of({0.1}), opposite;
    for (int i = 0; i < 1000; ++i) {
        const double left = std::ldexp(random.normal(), static_cast<int>(random.below(1600)) - 800);
        sum.add_product(left, 3);
        for (int k = 0; k < 3; ++k)
            opposite.add(-left);
    }
    sum.add(opposite);
    CHECK(sum.pair() == std::array{0.1, 0.0});
}

OutputComparison compare_as_pairs(Scalar scalar, const std::vector<double>& got,
                                  const std::vector<double>& want, Tolerance tolerance = {})
{
    tolerance.is_pair = true;
    const Array output = array_with(scalar, got), expected = array_with(Scalar::f64, want);
    return compare({scalar, output.bytes, poison_scalar(scalar, Poison::high)}, expected,
                   make_acceptance(tolerance, scalar, expected));
}

TEST_CASE("pairs are compared by their sums, however those are split")
{
    using enum Scalar;
    CHECK(compare_as_pairs(f32, {0x1p-30, 1, 3, -1}, {1 + 0x1p-30, 0, 1, 1}, {.atol = 0}).mismatch == "");
    CHECK_CONTAINS(compare_as_pairs(f32, {2, 0, 1, 0}, {2, 0, 1 + 0x1p-30, 0}).mismatch,
                   "1 of 2 pairs are wrong; the worst is pair 1: got 1 + 0");

    const auto near = compare_as_pairs(f64, {4, 0x1p-100}, {4, 0}, {.max_ulp = 8});
    CHECK(near.mismatch == "");
    CHECK(near.errors.absolute == 0x1p-100);
    CHECK(near.errors.relative == 0x1p-102);
    CHECK(near.errors.ulp == 8);
    CHECK(near.errors.norm == 0x1p-102);
    CHECK(compare_as_pairs(f64, {4, 0x1p-100}, {4, 0}, {.max_ulp = 7}).mismatch != "");
    CHECK_CONTAINS(compare_as_pairs(f64, {4, 0x1p-100}, {4, 0}, {.norm_rtol = 0x1p-103}).mismatch,
                   "norm_rtol");
}

TEST_CASE("no tolerance lets a pair pass that is unwritten, or not finite in another way than its reference")
{
    using enum Scalar;
    const Tolerance any{.atol = 1e300};
    CHECK(compare_as_pairs(f32, {HUGE_VAL, 0, NAN, 0, -HUGE_VAL, 0}, {HUGE_VAL, 0, NAN, 0, -1e40, 0})
              .mismatch == "");
    CHECK(compare_as_pairs(f32, {HUGE_VAL, NAN}, {HUGE_VAL, 0}, any).mismatch != "");
    CHECK(compare_as_pairs(f32, {-HUGE_VAL, 0}, {HUGE_VAL, 0}, any).mismatch != "");
    CHECK(compare_as_pairs(f32, {1, NAN}, {1, 0}, any).mismatch != "");
    CHECK_CONTAINS(compare_as_pairs(f32, {1, 1.2345e37}, {1, 0}, any).mismatch, "never written");
}

TEST_CASE("the device's comparison of pairs agrees with the host's")
{
    const auto comparer = make_opencl_comparer(tested_device(), trial_queue());
    Random random(1);
    Array expected = Array::zeros({Scalar::f64, 2}, {5003}), got = Array::zeros({Scalar::f32, 2}, {5003});
    for (std::size_t i = 0; i < got.scalar_count(); i += 2) {
        expected.set(i, random.normal());
        got.set(i, expected.get(i));
        got.set(i + 1, expected.get(i) * (1 + random.uniform(-1e-11, 1e-11)) - got.get(i));
    }
    const Acceptance acceptance = make_acceptance({.rtol = 2e-11, .is_pair = true}, Scalar::f32, expected);
    const auto screened = [&] {
        OpenClMemory memory(tested_device(), trial_queue(), {.type = got.type, .shape = got.shape}, 4096);
        OpenClMemory reference(tested_device(), trial_queue(),
                               {.type = expected.type, .shape = expected.shape}, 0);
        memory.write(0, got.bytes);
        reference.write(0, expected.bytes);
        return comparer->pass(memory, reference, acceptance, {});
    };
    const Errors host = compare({Scalar::f32, got.bytes}, expected, acceptance).errors;
    const Errors device = screened().value_or(Errors{});
    CHECK(host.relative > 9e-12);
    CHECK(device.absolute == host.absolute);
    CHECK(device.relative == doctest::Approx(host.relative).scale(0));
    CHECK(device.ulp == host.ulp);
    CHECK(device.norm == doctest::Approx(host.norm).scale(0));
    got.set(got.scalar_count() - 1, 0);
    CHECK_FALSE(screened());
}

TEST_CASE("a campaign says which outputs hold pairs, and only then is its identity another")
{
    const CampaignFolder folder;
    const std::string plain = sample_campaign + "  rtol: 1e-9\n", paired = plain + "  pairs: [y]\n";
    const Tolerance tolerance = folder.bind(paired)->workload(1).tolerances.at("y");
    CHECK((tolerance.is_pair && tolerance.rtol == 1e-9));
    CHECK(folder.bind(sample_campaign + "  pairs: y\n")->workload(1).tolerances.at("y").is_pair);
    CHECK(folder.bind(paired)->info().identity != folder.bind(plain)->info().identity);
    CHECK(folder.bind(plain + "  pairs: []\n")->info().identity == folder.bind(plain)->info().identity);

    CHECK_CONTAINS(folder.bind_error(plain + "  pairs: [x]\n"), "'x' is not checked");
    CHECK_CONTAINS(folder.bind_error(edited(paired, "n: 100", "n: 101")), "'y' cannot hold pairs");
    CHECK_CONTAINS(folder.bind_error(edited(paired, "y: {type: float", "y: {type: int")),
                   "cannot hold pairs");
}

TEST_CASE("a built campaign compares pairs too")
{
    const auto status_with = [](bool pairs) {
        const Campaign campaign =
            CampaignBuilder("split")
                .buffer("y", {.type = "float2", .shape = {1}, .role = ArgumentRole::output})
                .kernel({.name = "k", .code = "kernel void k(global float2* y) { *y = 2; }", .global = {1}})
                .expected("y", "4 if i == 0 else 0")
                .tolerance({.atol = 0, .pairs = pairs})
                .build();
        return run(campaign, {.device = "cpu", .database = "no such.db"}).results.at(0).status;
    };
    CHECK(status_with(true) == Status::ok);
    CHECK(status_with(false) == Status::incorrect);
}

}  // namespace
}  // namespace hone::detail
