#include "space/space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "space/constraints.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

/// `count` parameters p0, p1, ... whose values are their indices.
std::vector<Parameter> numbered(std::size_t count, std::size_t values)
{
    std::vector<Parameter> parameters(count);
    for (std::size_t index = 0; index < count; ++index) {
        parameters[index].name = "p" + std::to_string(index);
        for (std::size_t value = 0; value < values; ++value)
            parameters[index].values.emplace_back(value);
    }
    return parameters;
}

Constraint rule(std::vector<std::size_t> reads, std::function<bool(const ValueIndices&)> holds,
                std::string text = "")
{
    return {.text = std::move(text), .parameters = std::move(reads), .holds = std::move(holds)};
}

std::vector<std::size_t> first_indices(std::size_t count)
{
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

std::vector<Constraint> rising(const std::vector<std::size_t>& order)
{
    std::vector<Constraint> constraints;
    for (std::size_t place = 1; place < order.size(); ++place) {
        const std::size_t low = order[place - 1];
        const std::size_t high = order[place];
        constraints.push_back(rule({low, high}, [=](const ValueIndices& c) { return c[low] < c[high]; }));
    }
    return constraints;
}

double choose(int n, int k)
{
    return k == 0 ? 1 : choose(n - 1, k - 1) * n / k;
}

std::vector<ValueIndices> every_combination(const std::vector<Parameter>& parameters)
{
    std::vector<ValueIndices> configs(1);
    for (const Parameter& parameter : parameters) {
        std::vector<ValueIndices> longer;
        for (const ValueIndices& config : configs) {
            for (std::uint32_t value = 0; value < parameter.values.size(); ++value) {
                longer.push_back(config);
                longer.back().push_back(value);
            }
        }
        configs = std::move(longer);
    }
    return configs;
}

/// True for an arbitrary two thirds of the values of a few parameters.
Constraint arbitrary_rule(std::size_t parameter_count, Random& random)
{
    std::vector<std::size_t> reads = first_indices(parameter_count);
    random.shuffle(reads);
    reads.resize(1 + random.below(std::min<std::size_t>(3, parameter_count)));
    return rule(reads, [reads, salt = random.next()](const ValueIndices& config) {
        std::uint64_t key = 0;
        for (const std::size_t parameter : reads)
            key = key * 8 + config[parameter];
        return Random(salt, key).below(3) != 0;
    });
}

std::size_t changes(const ValueIndices& one, const ValueIndices& other)
{
    return std::inner_product(one.begin(), one.end(), other.begin(), std::size_t{0}, std::plus(),
                              std::not_equal_to());
}

void check_against(const Space& space, const std::vector<ValueIndices>& all,
                   const std::vector<ValueIndices>& valid, Random& random)
{
    std::vector<ValueIndices> listed;
    for (std::optional config = space.first(); config; config = space.next(*config))
        listed.push_back(*config);
    REQUIRE(listed == valid);
    CHECK(space.count() == static_cast<double>(valid.size()));

    const ValueIndices& probe = all[random.below(all.size())];
    const auto place = std::find(valid.begin(), valid.end(), probe);
    CHECK(space.index_of(probe).value_or(valid.size()) == static_cast<std::size_t>(place - valid.begin()));
    CHECK(std::binary_search(valid.begin(), valid.end(), space.repair(probe, random)));

    std::vector<ValueIndices> near = space.neighbours(probe, Neighbourhood::hamming);
    std::sort(near.begin(), near.end());
    std::vector<ValueIndices> expected = valid;
    std::erase_if(expected, [&](const ValueIndices& config) { return changes(config, probe) != 1; });
    CHECK(near == expected);
}

TEST_CASE("the enumerator agrees with a naive filter on random spaces")
{
    int empty_spaces = 0;
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
        CAPTURE(seed);
        Random random(seed);
        std::vector<Parameter> parameters = numbered(1 + random.below(6), 5);
        for (Parameter& parameter : parameters)
            parameter.values.resize(1 + random.below(5));
        std::vector<Constraint> constraints;
        const std::vector<ValueIndices> all = every_combination(parameters);
        std::vector<ValueIndices> valid = all;
        for (std::uint64_t left = random.below(7); left > 0 && !valid.empty(); --left) {
            constraints.push_back(arbitrary_rule(parameters.size(), random));
            constraints.back().text = "rule " + std::to_string(left);
            std::erase_if(valid, std::not_fn(constraints.back().holds));
        }
        if (valid.empty()) {
            ++empty_spaces;
            CHECK_CONTAINS(error_of([&] { Space(parameters, constraints); }), constraints.back().text);
            continue;
        }
        check_against(Space(parameters, constraints), all, valid, random);
        std::vector<ValueIndices> shuffled = valid;
        shuffled.push_back(valid[0]);
        random.shuffle(shuffled);
        check_against(Space::from_list(parameters, shuffled), all, valid, random);
    }
    CHECK(empty_spaces > 10);
    CHECK(empty_spaces < 150);
}

TEST_CASE("a space without parameters has one configuration")
{
    const Space space({}, {});
    CHECK(space.count() == 1);
    CHECK(space.is_valid(space.first()));
    CHECK_FALSE(space.next(space.first()));
}

