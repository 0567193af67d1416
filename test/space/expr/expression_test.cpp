#include "space/expr/expression.hpp"

#include <algorithm>
#include <cmath>

#include "support/check.hpp"

namespace hone::detail {
namespace {

Scope sample_scope()
{
    Scope scope;
    scope.set_constant("n", 4);
    scope.set_constant("shape", Value::List{19, 4097});
    scope.set_device({.name = "Some GPU", .local_mem_size = 49152});
    for (const char* name : {"block", "tile", "i"})
        scope.set_slot(name);
    scope.set_array("a");
    scope.set_array("b");
    scope.set_expression("items", Formula::parse("block * tile").bind(scope));
    scope.set_expression("steps", Formula::parse("sum(k for k in range(tile))").bind(scope));
    return scope;
}

Expression compiled(std::string_view text, Location where = {})
{
    return Formula::parse(text, std::move(where)).bind(sample_scope(), "a constraint");
}

std::string outcome_of(std::string_view text)
{
    try {
        return literal_of(compiled(text).evaluate({{"block", 32}, {"tile", 3}}));
    } catch (const InputError& error) {
        return error.what();
    }
}

std::string repeated(std::string_view text, int times)
{
    std::string result;
    while (times-- > 0)
        result += text;
    return result;
}

TEST_CASE("what Python lacks means what C and the manual say")
{
    CHECK(outcome_of("block > 8 && !(tile == 2) || false") == "True");
    CHECK(outcome_of("!tile + 1") == "1");
    CHECK(outcome_of("[ceil_div(10, 4), ceil_div(-10, 4), ceil_div(7.5, 2), round_up(1000003, 64)]") ==
          "[3, -2, 4, 1000064]");
    CHECK(outcome_of("'GPU' in device.name and device.local_mem_size") == "49152");
    CHECK(outcome_of("[0] + range(1, 3) + (5, 6)") == "[0, 1, 2, 5, 6]");
    CHECK(outcome_of("np.prod(shape), math.floor(np.pi), tile in {1, 3}") == "[77843, 3, True]");
    CHECK(outcome_of("\t1\r\n+\xC2\xA0 2 ") == "3");
    CHECK(outcome_of("len(range(10**15)), 10**14 in range(0, 10**15, 5)") == "[1000000000000000, True]");
}

TEST_CASE("a named expression keeps its own loop variables")
{
    CHECK(outcome_of("[steps * 10 + k for k in range(2)]") == "[30, 31]");
    CHECK(outcome_of("[items for block in [1]]") == "[96]");
    CHECK(outcome_of("[x + y for x in (p * q for p in [1, tile] for q in [1, 2]) for y in [10]]") ==
          "[11, 12, 13, 16]");
}

TEST_CASE("an error points into the file's line")
{
    const std::string line = "  - \"64 <= blok * tile\"";
    const Location where{.file = "scale.yaml", .line = 12, .column = 5, .line_text = line};
    CHECK(error_of([&] { return compiled("64 <= blok * tile", where); }) ==
          "scale.yaml:12:12: unknown name 'blok' in a constraint; did you mean 'block'?\n" + line +
              "\n           ^~~~");
    CHECK(error_of([&] { return compiled("n +\n* 2", where); }) ==
          "scale.yaml:12:5: expected a value, not '*'\nn + * 2\n    ^");
}

TEST_CASE("mistakes are explained")
{
    for (const auto& [text, message] :
         Named<std::string>{{"device.local_mem", "did you mean 'device.local_mem_size'?"},
                            {"local_mem_size", "did you mean 'device.local_mem_size'?"},
                            {"sqrtf(4)", "unknown function 'sqrtf'; did you mean 'sqrt'?"},
                            {"open('x')", "unknown function 'open'"},
                            {"sqrt(1, 2)", "sqrt takes 1 argument, not 2"},
                            {"tile = 2", "write '=='"},
                            {"tile ? 1 : 2", "a if condition else b"},
                            {"(1 + 2", "expected ')', but the expression ends"},
                            {"1 2", "expected an operator, not '2'"},
                            {"1.5f", "'1.5f' is not a number"},
                            {"010", "cannot start with 0"},
                            {"'abc", "no closing quote"},
                            {"", "is empty"},
                            {"2**63", "integer overflow"},
                            {"9223372036854775808", "does not fit in 64 bits"},
                            {"shape[n / 4]", "must be an integer, not a float; use //"},
                            {"shape[2]", "the index 2 is out of range for a length of 2"},
                            {"device.name > 2", "cannot apply '>' to text and an integer"},
                            {"log(tile - 3)", "log(0) has no finite value"},
                            {"i", "'i' has no value here"}})
        CHECK_CONTAINS(outcome_of(text), message);
}

TEST_CASE("division by zero is an error of its own, and only where it is reached")
{
    CHECK_THROWS_AS(static_cast<void>(compiled("1 % (n - 4)").evaluate()), DivisionByZero);
    CHECK(outcome_of("1 / 0 if tile > 5 else 7") == "7");
}

TEST_CASE("names are known before binding, and slots after folding")
{
    const Formula formula =
        Formula::parse("[k * block for k in range(k, n) if k < device.compute_units] + [math.pi]");
    CHECK(formula.names() == std::vector<std::string>{"block", "k", "n", "device.compute_units"});
    CHECK(Formula::parse("'device.name'").names().empty());
    const std::vector<std::string> known{"block", "n"};
    CHECK_CONTAINS(error_of([&] { formula.check_names(known); }), "unknown name 'k'");
    CHECK(error_of([&] { Formula::parse("n * pi * len(device.name)").check_names(known); }) == "no error");

    CHECK(compiled("items + a[0]").slots() == std::vector<std::string>{"block", "tile"});
    CHECK(compiled("items + a[0]").arrays() == std::vector<std::string>{"a"});
    CHECK(compiled("block if n > 4 else (n == 4 or tile)").is_constant());
    CHECK(compiled(" (items) ").text() == "(items)");
}

TEST_CASE("canonical text is fixed, since stored results are found by it")
{
    CHECK(compiled("( items )/(2*n)").canonical() == "((block * tile) / 8)");
    CHECK(compiled("sum([a[i*n+j] for j in range(n) if j])").canonical() ==
          "sum((a[((i * 4) + _0)] for _0 in range(4) if _0))");
    CHECK(compiled("1<tile<=2.0 && !block or \"it's\"").canonical() ==
          "(((1 < tile <= 2.0) and (not block)) or 'it\\'s')");
    CHECK(compiled("shape[tile:] if block else (-1)**tile").canonical() ==
          "([19, 4097][tile::] if block else ((-1) ** tile))");
}

TEST_CASE("an expression fills an array from others")
{
    Array a = Array::zeros({Scalar::f32}, {4, 4});
    Array b = Array::zeros({Scalar::i16}, {4, 4});
    for (int index = 0; index < 16; ++index) {
        a.set(index, index * 0.5);
        b.set(index, 7 - index * index);
    }
    Array product = Array::zeros({Scalar::f64}, {4, 4});
    compiled("sum(a[i // n * n + k] * b[k * n + i % n] for k in range(n))")
        .evaluate_each(product, "i", {{"a", a}, {"b", b}});
    for (int index = 0; index < 16; ++index) {
        double expected = 0;
        for (int k = 0; k < 4; ++k)
            expected += a.get(index / 4 * 4 + k) * b.get(k * 4 + index % 4);
        CHECK(product.get(index) == expected);
    }
    compiled("sum(a) + len(b) + max(b[-3:])").evaluate_each(product, "i", {{"a", a}, {"b", b}});
    CHECK(product.get(15) == 60 + 16 + (7 - 169));
    CHECK_CONTAINS(error_of([&] { compiled("2 * a").evaluate_each(product, "i", {{"a", a}}); }),
                   "as in x[i]");
}

TEST_CASE("a large array is filled exactly, and its first error is the one reported")
{
    Array numbers = Array::zeros({Scalar::i64}, {2'000'000});
    compiled("2**60 + i * tile").evaluate_each(numbers, "i", {}, {{"tile", 3}});
    std::int64_t expected = (std::int64_t{1} << 60) - 3;
    CHECK(std::ranges::all_of(numbers.as<std::int64_t>(),
                              [&](std::int64_t value) { return value == (expected += 3); }));
    CHECK_CONTAINS(
        error_of<DivisionByZero>([&] { compiled("1 // (i < 700001)").evaluate_each(numbers, "i"); }),
        "division by zero (at i = 700001)");
    CHECK_CONTAINS(
        error_of([&] { compiled("sum(i + k for k in range(10**5))").evaluate_each(numbers, "i"); }),
        "too long");
}

TEST_CASE("text that would exhaust time, memory or the stack is refused")
{
    CHECK_CONTAINS(outcome_of(repeated("(", 100'000)), "nested too deeply");
    CHECK_CONTAINS(outcome_of(repeated("-", 100'000) + "1"), "nested too deeply");
    CHECK_CONTAINS(outcome_of(repeated("not ", 100'000) + "1"), "nested too deeply");
    CHECK_CONTAINS(outcome_of(repeated("1 if 1 else ", 10'000) + "1"), "nested too deeply");
    CHECK_CONTAINS(outcome_of(repeated("1+", 100'000) + "1"), "operations deep");
    CHECK_CONTAINS(outcome_of("[1" + repeated(" for k in [1]", 10'000) + "]"), "operations deep");
    CHECK_CONTAINS(outcome_of(repeated("1,", 600'000)), "longer than");
    CHECK_CONTAINS(outcome_of("range(10**12 + tile)"), "longer than 1000000");
    CHECK_CONTAINS(outcome_of("'ab' * 10**18"), "longer than 1000000");
    CHECK_CONTAINS(outcome_of("[[0] * 10**4] * 10**4"), "makes more than");
    CHECK_CONTAINS(outcome_of("sum(range(10**15 + tile))"), "too many steps");
    CHECK_CONTAINS(outcome_of("9**9**9**9"), "overflow");

    Scope scope;
    scope.set_slot("x");
    CHECK_CONTAINS(error_of([&] {
                       for (int level = 0; level < 64; ++level)
                           scope.set_expression("x", Formula::parse("x + x").bind(scope));
                   }),
                   "more than 200000 parts");
}

TEST_CASE("a literal parses back to its value")
{
    const Value value = Value::List{true, INT64_MIN, -0.1, 1e300, -INFINITY, "a'\\\n\"é", Value::List{}};
    CHECK(Formula::parse(literal_of(value)).bind({}).evaluate() == value);
}

}  // namespace
}  // namespace hone::detail
