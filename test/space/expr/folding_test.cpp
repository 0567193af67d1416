#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "space/expr/expression.hpp"
#include "space/expr/watch.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

/// The numbers below `count`, out of order.
Array shuffled_numbers(std::uint64_t count)
{
    Array x = Array::zeros({Scalar::i32}, {count});
    for (std::uint64_t i = 0; i < count; ++i)
        x.as<std::int32_t>()[i] = static_cast<std::int32_t>((i * 7919 + 3) % count);
    return x;
}

Array each_of(std::string_view text, const Array& x)
{
    Scope scope;
    scope.set_slot("i");
    scope.set_array("x");
    Array result = Array::zeros({Scalar::f64}, x.shape);
    Formula::parse(text).bind(scope).evaluate_each(result, "i", {{"x", x}});
    return result;
}

TEST_CASE("what does not depend on the index is computed once")
{
    const Array x = shuffled_numbers(1 << 15);
    const double top = (1 << 15) - 1, first = x.get(100);
    std::atomic<int> millions_of_steps = 0;
    const EvaluationWatch watch([&](double) { return ++millions_of_steps < 20; });
    CHECK(each_of("sorted(x)[i]", x).get(100) == 100);
    CHECK(each_of("x[::-1][i]", x).get(100) == x.get(x.scalar_count() - 101));
    CHECK(each_of("x[i] - sum(x) / len(x)", x).get(100) == first - top / 2);
    CHECK(each_of("[2 * v for v in x][i]", x).get(100) == 2 * first);
    CHECK(each_of("sum(max(x) + i for k in range(2))", x).get(100) == 2 * (top + 100));
    CHECK(each_of("max(v - min(x) for v in x) if i > 0 else 0", x).get(100) == top);
    CHECK(each_of("sum(x[k] + i for k in range(2))", x).get(100) == x.get(0) + x.get(1) + 200);
}

TEST_CASE("an input of over a million elements can be sorted")
{
    CHECK(each_of("sorted(x)[i]", shuffled_numbers(1 << 20)).get(1'040'000) == 1'040'000);
}

TEST_CASE("a part that is computed once fails only where it is reached")
{
    const Array x = shuffled_numbers(8);
    CHECK(each_of("x[99] if i > 8 else i", x).get(7) == 7);
    CHECK_CONTAINS(error_of([&] { return each_of("x[99] if i > 4 else i", x); }), "(at i = 5)");
    CHECK(std::isinf(each_of("i + 1 / min(x)", x).get(0)));
}

TEST_CASE("a watch sees a slow array grow, and can stop it")
{
    std::atomic<bool> has_begun = false;
    const EvaluationWatch watch([&](double share_done) {
        has_begun = has_begun || (share_done > 0.01 && share_done < 1);
        return !has_begun;
    });
    CHECK_THROWS_AS(each_of("sum(x[:i + 1])", shuffled_numbers(1 << 16)), EvaluationStopped);
    CHECK(has_begun);
}

}  // namespace
}  // namespace hone::detail
