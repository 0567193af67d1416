#include <algorithm>
#include <atomic>
#include <numeric>

#include "hone/hone.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone {
namespace {

using detail::error_of;

/// y = x + 1, and wrongly x + 2 when `block` is 8. One build serves every configuration.
CampaignBuilder increment_builder()
{
    return CampaignBuilder("increment")
        .variable("n", 64)
        .parameter("block", {1, 2, 4, 8, 128}, 2)
        .constraint("block <= n")
        .buffer("y", {.shape = {"n"}, .role = ArgumentRole::output})
        .buffer("x", {.shape = {"n"}, .fill = {"linear", {10, 2}}})
        .scalar("step", "float", "2 if block == 8 else 1")
        .kernel({.name = "increment",
                 .code = "kernel void increment(global float* y, global const float* x, float amount)\n"
                         "{ y[get_global_id(0)] = x[get_global_id(0)] + amount; }",
                 .global = {"n"},
                 .local = {"block"}});
}

Campaign checked_increment()
{
    return increment_builder().expected("y", "x[i] + 1").build();
}

TuneOptions unstored()
{
    return {.database = ":memory:", .jobs = 1};
}

std::vector<Status> statuses_at_blocks_4_and_8(const Campaign& campaign)
{
    std::vector<Status> statuses;
    for (const Result& result : evaluate(campaign, {{{"block", 4}}, {{"block", 8}}}, unstored()))
        statuses.push_back(result.status);
    return statuses;
}

std::vector<float> counting_from(float first)
{
    std::vector<float> values(64);
    std::iota(values.begin(), values.end(), first);
    return values;
}

}  // namespace

TEST_CASE("a campaign built in code is tuned with progress, and run finds its winner")
{
    const detail::ScratchFolder scratch;
    const Campaign campaign =
        increment_builder().expected("y", "x[i] + 1").metric("width", "10 * block").maximize("width").build();
    std::vector<std::size_t> counts;
    const Tuning tuning =
        tune(campaign, {.database = scratch / "hone.db",
                        .on_progress = [&](const Progress& now) { counts.push_back(now.done); }});
    CHECK(tuning.space.valid == 4);
    CHECK(std::ranges::is_sorted(counts));
    CHECK(counts.back() == 4);
    REQUIRE(tuning.best);
    CHECK(tuning.best->config == Configuration{{"block", 4}});
    CHECK(tuning.best->verified);
    CHECK(tuning.best->metrics.at("width") == 40);
    CHECK(tuning.baseline.value().config == Configuration{{"block", 2}});

    const Tuning once = run(campaign, {.database = scratch / "hone.db", .outputs = {"y"}});
    CHECK(once.best.value().config == Configuration{{"block", 4}});
    CHECK(once.outputs.at("y").as<float>()[5] == 10 + 2 * 5 + 1);
}

TEST_CASE("a cancelled search returns what it has, and the next goes on from there")
{
    const detail::ScratchFolder scratch;
    std::vector<Value> many(200);
    std::iota(many.begin(), many.end(), 0);
    const Campaign campaign = increment_builder().parameter("unread", many).build();
    std::size_t done = 0;
    const Tuning cut = tune(campaign, {.database = scratch / "hone.db",
                                       .strategy = "brute_force",
                                       .on_progress = [&](const Progress& now) { done = now.done; },
                                       .is_cancelled = [&] { return done >= 2; }});
    CHECK(cut.interrupted);
    CHECK(cut.evaluated >= 2);
    CHECK(cut.evaluated < 800);
    const auto again = evaluate(campaign, {cut.results.at(1).config}, {.database = scratch / "hone.db"});
    CHECK(again.at(0).reused);
}

