#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/fixture.hpp"
#include "support/mutate.hpp"

namespace hone::detail {
namespace {

struct Mistake {
    std::string from;
    std::string to;
    std::string message;
};

std::string with_each(const std::string& text, char letter, std::string_view replacement)
{
    std::string result;
    for (const char each : text)
        result += each == letter ? std::string(replacement) : std::string(1, each);
    return result;
}

std::string as_utf16(const std::string& ascii, bool is_big_endian)
{
    std::string bytes = is_big_endian ? "\xfe\xff" : "\xff\xfe";
    for (const char letter : ascii)
        bytes += is_big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
    return bytes;
}

Value::List values_of(const CampaignFolder& folder, const std::string& parameter)
{
    const CampaignFile campaign = folder.parse("variables: {n: 64}\nparameters:\n  p: " + parameter);
    return campaign.space({}, campaign_test_device()).parameters()[0].values;
}

TEST_CASE("the shipped campaigns bind, and every configuration has a plan")
{
    // For a device with 48 KiB of local memory.
    const Named<double> counts{{"configs/vector_add.yaml", 5},   {"configs/scale.yaml", 14},
                               {"configs/convolution.yaml", 12}, {"configs/reduction.yaml", 12},
                               {"configs/tiled_gemm.yaml", 306}, {"test/campaigns/faults.yaml", 13}};
    for (const auto& entry : counts) {
        INFO(entry.first);
        const auto path = source_path(entry.first);
        const CampaignFile campaign = CampaignFile::parse(read_file(path), path);
        const auto problem = campaign.bind(campaign.combinations().at(0), campaign_test_device(), 1);
        CHECK(problem->space().count() == entry.second);
        for (std::size_t i = 0; i < static_cast<std::size_t>(entry.second); ++i)
            CHECK_FALSE(problem->plan(problem->space().at(i)).launches.empty());
    }
}

TEST_CASE("an error shows its file, line and column, and underlines the place")
{
    const auto error = [](const std::string& constraint) {
        return error_of([&] {
            (void)CampaignFile::parse("parameters: {block: [64]}\nconstraints:\n  - " + constraint, "s.yaml");
        });
    };
    CHECK(error("64 <= blok * 2\n") ==
          "s.yaml:3:11: unknown name 'blok' in a constraint; did you mean 'block'?\n"
          "  - 64 <= blok * 2\n"
          "          ^~~~");
    CHECK_CONTAINS(error("\"64 <= blok\"\n"), "s.yaml:3:12:");
    CHECK_CONTAINS(error("&a '64 <= blok'\n"), "s.yaml:3:15:");
    CHECK_CONTAINS(error("|  # 64\n    64 <= blok\n"), "s.yaml:4:11:");
}

TEST_CASE("a campaign means the same however an editor saved it")
{
    const CampaignFolder folder;
    const auto wanted = folder.bind(sample_campaign)->info().identity;
    for (const std::string& text : {
             "\xef\xbb\xbf" + sample_campaign,
             with_each(sample_campaign, '\n', "\r\n"),
             with_each(sample_campaign, '\n', "\r"),
             with_each(sample_campaign, '\n', "  # caf\xe9\n"),
             as_utf16(sample_campaign, false),
             as_utf16(with_each(sample_campaign, '\n', "\r\n"), true),
             "---\n" + sample_campaign + "---\n",
             sample_with("n: 100", "n: \"100\""),
             sample_with("n: 100", "n:\t1e2"),
             sample_with("2 * x[i] + 1", ">\n      (2*x[ i ])\n      +\t1"),
             sample_with("[y, x, count]", "\n      - y\n      - x\n      - count"),
             sample_with("    args: [y, x, count]\n", ""),
             edited(sample_with("y: {type", "y: &buffer {type"), "x: {type: float, shape: [n]",
                    "x: {<<: *buffer, role: input"),
             sample_with("float, shape: [n], role", "float32, shape: n, role"),
         }) {
        INFO(text);
        CHECK(folder.bind(text)->info().identity == wanted);
    }
}

TEST_CASE("mistakes that need no device are found by parsing")
{
    const CampaignFolder folder;
    const std::vector<Mistake> mistakes{
        {"parameters:", "paramters:",
         "c.yaml:3:1: unknown key 'paramters' in a campaign; did you mean 'parameters'?"},
        {"variables:", "version: 2\nvariables:", "version 1, not '2'"},
        {"  tile:", "  block:", "c.yaml:5:3: the key 'block' appears twice"},
        {"  tile:", "\ttile:", "indented with tabs"},
        {"  tile:", "\xc2\xa0\xc2\xa0tile:", "no-break spaces"},
        {"tile: ", "tile:\xc2\xa0", "no-break spaces"},
        {"variables:", "```yaml\nvariables:", "Markdown fence"},
        {"  tile:", "  n:", "a variable or a parameter has that name"},
        {"  tile:", "  tile-size:", "cannot name a parameter"},
        {"n: 100", "n:100", "needs a space"},
        {"n: 100", "n:", "c.yaml:2:3: a variable has no value"},
        {"n: 100", "n: 2 * m", "unknown name 'm'"},
        {"n: 100", "n: device.compute_units", "put this under 'derived'"},
        {"[8, 16]", "[8, 16, 8.0]", "c.yaml:4:18: the value 8.0 appears twice"},
        {"[8, 16]", "[8 16]", "a comma is missing"},
        {"[8, 16]", "[]", "has no values"},
        {"[8, 16]", "[2**i for i in range(4)]", "in quotes: \"[2**i for i in range(4)]\""},
        {"[8, 16]", "[\"a\\nb\"]", "one line"},
        {"[8, 16]", "{values: [8, 16], default: 4}", "4 is not among the values of 'block'"},
        {"[n / tile]", "[min(n, tile)]", "in quotes"},
        {"[n / tile]", "[n[0]]", "needs quotes"},
        {"[n / tile]", "[n / tyle]", "c.yaml:14:18: unknown name 'tyle'"},
        {"    global:", "    groups: [1]\n    global:", "not both"},
        {"2 * x[i] + 1", "'2 * x[i] + 1", "never closed"},
        {"2 * x[i] + 1", "!x[i]", "write 'not'"},
        {"2 * x[i] + 1", "y[i]", "can read inputs and numbers"},
        {"2 * x[i] + 1", "x[i] * tile", "cannot depend on the parameter 'tile'"},
        {"2 * x[i] + 1", "{file: none.npy}", "No such file"},
        {"    y: 2", "    x: 2", "'x' is not checked"},
        {"  expected:\n    y: 2 * x[i] + 1", "  atol: 1", "verify needs a reference"},
        {"  expected:\n    y: 2 * x[i] + 1", "  expected: {}", "leaves out the output 'y'"},
        {", role: output", "", "nothing to verify"},
        {"role: output", "role: ouptut", "did you mean 'output'?"},
        {"role: output", "role: output, fill: zeroes", "unknown fill"},
        {"[-1, 1]", "{low: 0, top: 1}", "low, high"},
        {"[-1, 1]", "{low: 0, min: 1}", "not both"},
        {"{uniform: [-1, 1]}", "x.npy", "{file: x.npy}"},
        {"2 * x[i] + 1", "{atol: 1}", "needs 'expression', 'constant' or 'file'"},
        {"2 * x[i] + 1", "{constant: 1, atol: 1}\n  y: {atol: 2}", "has its atol twice"},
        {"x: {type: float", "x: {type: image2d", "a shape of 2 dimensions, not 1"},
        {"int, value: n", "struct, fields: {a: int}, value: {b: 1}", "unknown key 'b'"},
        {"int, value: n", "long, value: 9223372036854775808", "2**63 - 1"},
        {"expected:\n    y: 2 * x[i] + 1", "host: {code: 'void f() {} void g() {}'}", "the source has f, g"},
        {"verify:", "metrics: {GB/s: 1 / time, z: GB/s * 2}\nverify:", "{rate: \"1 / time\", GB/s: rate}"},
        {"role: output", "role: output, space: constant", "cannot write to constant memory"},
        {"[n], role", "[n * tile], role", "cannot depend on the parameter 'tile'"},
        {"fill: {uniform", "role: scratch, fill: {uniform", "only a constant fill"},
        {"{uniform", "{unifrom", "did you mean 'uniform'?"},
        {"type: int", "type: itn", "did you mean 'int'?"},
        {", value: n", "", "needs a 'shape' or a 'value'"},
        {"[y, x, count]", "[y, x, cont]", "c.yaml:13:18: there is no argument 'cont'; did you mean 'count'?"},
        {"[y, x, count]", "[x, count]", "in no kernel's args"},
        {"k.cl", "kk.cl", "did you mean 'k.cl'?"},
        {"k.cl", ".", "not a plain file"},
        {"name: k", "name: scale", "no kernel 'scale'; it has k"},
        {"name: k", "name: k\n    options: -I nowhere", "there is no folder"},
        {"verify:", "---\nverify:", "second YAML document"},
        {"verify:", "metrics: {a: b, b: 1}\nverify:", "unknown name 'b'"},
        {"verify:", "metrics: {time: 1}\nverify:", "cannot name a metric"},
        {"verify:", "metrics: {a: energy_j}\nverify:", "observers: [energy]"},
        {"verify:", "objective: {minimize: tiem}\nverify:", "did you mean 'time'?"},
        {"verify:", "objective: time\nverify:", "{minimize: NAME}"},
        {"verify:", "search: {max_evals: 0}\nverify:", "a whole number from 1 up"},
        {"verify:", "search: {fraction: 20}\nverify:", "at most 1"},
        {"verify:", "measure: {cold_cache: yes}\nverify:", "true or false"},
        {"verify:", "timeouts: {run_seconds: 2s}\nverify:", "a number of seconds"},
    };
    for (const Mistake& mistake : mistakes)
        CHECK_CONTAINS(folder.parse_error(sample_with(mistake.from, mistake.to)), mistake.message);
    CHECK_CONTAINS(folder.parse_error("# nothing\n"), "the campaign is empty");
}

TEST_CASE("mistakes in values are found by binding, before anything runs")
{
    const CampaignFolder folder;
    const std::vector<Mistake> mistakes{
        {"n: 100", "n: 0", "a shape must be at least 1"},
        {"n: 100", "n: 10.5", "a shape must be a whole number"},
        {"n: 100", "n: 2**29", "the device holds at most 1 GiB"},
        {"n: 100", "n: 2**50", "at most 1 TiB"},
        {"value: n", "value: 2**31", "2147483648 does not fit the type int"},
        {"value: n", "value: n / 3", "does not fit the type int"},
        {"int, value: n", "uint, value: -1", "does not fit the type uint"},
        {"int, value: n", "half, value: 1e5", "does not fit the type half"},
        {"int, value: n", "int4, value: [1, 2]", "needs 4 numbers"},
        {"[-1, 1]", "[1, -1]", "the lower end first"},
        {"x: {type: float", "x: {type: int", "use integers"},
        {"{uniform: [-1, 1]}", "identity", "two or more dimensions"},
        {"{uniform: [-1, 1]}", "{expression: 1 // (i - 99)}", "by zero"},
        {"2 * x[i] + 1", "x[i + 1]", "c.yaml:18:"},
        {"local: [block]", "local: [block, 1]", "as many dimensions"},
        {"local: [block]", "local: [block / 3]", "a whole number, and this gives 2.6"},
        {"[n / tile]\n    local: [block]", "[1, 1, 1, 1]", "1, 2 or 3 dimensions"},
        {"global: [n / tile]\n    local: [block]", "groups: [2**40]\n    local: [2**40]", "more than 2^64"},
        {"name: k", "name: k\n    when: tile > 1", "no kernel's 'when' holds for block=8, tile=1"},
        {"verify:", "verify:\n  rtol: -1", "0 or more"},
        {"verify:", "metrics: {a: time + 'x'}\nverify:", "c.yaml:16:"},
        {"verify:", "constraints: [block > 16]\nverify:", "block > 16"},
    };
    for (const Mistake& mistake : mistakes)
        CHECK_CONTAINS(folder.bind_error(sample_with(mistake.from, mistake.to)), mistake.message);
}

TEST_CASE("files past the limits are refused")
{
    const CampaignFolder folder;
    std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
    for (int level = 1; level < 12; ++level) {
        bomb += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [";
        for (int i = 0; i < 10; ++i)
            bomb += "*a" + std::to_string(level - 1) + ", ";
        bomb += "]\n";
    }
    CHECK_CONTAINS(folder.parse_error(bomb), "aliases expand to more than");
    CHECK_CONTAINS(folder.parse_error("a: &a [*a]"), "inside its own anchor");
    CHECK_CONTAINS(folder.parse_error(std::string(5000, '[') + std::string(5000, ']')), "levels deep");
    CHECK_CONTAINS(folder.parse_error(std::string(2 << 20, '#')), "at most 1 MiB");
    CHECK_CONTAINS(folder.parse_error("sweep: {a: range(200), b: range(200)}"), "at most 10000 combinations");
}

TEST_CASE("a parameter's values are numbers where they plainly are, and otherwise text")
{
    const CampaignFolder folder;
    const auto spelt = [&](const std::string& text) { return Value(values_of(folder, text)).to_string(); };
    CHECK(spelt("[y, n, no, on, off]") == "['y', 'n', 'no', 'on', 'off']");
    CHECK(spelt("[true, False]") == "[true, false]");
    CHECK(spelt("[1, '2', 010, 0.5, 4.0, 2**5]") == "[1, 2, 10, 0.5, 4.0, 32]");
    CHECK(spelt("[n // 2, n]") == "[32, 64]");
    CHECK(spelt("[float4, 0.5f, '', -cl-mad-enable, \"'1 + 2'\"]") ==
          "['float4', '0.5f', '', '-cl-mad-enable', '1 + 2']");
    CHECK(spelt("\"[2**i for i in range(3)] + [n]\"") == "[1, 2, 4, 64]");
    CHECK(spelt("range(512, device.max_work_group_size + 1, 512)") == "[512, 1024]");
    CHECK(spelt("7") == "[7]");
}

TEST_CASE("a value from the command line is read as one in the file")
{
    CHECK(parse_value("2**20").to_string() == "1048576");
    CHECK(parse_value("1e6").to_string() == "1000000");
    CHECK(parse_value("-0.5").to_string() == "-0.5");
    CHECK(parse_value("true").is_bool());
    CHECK(parse_value("single") == "single");
    CHECK(parse_value("e") == "e");
    CHECK(parse_value("[19,4097]").to_string() == "[19, 4097]");
    CHECK(parse_value("[half, single]").to_string() == "['half', 'single']");
    CHECK(parse_value("[2**i for i in range(1, 3)]").to_string() == "[2, 4]");
    CHECK(error_of([] { (void)parse_value("[1, 2"); }) != "no error");
}

TEST_CASE("variables follow what is set and swept")
{
    const CampaignFolder folder;
    const std::string text = "variables: {n: 4, m: 2 * n, precision: single, mode: 'n', shape: [n, m]}\n"
                             "sweep: {n: [1, 3], precision: [half, single]}\n";
    const std::vector<Variables> all = folder.parse(text).combinations();
    REQUIRE(all.size() == 4);
    CHECK(to_string(all[0]) == "n=1, m=2, precision=half, mode=n, shape=[1, 2]");
    CHECK(to_string(all[3]) == "n=3, m=6, precision=single, mode=n, shape=[3, 6]");

    const auto fixed = folder.parse(text, {.variables = {{"n", 9}, {"m", 5}}}).combinations();
    REQUIRE(fixed.size() == 2);
    CHECK(to_string(fixed[0]) == "n=9, m=5, precision=half, mode=n, shape=[9, 5]");

    CHECK_CONTAINS(folder.parse_error(text, {.variables = {{"precison", 1}}}), "did you mean 'precision'?");
    CHECK_CONTAINS(folder.parse_error(text, {.variables = {{"n", "4k"}}}), "is a number");
    CHECK_CONTAINS(folder.parse_error("variables: {size: 1}\nsweep: {sise: [2]}"), "did you mean 'size'?");
}

TEST_CASE("shapes follow the size variables that a caller changes")
{
    const CampaignFolder folder;
    const CampaignFile campaign =
        folder.parse(sample_with("n: 100", "side: 10\n  gain: 3\n  n: side * side"));
    CHECK(campaign.size_variables() == std::vector<std::string>{"side"});
    Variables small = campaign.combinations()[0];
    small.set("side", 3);
    CHECK(campaign.bind(small, {}, 1)->workload(1).inputs.at("x").shape == Shape{9});
}

TEST_CASE("a campaign says whether it needs a device and has kernels")
{
    const CampaignFolder folder;
    CHECK_FALSE(folder.parse(sample_campaign).needs_device());
    CHECK(folder.parse(sample_campaign).name() == "c");
    CHECK(folder.parse(sample_with("[n / tile]", "[device.compute_units]")).needs_device());
    const CampaignFile space_only = folder.parse("parameters: {a: range(64 // device.compute_units)}");
    CHECK(space_only.needs_device());
    CHECK_FALSE(space_only.has_kernels());
    CHECK(space_only.space({}, {.compute_units = 16}).count() == 4);
    CHECK_CONTAINS(error_of([&] { (void)space_only.bind({}, {}, 1); }), "no 'kernels'");
}

TEST_CASE("the default configuration keeps what was declared, and is valid")
{
    const CampaignFolder folder;
    const auto chosen = [&](const std::string& block, const std::string& constraint) {
        const auto problem = folder.bind(sample_with("[8, 16]", block) + "constraints: " + constraint);
        return to_string(problem->space().values(problem->default_config()));
    };
    CHECK(chosen("[8, 16]", "true") == "block=8, tile=1");
    CHECK(chosen("{values: [8, 16], default: 16}", "true") == "block=16, tile=1");
    CHECK(chosen("[8, 16, 32, 64]", "block > 8") == "block=16, tile=1");
    CHECK(chosen("{values: [8, 16], default: 8}", "block * tile >= 16") == "block=8, tile=2");
    CHECK_CONTAINS(error_of([&] { chosen("{values: [8, 16], default: 8}", "block > 8"); }),
                   "breaks the constraint 'block > 8'");
}

TEST_CASE("settings and objectives are read")
{
    const CampaignFolder folder;
    const std::string text = sample_campaign + R"(
search: {strategy: pso, options: {popsize: 5, method: ring}, seed: 0, max_evals: 1e3, fraction: 0.5,
         time_limit_seconds: 2 * 60, target: -1, patience: 40}
measure: {iterations: 7, warmup: 0, cold_cache: true, cooldown_seconds: 0.25, observers: energy}
timeouts: {compile_seconds: 30, run_seconds: '2'}
objective: [{minimize: error_abs}, {maximize: power_w}]
)";
    const CampaignFile campaign = folder.parse(text);
    const SearchSettings& search = campaign.search();
    CHECK(search.strategy == "pso");
    CHECK(campaign.search_location().line == 20);
    CHECK(to_string(search.options) == "popsize=5, method=ring");
    CHECK((search.seed == 0 && search.max_evals == 1000 && search.fraction == 0.5));
    CHECK((search.time_limit_seconds == 120 && search.target == -1 && search.patience == 40));
    const MeasureSettings& measure = campaign.measure();
    CHECK((measure.iterations == 7 && measure.warmup == 0 && measure.cold_cache));
    CHECK((measure.cooldown_seconds == 0.25 && measure.compile_seconds == 30 && measure.run_seconds == 2));
    CHECK(folder.bind(text)->info().objectives ==
          std::vector<Objective>{{"error_abs", false}, {"power_w", true}});
}

TEST_CASE("metrics build on one another, and one that cannot be computed is left out")
{
    const CampaignFolder folder;
    const auto problem = folder.bind(sample_campaign + R"(
derived: {work: n * block}
metrics:
  rate: work / time
  per/hit: rate / hits
  broken: 1 / (tile - 1)
  later: broken + 1
)",
                                     {.observed_names = {"hits"}});
    CHECK(problem->info().metric_names.size() == 4);
    CHECK(problem->metrics({0, 0}, 2, {}) == Metrics{{"rate", 400}});
    CHECK(problem->metrics({1, 1}, 2, {{"hits", 4}}) ==
          Metrics{{"rate", 800}, {"per/hit", 200}, {"broken", 1}, {"later", 2}});
}

TEST_CASE("a damaged campaign only ever gives an InputError")
{
    const std::vector<std::string_view> words{
        "[",  "]",  "{",     "}", ", ", ": ",   "\n", "\n  ",  "- ",   "'",  "\"", "&a ",  "*a",   "0",
        "-1", ".5", "1e300", "n", "[]", "null", "|",  "BLOCK", "<<: ", "\t", "i",  "half", "local"};
    Random random(3);
    int accepted = 0;
    for (const char* name :
         {"configs/convolution.yaml", "configs/reduction.yaml", "configs/vector_add.yaml"}) {
        const auto path = source_path(name);
        const std::string text = read_file(path);
        const Overrides small{.variables =
                                  contains(name, "conv") ? Variables{{"width", 9}} : Variables{{"n", 9}}};
        for (int round = 0; round < 1000; ++round) {
            const std::string damaged = mutated(text, random, words);
            INFO(damaged);
            const std::string error = error_of([&] {
                const CampaignFile campaign = CampaignFile::parse(damaged, path, small);
                const auto problem = campaign.bind(campaign.combinations()[0], campaign_test_device(), 1);
                (void)problem->plan(problem->space().sample(random));
            });
            accepted += error == "no error" ? 1 : 0;
            INFO(error);
            REQUIRE((error == "no error" || error.starts_with(path.parent_path().string())));
        }
    }
    CHECK(accepted > 100);
}

}  // namespace
}  // namespace hone::detail
