#include "search/sizes/few_configs.hpp"

#include <cmath>

#include "support/check.hpp"

namespace hone::detail {
namespace {

/// A size at which configuration x took `times_ms[x]`: 0 if it was not tried, and -1 if it was wrong.
TunedSize timed_size(Variables variables, const std::vector<double>& times_ms)
{
    TunedSize size{{.problem = {.name = "paper", .variables = std::move(variables)},
                    .wrong = std::vector<WrongConfig>{}}};
    for (std::size_t x = 0; x < times_ms.size(); ++x) {
        const Configuration config{{"x", x}};
        const double time_ms = times_ms[x];
        if (time_ms < 0)
            size.entry.wrong->push_back({config});
        if (time_ms <= 0)
            continue;
        size.results.push_back(
            {.config = config, .outcome = {.verified = true, .time_ms = time_ms, .costs = {time_ms}}});
        if (!size.entry.winner || time_ms < size.entry.winner->time_ms)
            size.entry.winner = Winner{.config = config, .time_ms = time_ms, .verified = true};
    }
    return size;
}

std::int64_t rule_pick(const FewConfigs& few, const Variables& variables)
{
    return few.rule->configs.at(few.rule->ranking(few.rule->bind(), variables).at(0)).at("x").as_int();
}

TEST_CASE("the kept configurations lose least together, which the best one alone need not be among")
{
    const std::vector sizes{timed_size({{"n", 1}}, {1, 1.2, 4}), timed_size({{"n", 2}}, {1, 1.2, 4}),
                            timed_size({{"n", 30}}, {1.1, 1, 1.1}), timed_size({{"n", 400}}, {4, 1.2, 1}),
                            timed_size({{"n", 500}}, {4, 1.2, 1})};
    const FewConfigs one = keep_few_configs(sizes, 1), two = keep_few_configs(sizes, 2),
                     all = keep_few_configs(sizes, 9);
    CHECK(one.rule->configs == std::vector<Configuration>{{{"x", 1}}});
    CHECK(one.tuned.geometric_mean == doctest::Approx(std::pow(1.2, -0.8)));
    CHECK(one.entries.at(0).winner->time_ms == 1.2);
    CHECK(two.tuned.geometric_mean == doctest::Approx(std::pow(1.1, -0.2)));
    CHECK(two.tuned.least_at == Variables{{"n", 30}});
    CHECK((rule_pick(two, {{"n", 3}}) == 0 && rule_pick(two, {{"n", 1'000'000}}) == 2));
    CHECK((all.rule->configs.size() == 3 && all.tuned.geometric_mean == 1));
}

TEST_CASE("a rule finds the product, the list item or the word that decides the winner")
{
    Random random(3);
    const auto random_size = [&]() -> Variables {
        const auto side = [&] { return static_cast<int>(std::exp(random.uniform(1, 9))); };
        return {{"m", side()},
                {"shape", Value::List{side(), side()}},
                {"kind", random.chance(0.3) ? "it's odd" : "plain"}};
    };
    const auto winner_at = [](const Variables& size) {
        return size.at("kind") != Value("plain")                                         ? 2
               : size.at("m").as_int() * size.at("shape").as_list()[1].as_int() > 20'000 ? 1
                                                                                         : 0;
    };
    std::vector<TunedSize> sizes;
    for (int i = 0; i < 60; ++i) {
        const Variables size = random_size();
        std::vector<double> times_ms{2, 2, 2};
        times_ms[winner_at(size)] = 1;
        sizes.push_back(timed_size(size, times_ms));
    }
    const FewConfigs few = keep_few_configs(sizes, 8);
    int right = 0;
    for (int i = 0; i < 200; ++i) {
        const Variables size = random_size();
        right += rule_pick(few, size) == winner_at(size) ? 1 : 0;
    }
    INFO(few.rule->expression);
    CHECK(right >= 190);
    CHECK(few.left_out.value().geometric_mean > 0.95);
    const std::vector<std::string> ignored{"kind"};
    CHECK(keep_few_configs(sizes, 8, ignored).rule->expression.find("kind") == std::string::npos);
}

TEST_CASE("the loss on sizes left out shows that no rule can follow noise")
{
    Random random(5);
    std::vector<TunedSize> sizes;
    for (int n = 1; n <= 40; ++n)
        sizes.push_back(
            timed_size({{"n", n}}, random.chance(0.5) ? std::vector{1.0, 2.0} : std::vector{2.0, 1.0}));
    const FewConfigs few = keep_few_configs(sizes, 2);
    CHECK(few.tuned.geometric_mean == 1);
    CHECK(few.left_out.value().geometric_mean < 0.85);
}

TEST_CASE(
    "a configuration that was wrong at any size is not kept, and one that was not timed is no size's winner")
{
    const FewConfigs few = keep_few_configs(
        {timed_size({{"n", 1}}, {1, 3, 2}), timed_size({{"n", 2}}, {-1, 1, 1.1}),
         timed_size({{"n", 3}}, {0, 0, 1}), timed_size({{"n", 4}}, {0, 1, 0}), timed_size({{"n", 5}}, {-1})},
        1);
    CHECK(few.rule->configs == std::vector<Configuration>{{{"x", 2}}});
    CHECK(few.tuned.estimated == 1);
    CHECK((few.entries.size() == 4 && winners_of(few.entries).size() == 3));
    CHECK_CONTAINS(error_of([] {
                       std::ignore = keep_few_configs(
                           {timed_size({{"n", 1}}, {1, -1}), timed_size({{"n", 2}}, {-1, 1})}, 2);
                   }),
                   "wrong at another size");
}

}  // namespace
}  // namespace hone::detail