TEST_CASE("evaluate gives the listed configurations in their order, and refuses an invalid one")
{
    const auto results =
        evaluate(checked_increment(), {{{"block", 8}}, {}, {{"block", 1}}, {{"block", 8}}}, unstored());
    REQUIRE(results.size() == 4);
    CHECK(results[0].status == Status::incorrect);
    CHECK(results[1].config == Configuration{{"block", 2}});
    CHECK(results[2].config == Configuration{{"block", 1}});
    CHECK(results[2].time_ms > 0);
    CHECK(results[3].status == Status::incorrect);
    CHECK_CONTAINS(error_of([] { (void)evaluate(checked_increment(), {{{"block", 128}}}, unstored()); }),
                   "breaks the constraint 'block <= n'");
}

TEST_CASE("a program's own arrays or function replace the fills and the reference")
{
    const std::vector only_8_is_right{Status::incorrect, Status::ok};
    CampaignBuilder builder = increment_builder();
    builder.expected("y", "x[i] + 1");
    CHECK(statuses_at_blocks_4_and_8(
              builder.build({.inputs = {{"x", counting_from(0)}}, .expected = {{"y", counting_from(2)}}})) ==
          only_8_is_right);

    const auto add_two = [](const Arrays& inputs, Arrays& outputs) {
        std::ranges::transform(inputs.at("x").as<float>(), outputs.at("y").as<float>().begin(),
                               [](float x) { return x + 2; });
    };
    CHECK(statuses_at_blocks_4_and_8(builder.build({.reference = add_two})) == only_8_is_right);

    CHECK_CONTAINS(error_of([&] { (void)check(builder.build({.inputs = {{"x", std::vector{1.0f}}}})); }),
                   "the array given for x");
}

TEST_CASE("the builder's references and tolerances decide what is right")
{
    CHECK(statuses_at_blocks_4_and_8(increment_builder().reference_configuration({{"block", 8}}).build()) ==
          std::vector{Status::incorrect, Status::ok});
    const KernelSpec half_way{.name = "add",
                              .code = "kernel void add(global float* y, global const float* x)"
                                      "{ y[get_global_id(0)] = x[get_global_id(0)] + AMOUNT; }",
                              .args = {"y", "x"},
                              .groups = {"n"},
                              .local = {1},
                              .defines = {{"AMOUNT", 1.25}}};
    CHECK(statuses_at_blocks_4_and_8(
              increment_builder().tolerance({.atol = 0.5}).reference_kernel(half_way).build()) ==
          std::vector{Status::ok, Status::incorrect});
}

TEST_CASE("a strategy of the program's own chooses what is tried, and is told each result")
{
    class Neighbours : public Strategy {
    public:
        Neighbours(const SearchSpace& space, std::vector<Result>& told)
            : left_(space.neighbours({{"block", 2}})), told_(told)
        {
        }
        std::vector<Configuration> ask(std::size_t /*count*/) override
        {
            if (left_.empty())
                return {};
            const Configuration next = left_.back();
            left_.pop_back();
            return {next};
        }
        void tell(const Result& result) override { told_.push_back(result); }

    private:
        std::vector<Configuration> left_;
        std::vector<Result>& told_;
    };
    std::vector<Result> told;
    TuneOptions options = unstored();
    options.custom_strategy = [&](SearchSpace& space) {
        CHECK(space.is_valid(space.sample()));
        CHECK_FALSE(space.is_valid({{"block", 128}}));
        return std::make_unique<Neighbours>(space, told);
    };
    CHECK(tune(checked_increment(), options).evaluated == 3);
    REQUIRE(told.size() == 3);
    for (const Result& result : told) {
        CHECK(result.config.at("block") != 2);
        CHECK(result.status == (result.config.at("block") == 8 ? Status::incorrect : Status::ok));
    }
}

TEST_CASE("a metric reads a value of the program's own observer")
{
    struct Counter : Observer {
        std::atomic<int> starts = 0;
        std::vector<std::string> names() const override { return {"runs"}; }
        void start() override { ++starts; }
        Metrics stop(const std::vector<double>& samples_ms) override
        {
            return {{"runs", static_cast<double>(samples_ms.size())}};
        }
    };
    const auto counter = std::make_shared<Counter>();
    const Campaign campaign = increment_builder().metric("twice", "2 * runs").build({.observers = {counter}});
    const Result result = evaluate(campaign, {{}}, unstored()).at(0);
    CHECK(counter->starts == 1);
    CHECK(result.metrics.at("twice") == 2 * result.samples_ms.size());
}

