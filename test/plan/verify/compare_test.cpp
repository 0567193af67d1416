#include "plan/verify/compare.hpp"

#include <algorithm>
#include <cmath>

#include "plan/verify/poison.hpp"
#include "support/arrays.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

const double nan = std::nan("");
const double inf = HUGE_VAL;

OutputComparison judge(const Array& got, const Array& expected, const Tolerance& tolerance = {})
{
    return compare({got.type.scalar, got.bytes, poison_scalar(got.type.scalar, Poison::nan)}, expected,
                   make_acceptance(tolerance, got.type.scalar, expected));
}

bool passes(const std::vector<double>& got, const std::vector<double>& expected,
            const Tolerance& tolerance = {}, Scalar scalar = Scalar::f32)
{
    return judge(array_with(scalar, got), array_with(Scalar::f64, expected), tolerance).mismatch.empty();
}

TEST_CASE("NaN and infinity pass only where the reference has the same")
{
    for (const Tolerance& loose :
         {Tolerance{.atol = 1e300}, Tolerance{.max_ulp = 1e30}, Tolerance{.norm_rtol = 1e9}}) {
        CHECK(passes({nan, inf, -inf, 1}, {nan, inf, -inf, 1}, loose));
        CHECK_FALSE(passes({nan, 1}, {1, 1}, loose));
        CHECK_FALSE(passes({1, 1}, {nan, 1}, loose));
        CHECK_FALSE(passes({inf, 1}, {3e38, 1}, loose));
        CHECK_FALSE(passes({3e38, 1}, {inf, 1}, loose));
        CHECK_FALSE(passes({-inf, 1}, {inf, 1}, loose));
    }
}

TEST_CASE("an unwritten output fails whatever the reference and the tolerance")
{
    for (const Scalar scalar : {Scalar::f16, Scalar::f32, Scalar::f64, Scalar::i32, Scalar::i64}) {
        const Array untouched{
            {scalar}, {2}, repeated(poison_scalar(scalar, Poison::nan), 2 * size_bytes(scalar))};
        const Array expected = array_with(Scalar::f64, {1e-30, is_float(scalar) ? nan : 0});
        CHECK_CONTAINS(judge(untouched, expected, {.atol = 1e30}).mismatch, "2 were never written");
    }
}

TEST_CASE("a byte that is within tolerance passes even if it equals the poison")
{
    CHECK(passes({0xa5, 7}, {0xa4, 7}, {.atol = 1}, Scalar::u8));
    CHECK_FALSE(passes({0xa5, 0xa5}, {0xa4, 7}, {.atol = 1}, Scalar::u8));
}

TEST_CASE("default tolerances follow the type and the reference's scale")
{
    for (const double scale : {1e-20, 1.0, 1e20}) {
        CHECK(passes({scale * 1.00001, scale, scale * 1e-5}, {scale, scale, 0}));
        CHECK_FALSE(passes({scale * 1.001, scale, 0}, {scale, scale, 0}));
        CHECK_FALSE(passes({0, 0}, {scale, scale}));
        CHECK_FALSE(passes({scale * 1.00001}, {scale}, {}, Scalar::f64));
    }
    CHECK(passes({1.002}, {1}, {}, Scalar::f16));
    CHECK_FALSE(passes({1000001}, {1000000}, {}, Scalar::i32));
    // One huge value does not excuse errors in the ordinary ones.
    CHECK_FALSE(passes({1e12, 1, 1, 2}, {1e12, 1, 1, 1}));
}

TEST_CASE("only the tolerances that are given count")
{
    CHECK(passes({0.1}, {0.1}, {.atol = 0}));
    CHECK_FALSE(passes({1000.01}, {1000}, {.atol = 1e-3}));
    CHECK(passes({1000.01}, {1000}, {.rtol = 2e-5}));
    CHECK(passes({1 + 2 * 0x1p-23}, {1}, {.max_ulp = 2}));
    CHECK_FALSE(passes({1 + 3 * 0x1p-23}, {1}, {.max_ulp = 2}));
    CHECK(passes({3, 4.04}, {3, 4}, {.norm_rtol = 0.009}));
    CHECK_FALSE(passes({3, 4.05}, {3, 4}, {.norm_rtol = 0.009}));
    CHECK_FALSE(passes({3e-200, 4.05e-200}, {3e-200, 4e-200}, {.norm_rtol = 0.009}, Scalar::f64));
    CHECK_FALSE(passes({255}, {300}, {}, Scalar::u8));
}

TEST_CASE("64-bit integers are compared exactly")
{
    Array got = array_with(Scalar::i64, {0x1p60});
    const Array expected = got;
    ++got.as<std::int64_t>()[0];
    CHECK_CONTAINS(judge(got, expected).mismatch, "got 1152921504606846977, expected 1152921504606846976");
}

TEST_CASE("a mismatch names the count, the worst element, both values and their distance")
{
    Array expected = array_with(Scalar::f32, {1, 1, 1, 1, 1, 1});
    expected.shape = {2, 3};
    CHECK(judge(array_with(Scalar::f32, {1, 1.25, 1, 1, 1, 2}), expected).mismatch ==
          "2 of 6 values are wrong; the worst is at index 5 = [1, 2]: got 2, expected 1 (8388608 ULP apart)");
}

TEST_CASE("a passing output reports its errors")
{
    const Errors errors =
        judge(array_with(Scalar::f32, {3, 4.5}), array_with(Scalar::f64, {3, 4}), {.atol = 1}).errors;
    CHECK(errors.absolute == 0.5);
    CHECK(errors.relative == 0.125);
    CHECK(errors.ulp == 0x1p20);
    CHECK(errors.norm == doctest::Approx(0.1));
    CHECK(ulp_distance(Scalar::f16, -0x1p-24, 0x1p-24) == 2);
}

TEST_CASE("the padding of a vector of three is nobody's business")
{
    Array got = array_with(Scalar::f32, {1, 2, 3, nan}), expected = array_with(Scalar::f32, {1, 2, 3, 0});
    got.type.lanes = expected.type.lanes = 3;
    got.shape = expected.shape = {1};
    CHECK(judge(got, expected).mismatch.empty());
}

}  // namespace
}  // namespace hone::detail
