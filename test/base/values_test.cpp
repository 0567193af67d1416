#include <cmath>

#include "base/array.hpp"
#include "base/location.hpp"
#include "base/option_words.hpp"
#include "base/random.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "hone/value.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

TEST_CASE("values compare as Python's do, and keep their kind in writing")
{
    CHECK(Value(1) == Value(1.0));
    CHECK(Value(true) == Value(1));
    CHECK(Value("1") != Value(1));
    CHECK(Value((std::int64_t{1} << 53) + 1) != Value(0x1p53));
    CHECK(Value(Value::List{2.0, "a", false, 1e30}).to_string() == "[2.0, 'a', false, 1e+30]");
    CHECK_CONTAINS(error_of([] { return Value(2.5).as_int(); }), "expected an integer, not '2.5'");
    CHECK(Configuration{{"a", 1}, {"b", 2}} == Configuration{{"b", 2}, {"a", 1}});
}

TEST_CASE("every half survives a trip through double, and a tie rounds to even")
{
    int changed = 0;
    for (int bits = 0; bits < 65536; ++bits) {
        Half half;
        half.bits = static_cast<std::uint16_t>(bits);
        const auto real = static_cast<double>(half);
        changed += !std::isnan(real) && Half(real).bits != bits ? 1 : 0;
    }
    CHECK(changed == 0);
    CHECK(Half(1.0).bits == 0x3c00);
    CHECK(Half(2049.0).bits == Half(2048.0).bits);
    CHECK(Half(2051.0).bits == Half(2052.0).bits);
    CHECK(Half(65519.0).bits == 0x7bff);
    CHECK(Half(65520.0).bits == 0x7c00);
}

TEST_CASE("a name that OpenCL and NumPy share is NumPy's in a campaign")
{
    CHECK(parse_type("float16") == DataType{Scalar::f16});
    CHECK(parse_opencl_type("float16") == DataType{Scalar::f32, 16});
    CHECK(parse_type("int32x8") == DataType{Scalar::i32, 8});
    CHECK(parse_type("float3")->size_bytes() == 16);
    CHECK_FALSE(parse_type("float5"));
    CHECK(error_of([] { return element_count({1 << 30, 1 << 30, 16}); }) != "no error");
}

TEST_CASE("normal numbers have the moments of the normal distribution")
{
    Random random(1);
    constexpr int count = 100'000;
    double sum = 0, squares = 0, fourths = 0;
    for (int i = 0; i < count; ++i) {
        const double x = random.normal();
        sum += x;
        squares += x * x;
        fourths += x * x * x * x;
    }
    CHECK(std::abs(sum / count) < 0.01);
    CHECK(std::abs(squares / count - 1) < 0.02);
    CHECK(std::abs(fourths / count - 3) < 0.1);
}

TEST_CASE("an error shows its place, and suggests only a near name")
{
    const std::vector<std::string> names{"block", "tile"};
    CHECK(describe({"a.yaml", 12, 5, 4, "  - blok > 1"}, "unknown" + did_you_mean("blok", names)) ==
          "a.yaml:12:5: unknown; did you mean 'block'?\n  - blok > 1\n    ^~~~");
    CHECK(did_you_mean("unroll", names).empty());
}

TEST_CASE("a table aligns numbers to the right, and lets no escape through")
{
    CHECK(format_table({{"name", "n"}, {"a\033", "100"}}, 0) == "name    n\na?    100\n");
    CHECK(format_duration(0.0123) == "12.3 us");
    CHECK(format_duration(185'000) == "3 min 05 s");
}

TEST_CASE("options are split at blanks outside quotes, and keep their quotes")
{
    using Words = std::vector<std::string>;
    CHECK(option_words(R"( -I"a b"/c  "" -w "open end)", " ") ==
          Words{R"(-I"a b"/c)", R"("")", "-w", R"("open end)"});
    CHECK(option_words("-w\t-g -O2", " ") == Words{"-w\t-g", "-O2"});
    CHECK(option_words("-w\t-g -O2", " \t") == Words{"-w", "-g", "-O2"});
    CHECK(option_words("  ", " ").empty());
}

}  // namespace
}  // namespace hone::detail