TEST_CASE("an exception from any of the program's functions reaches the caller")
{
    struct Own : std::exception {};
    struct Faulty : Observer {
        std::vector<std::string> names() const override { return {}; }
        Metrics stop(const std::vector<double>& /*samples_ms*/) override { throw Own(); }
    };
    CHECK_THROWS_AS(
        (void)tune(increment_builder().build({.observers = {std::make_shared<Faulty>()}}), unstored()), Own);
    for (const int good_calls : {0, 1}) {
        std::atomic<int> calls = 0;
        const auto reference = [&](const Arrays& inputs, Arrays& outputs) {
            if (calls++ >= good_calls)
                throw Own();
            std::ranges::transform(inputs.at("x").as<float>(), outputs.at("y").as<float>().begin(),
                                   [](float x) { return x + 1; });
        };
        CHECK_THROWS_AS((void)tune(increment_builder().build({.reference = reference}), unstored()), Own);
    }
    TuneOptions options = unstored();
    options.on_progress = [](const Progress& now) {
        if (now.done > 0)
            throw Own();
    };
    CHECK_THROWS_AS((void)tune(checked_increment(), options), Own);
}

TEST_CASE("the builder keeps values as they are, and a copy of it stands alone")
{
    const Variables given{{"digits", "8"}, {"sum", "1 + 2"}, {"quoted", "it's \"n\""},     {"name", "digits"},
                          {"flag", true},  {"real", 1e6},    {"list", Value::List{1, "a"}}};
    CampaignBuilder builder("values");
    for (const auto& [name, value] : given)
        builder.variable(name, value);
    CampaignBuilder copy = builder;
    copy.sweep("n", {3, 5}).parameter("T", {"half", "float"}, "float").derived("twice", "2 * n");
    copy.constraint("T == 'float' or twice > 6");

    const Variables kept = builder.build().problems().at(0);
    CHECK(kept == given);
    CHECK(kept.at("real").is_float());
    const auto checked = check(copy.build());
    REQUIRE(checked.size() == 2);
    CHECK(checked[0].space.valid == 1);
    CHECK(checked[1].space.valid == 2);
}

TEST_CASE("the builder's errors name the part that is wrong, and no line of a file")
{
    const auto error = [](const CampaignBuilder& builder) {
        return error_of([&] { (void)check(builder.build()); });
    };
    CHECK(error(increment_builder().constraint("4 < blok")) ==
          "constraint: unknown name 'blok' in a constraint; did you mean 'block'?\n4 < blok\n    ^~~~");
    CHECK_CONTAINS(error(increment_builder().buffer("z", {.type = "flaot", .shape = {4}})),
                   "buffer 'z': unknown type");
    CHECK_CONTAINS(error(increment_builder().buffer("z", {})), "buffer 'z': a shape is empty");
    CHECK_CONTAINS(error(increment_builder().parameter("tile", {})), "the parameter 'tile' has no values");
    CHECK_CONTAINS(error(increment_builder().kernel({.name = "k"})),
                   "kernel 'k': a kernel needs 'source' or 'code'");
    CHECK_CONTAINS(error(increment_builder().expected("x", 1)),
                   "the expected value of 'x': 'x' is not checked");
    CHECK_CONTAINS(error(increment_builder().minimize("tiem")), "objective 'tiem': unknown metric");
    CHECK(error_of([] { increment_builder().scalar("x", "int", 1); }) == "scalar 'x': 'x' was given before");
    CHECK_CONTAINS(error_of([] { (void)increment_builder().build({.observers = {nullptr}}); }), "is null");
}

}  // namespace hone