TEST_CASE("a raw space of 10^40 points that prunes to few is listed exactly")
{
    std::vector<Constraint> constraints;
    for (std::size_t low = 0; low + 1 < 40; ++low)
        constraints.push_back(
            rule({low, low + 1}, [=](const ValueIndices& c) { return c[low] == c[low + 1]; }));
    const Space space(numbered(40, 10), constraints);
    REQUIRE(space.is_listed());
    CHECK(space.count() == 10);
    CHECK(space.at(7) == ValueIndices(40, 7));
    CHECK(space.index_of(ValueIndices(40, 3)) == 3);
    ValueIndices odd(40, 3);
    odd.back() = 4;
    CHECK_FALSE(space.is_valid(odd));
}

TEST_CASE("one valid point in 10^9 along a chain is counted and sampled uniformly")
{
    Random random(3);
    std::vector<std::size_t> order = first_indices(12);
    random.shuffle(order);
    const Space space(numbered(12, 100), rising(order));
    REQUIRE_FALSE(space.is_listed());
    CHECK(space.count() == doctest::Approx(choose(100, 12)).epsilon(1e-9));

    double sum = 0;
    for (int draw = 0; draw < 2000; ++draw) {
        const ValueIndices config = space.sample(random);
        REQUIRE(space.is_valid(config));
        sum += config[order[0]];
    }
    // The least of 12 numbers drawn from 0 to 99 has mean 101 / 13 - 1, and deviates by 6.8.
    CHECK(std::abs(sum / 2000 - (101.0 / 13 - 1)) < 4 * 6.8 / std::sqrt(2000));
    CHECK(space.is_valid(space.repair(ValueIndices(12, 50), random)));
}

TEST_CASE("one valid point in 10^12 by independent constraints is counted, and repaired in place")
{
    std::vector<Constraint> constraints;
    for (std::size_t low = 0; low < 12; low += 2)
        constraints.push_back(
            rule({low, low + 1}, [=](const ValueIndices& c) { return c[low] + c[low + 1] == 99; }));
    const Space space(numbered(12, 100), constraints);
    CHECK(space.count() == 1e12);

    Random random(1);
    ValueIndices config = space.sample(random);
    config[0] = config[1] = 5;
    const ValueIndices repaired = space.repair(config, random);
    CHECK(space.is_valid(repaired));
    CHECK(std::equal(config.begin() + 2, config.end(), repaired.begin() + 2));
}

TEST_CASE("a space too large to list is walked in the order of nested loops")
{
    std::vector<Constraint> constraints = rising({11, 9, 10});
    constraints.push_back(rule({0, 11}, [](const ValueIndices& c) { return c[0] > c[11] + 2; }));
    const Space space(numbered(12, 10), constraints);
    REQUIRE_FALSE(space.is_listed());

    std::optional walked = space.first();
    for (const ValueIndices& tail : every_combination(numbered(4, 10))) {
        ValueIndices config{3, 0, 0, 0, 0, 0, 0, 0};
        config.insert(config.end(), tail.begin(), tail.end());
        if (config[11] == 0 && config[9] > 0 && config[10] > config[9]) {
            REQUIRE(walked == config);
            walked = space.next(config);
        }
    }
}

TEST_CASE("a constraint on every parameter gives an estimate and valid samples")
{
    const auto sum_of = [](const ValueIndices& config) {
        return std::accumulate(config.begin(), config.end(), 0U);
    };
    const Space space(numbered(12, 10),
                      {rule(first_indices(12), [&](const ValueIndices& c) { return sum_of(c) % 7 == 0; })});
    REQUIRE_FALSE(space.is_listed());
    CHECK(space.count() == doctest::Approx(1e12 / 7).epsilon(0.02));

    Random random(1);
    std::set<ValueIndices> seen;
    for (int draw = 0; draw < 200; ++draw)
        CHECK(sum_of(*seen.insert(space.sample(random)).first) % 7 == 0);
    CHECK(seen.size() == 200);
    CHECK(space.first() == ValueIndices(12, 0));
    CHECK(space.next(space.first())->back() == 7);
}

TEST_CASE("rare points under tangled constraints are estimated and sampled")
{
    // Each parameter from the fourth on must make the sum so far a multiple of 10: one point in 10^9.
    std::vector<Constraint> constraints;
    for (std::size_t count = 4; count <= 12; ++count) {
        constraints.push_back(rule(first_indices(count), [=](const ValueIndices& c) {
            return std::accumulate(c.data(), c.data() + count, 0U) % 10 == 0;
        }));
    }
    const Space space(numbered(12, 100), constraints);
    CHECK(space.count() == doctest::Approx(1e15).epsilon(0.05));
    Random random(1);
    std::set<ValueIndices> seen;
    for (int draw = 0; draw < 50; ++draw)
        CHECK(space.is_valid(*seen.insert(space.sample(random)).first));
    CHECK(seen.size() == 50);
}

