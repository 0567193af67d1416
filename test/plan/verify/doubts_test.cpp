#include "plan/verify/doubts.hpp"

#include "plan/verify/poison.hpp"
#include "support/arrays.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

std::string doubt_about(const std::vector<double>& reference, const Tolerance& tolerance = {},
                        Scalar output = Scalar::f32)
{
    const Array expected = array_with(Scalar::f64, reference);
    return find_doubt(output, expected, make_acceptance(tolerance, output, expected)).value_or("none");
}

}  // namespace

TEST_CASE("a comparison that an empty answer would pass is doubted")
{
    CHECK_CONTAINS(doubt_about({0, 0, 0}), "zero everywhere");
    CHECK_CONTAINS(doubt_about({1e-9, -2e-9}, {.atol = 1e-6}), "an output of zeros would pass");
    CHECK_CONTAINS(doubt_about({1, 2}, {.rtol = 1}), "an output of zeros would pass");
    CHECK_CONTAINS(doubt_about({1, 2}, {.norm_rtol = 1.5}), "an output of zeros would pass");
    CHECK_CONTAINS(doubt_about({1e-12, 2e-12}, {}, Scalar::f16), "an output of zeros would pass");
    CHECK_CONTAINS(doubt_about({1e-9, 2e-9, 5}, {.atol = 1e-6}), "most of the reference's values");
    CHECK_CONTAINS(doubt_about({1, 2, 1e9}, {.norm_rtol = 1e-3}), "most of the reference's values");
    CHECK_CONTAINS(doubt_about({NAN, HUGE_VAL, 1}), "2 of the reference's 3 values are NaN or infinite");
    CHECK_CONTAINS(doubt_about({7, 7, 7.00001}), "a wrong index would pass");
}

TEST_CASE("small, sparse and single references are not doubted")
{
    CHECK(doubt_about({1e-9, -2e-9}) == "none");
    CHECK(doubt_about({0, 0, 0, 0, 3}) == "none");
    CHECK(doubt_about({7}) == "none");
    CHECK(doubt_about({0, 1, 1, 0}, {}, Scalar::i32) == "none");
    CHECK(doubt_about({1, 2}, {.norm_rtol = 1e-3}) == "none");
}

TEST_CASE("timed runs never start from the answer, even of a single value")
{
    for (const Scalar scalar : {Scalar::f16, Scalar::f32, Scalar::u8, Scalar::i32})
        for (const double value : {0, 1, 2, 100}) {
            const Array expected = array_with(scalar, {value});
            CHECK(plausible_scalar(scalar, &expected) != expected.bytes);
        }
}

TEST_CASE("a wrong integer that came from the poison is named so, without a distance in ULP")
{
    const Array expected = array_with(Scalar::u32, {3});
    const auto message_for = [&](double got) {
        return compare({Scalar::u32, array_with(Scalar::u32, {got}).bytes}, expected,
                       make_acceptance({}, Scalar::u32, expected))
            .mismatch;
    };
    CHECK_CONTAINS(message_for(0xa5a5a5a5 + 3), "poison");
    CHECK(message_for(4).ends_with("got 4, expected 3"));
}

}  // namespace hone::detail
