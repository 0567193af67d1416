#include "campaign/fixture.hpp"
#include "campaign/t1/t1.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// Checks that the campaign means the same after it is written as YAML and read again.
void check_round_trip(const CampaignSpec& given)
{
    const std::string text = write_yaml(given);
    INFO(given.file, "\n", text);
    const CampaignSpec reread = read_yaml(text, given.file);
    const Overrides overrides{.routines = routine_kinds()};
    const CampaignFile before(given, overrides), after(reread, overrides);
    REQUIRE(after.combinations() == before.combinations());
    const auto settings = [](const CampaignFile& file) {
        const SearchSettings& search = file.search();
        const MeasureSettings& measure = file.measure();
        return std::tie(file.name(), search.strategy, search.options, search.seed, search.max_evals,
                        search.fraction, search.time_limit_seconds, search.target, measure.iterations,
                        measure.warmup, measure.cooldown_seconds, measure.compile_seconds,
                        measure.run_seconds);
    };
    CHECK((settings(after) == settings(before)));

    Device device = campaign_test_device();
    device.compute_units = 8;
    device.has_double = true;
    device.max_work_item_sizes = {1024, 1024, 64};
    const auto old = before.bind(before.combinations()[0], device, 1);
    const auto now = after.bind(before.combinations()[0], device, 1);
    CHECK(now->info().identity == old->info().identity);
    CHECK(now->info().objectives == old->info().objectives);
    CHECK(now->space().count() == old->space().count());
    CHECK(now->space().values(now->default_config()) == old->space().values(old->default_config()));
    CHECK(now->metrics(now->default_config(), 2, {}) == old->metrics(old->default_config(), 2, {}));
}

TEST_CASE("the first release's campaigns keep their identity when written as YAML")
{
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(source_path("test/release/campaigns"))) {
        if (file.path().extension() == ".yaml" || file.path().extension() == ".json") {
            check_round_trip(read_campaign(file.path()));
            ++count;
        }
    }
    CHECK(count > 10);
}

TEST_CASE("steps, answers, cases and structs keep their identity when written as YAML")
{
    for (const auto& file : std::filesystem::directory_iterator(source_path("test/campaigns/workloads")))
        check_round_trip(read_campaign(file.path()));
    for (const char* name : {"heat", "particles", "sort", "spmv"}) {
        CampaignSpec example = read_campaign(source_path("configs") / (name + std::string(".yaml")));
        example.variables.at(0).value = snippet("a small size", "4096");
        check_round_trip(example);
    }
}

TEST_CASE("text that YAML could misread keeps its meaning when written")
{
    const CampaignFolder folder;
    for (const std::string& text : {
             sample_with("n: 100", "n: 100\n  name: 'n'\n  copy: n\n  nothing: 'null'\n  blank: ''\n  "
                                   "words: \"a: b, #c\"\n  product: '2 * many'\n  nested: [[1, n], []]"),
             sample_with("n: 100", "n:\nsweep: {n: [4, 2**3]}"),
             sample_with("[1, 2]", "{values: \"[2**i for i in range(3)]\", default: 4}"),
             sample_with(
                 "source: k.cl",
                 "code: \"\\n  kernel void k() {\\n\\tchar c = '\\\\n'; // \\\"caf\xc3\xa9\\\"\\n}\\n\\n\""),
             sample_with("name: k",
                         "name: k\n    options: '-DA={tile} -DB={{}}'\n    defines: {C: , D: \"'x'\"}"),
             sample_with("[n], fill: {uniform: [-1, 1]}", "[n, n], fill: {identity: true}"),
             sample_with("{uniform: [-1, 1]}", "{integers: 7}"),
             sample_verified_by("  configuration: default\n  rtol: 0.5\n  atol: 1\n  y: {rtol: 0.25}\n"),
             sample_campaign +
                 "search: {strategy: pso, options: {popsize: 5}, seed: 3, target: -1}\n"
                 "measure: {warmup: 0, cold_cache: true, observers: energy}\n"
                 "timeouts: {run_seconds: 2}\nmetrics: {GB/s: n / time}\nobjective: {maximize: GB/s}\n",
         })
        check_round_trip(read_yaml(text, folder / "c.yaml"));
}

TEST_CASE("a constraint and a metric may be functions")
{
    const CampaignFolder folder;
    CampaignSpec campaign =
        read_yaml(sample_campaign + "constraints: block > 8 or tile > 1", folder / "c.yaml");
    campaign.metrics = {{.name = {"work"},
                         .function =
                             [](const Configuration& values) {
                                 return values.at("block").as_float() * values.at("time").as_float();
                             }},
                        {{"twice"}, {"2 * work"}}};
    CHECK_CONTAINS(error_of([&] { return write_yaml(campaign); }), "this metric is a function");

    campaign.rules = {{"small", {"tile", "block"}, [](const Configuration& values) {
                           return values.at("block").as_int() * values.at("tile").as_int() < 32;
                       }}};
    const auto problem = CampaignFile(campaign).bind({}, {}, 1);
    CHECK(problem->space().count() == 2);
    CHECK_FALSE(problem->space().is_valid({1, 1}));
    CHECK(problem->metrics({1, 0}, 3, {}) == Metrics{{"work", 48}, {"twice", 96}});
    CHECK_CONTAINS(error_of([&] { return write_yaml(campaign); }), "the constraint 'small' is a function");

    campaign.rules[0].parameters = {"blok"};
    CHECK_CONTAINS(error_of([&] { return CampaignFile(campaign).space({}, {}); }),
                   "the constraint 'small' reads 'blok', which is no parameter");
}

TEST_CASE("UTF-16 keeps characters of every length, with or without its mark")
{
    const std::u16string text = u"name: \u00e9\u20ac\U0001F600\r\n";
    for (const bool is_big_endian : {false, true}) {
        for (const std::u16string& units : {text, u"\ufeff" + text}) {
            std::string bytes;
            for (const char16_t unit : units)
                for (const int shift : {is_big_endian ? 8 : 0, is_big_endian ? 0 : 8})
                    bytes += static_cast<char>(unit >> shift);
            CHECK(CampaignFile::parse(bytes, "c.yaml").name() == "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80");
        }
    }
}

}  // namespace
}  // namespace hone::detail