TEST_CASE("adjacent neighbours step over invalid values")
{
    const Space space(numbered(1, 10), {rule({0}, [](const ValueIndices& c) { return c[0] % 3 == 0; })});
    CHECK(space.neighbours({3}, Neighbourhood::adjacent) == std::vector<ValueIndices>{{0}, {6}});
    Random random(1);
    CHECK(space.repair({5}, random) == ValueIndices{6});
    CHECK(space.repair({50}, random) == ValueIndices{9});
}

TEST_CASE("a constraint's error counts only where no other constraint excludes the configuration")
{
    const Constraint touchy =
        rule({0}, [](const ValueIndices& c) { return c[0] > 0 ? true : throw InputError("touched"); });
    const Constraint guard = rule({0, 1}, [](const ValueIndices& c) { return c[0] > c[1]; });
    CHECK(Space(numbered(2, 3), {touchy, guard}).count() == 3);
    CHECK(error_of([&] { Space(numbered(2, 3), {touchy}); }) == "touched");
}

Space space_of(const std::vector<Parameter>& parameters, const std::vector<std::string>& texts)
{
    Scope scope;
    for (const Parameter& parameter : parameters)
        scope.set_slot(parameter.name);
    std::vector<Constraint> constraints;
    int line = 0;
    for (const std::string& text : texts) {
        const Formula formula =
            Formula::parse(text, {.file = "c.yaml", .line = ++line, .column = 1, .line_text = text});
        for (Constraint& constraint : constraints_of(formula.bind(scope), parameters))
            constraints.push_back(std::move(constraint));
    }
    return {parameters, constraints};
}

TEST_CASE("a constraint that is split keeps Python's meaning")
{
    const std::vector<Parameter> parameters = numbered(3, 6);
    Scope scope;
    for (const Parameter& parameter : parameters)
        scope.set_slot(parameter.name);
    for (const char* text :
         {"p0 < p1 <= p2", "p0 % p1 == 0 and 6 // p2", "not (p0 > 3 or 4 % p1 or not p2)",
          "not (p0 < p1 < p2)", "p0 > p1 and log(p0) > 1", "p0 < 2 and [1, 0][p0] or p1 == p2"}) {
        CAPTURE(text);
        const Space space = space_of(parameters, {text});
        const Expression whole = Formula::parse(text).bind(scope);
        for (const ValueIndices& config : every_combination(parameters)) {
            bool is_true = false;
            static_cast<void>(
                error_of<DivisionByZero>([&] { is_true = whole.evaluate(space.values(config)).as_bool(); }));
            REQUIRE(space.is_valid(config) == is_true);
        }
    }
}

TEST_CASE("one sum or product over a huge raw space prunes before its last term")
{
    const std::string sum = "p0 + p1 + p2 + p3 + p4 + p5 + p6 + p7 + p8 + p9 + p10 + p11";
    const Space small_sums = space_of(numbered(12, 10), {sum + " <= 4"});
    CHECK(small_sums.is_listed());
    CHECK(small_sums.count() == choose(16, 4));
    CHECK(space_of(numbered(12, 10), {"105 == " + sum}).count() == choose(14, 3));
    CHECK(space_of(numbered(12, 10), {"106 < " + sum}).count() == 13);

    std::string product = "2";
    for (int index = 0; index < 12; ++index)
        product += " * (p" + std::to_string(index) + " + 1)";
    // All ones; a 2, a 3 or a 4 somewhere; or two 2s.
    CHECK(space_of(numbered(12, 10), {product + " < 10"}).count() == 1 + 3 * 12 + choose(12, 2));
}

TEST_CASE("an empty space names the constraint that emptied it, with its place")
{
    CHECK_CONTAINS(error_of([] { return space_of(numbered(2, 4), {"p0 > 1", "p0 + p1 < 2", "p1 < 3"}); }),
                   "c.yaml:2:1: the space is empty: the constraint 'p0 + p1 < 2' excludes all that");
    CHECK_CONTAINS(error_of([] { return space_of(numbered(2, 4), {"p0 > 1", "2 < 1"}); }),
                   "c.yaml:2:1: the space is empty: the constraint '2 < 1' is never true");
    CHECK_CONTAINS(error_of([] { return space_of(numbered(2, 4), {"p0 < 'a'"}); }),
                   "c.yaml:1:1: cannot apply '<'");
}

TEST_CASE("a huge space in which nothing is found is given up on")
{
    const Constraint never = rule(first_indices(12), [](const ValueIndices&) { return false; }, "never");
    CHECK_CONTAINS(error_of([&] { Space(numbered(12, 10), {never}); }),
                   "few or none meet the constraint 'never'");
}

TEST_CASE("values are found by name, in any order")
{
    const Space space({{"tile", {1, 2}}, {"type", {"float", "half"}}}, {});
    CHECK(space.find({{"type", "half"}, {"tile", 1}}) == ValueIndices{0, 1});
    CHECK(space.values({1, 0}) == Configuration{{"tile", 2}, {"type", "float"}});
    CHECK_FALSE(space.find({{"tile", 3}, {"type", "half"}}));
    CHECK_FALSE(space.find({{"tile", 1}}));
}

}  // namespace
}  // namespace hone::detail
