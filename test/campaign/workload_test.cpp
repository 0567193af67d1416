#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/npy.hpp"
#include "base/text.hpp"
#include "campaign/fixture.hpp"

namespace hone::detail {
namespace {

using Numbers = std::vector<double>;

/// The sample with an input `z` that nothing reads.
std::string sample_with_input(const std::string& definition)
{
    return sample_with("  count:", "  z: " + definition + "\n  count:");
}

Numbers filled(const CampaignFolder& folder, const std::string& definition)
{
    return numbers_in(folder.bind(sample_with_input(definition))->workload(1).inputs.at("z"));
}

std::string with_host(const std::string& code, const std::string& keys = "language: c")
{
    return sample_verified_by("  host: {name: f, args: [y, x, count], " + keys + ", code: \"" + code +
                              "\"}\n");
}

void check_is_twice_plus_one(const Workload& workload)
{
    const Numbers x = numbers_in(workload.inputs.at("x"));
    Numbers wanted;
    for (const double value : x)
        wanted.push_back(2 * value + 1);
    CHECK(wanted.size() == 100);
    CHECK(numbers_in(workload.expected.at("y")) == wanted);
}

/// The names of the parts that differ.
std::string changed_parts(const Problem& before, const Problem& after)
{
    std::vector<std::string> parts;
    for (const auto& [part, value] : before.info().identity)
        if (after.info().identity.at(part) != value)
            parts.push_back(part);
    return join(parts, " ");
}

TEST_CASE("plain fills give what they say")
{
    const CampaignFolder folder;
    CHECK(filled(folder, "{type: char, shape: 2, fill: {constant: -3}}") == Numbers{-3, -3});
    CHECK(filled(folder, "{type: half2, shape: 2, fill: {constant: [1, n]}}") == Numbers{1, 100, 1, 100});
    CHECK(filled(folder, "{type: int, shape: 3, fill: linear}") == Numbers{0, 1, 2});
    CHECK(filled(folder, "{type: float, shape: 3, fill: {linear: [1, -0.5]}}") == Numbers{1, 0.5, 0});
    CHECK(filled(folder, "{type: int, shape: [2, 3, 2], fill: identity}") ==
          Numbers{1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0});
    CHECK(filled(folder, "{type: int3, shape: 2, fill: {expression: i * i}}") ==
          Numbers{0, 1, 4, 0, 9, 16, 25, 0});
    CHECK(filled(folder, "{type: int, shape: 1, fill: {expression: len(x)}}") == Numbers{100});
}

TEST_CASE("random fills have the distribution that they name")
{
    const CampaignFolder folder;
    const auto moments = [&](const std::string& fill) {
        const Numbers z = filled(folder, "{type: double, shape: 40000" + fill + "}");
        const double mean = std::accumulate(z.begin(), z.end(), 0.0) / 40000;
        return std::pair{mean, std::inner_product(z.begin(), z.end(), z.begin(), 0.0) / 40000 - mean * mean};
    };
    const auto is_near = [](std::pair<double, double> got, double mean, double variance) {
        return std::abs(got.first - mean) < 0.02 * std::sqrt(variance) &&
               std::abs(got.second / variance - 1) < 0.03;
    };
    CHECK(is_near(moments(""), 0.5, 1.0 / 12));
    CHECK(is_near(moments(", fill: {uniform: [2, 8]}"), 5, 3));
    CHECK(is_near(moments(", fill: {normal: [-1, 3]}"), -1, 9));
    const Numbers bytes = filled(folder, "{type: char, shape: 10000, fill: {integers: [-128, 128]}}");
    CHECK((std::ranges::min(bytes) == -128 && std::ranges::max(bytes) == 127));
    CHECK_CONTAINS(folder.bind_error(sample_with_input("{type: char, shape: 1, fill: {integers: [0, 129]}}")),
                   "reaches 128");
}

TEST_CASE("a random fill follows the seed and its own name, and nothing else")
{
    const CampaignFolder folder;
    const Workload first = folder.bind(sample_campaign)->workload(1);
    const Workload more =
        folder.bind(sample_with("  x:", "  w: {type: float, shape: n, fill: {uniform: [-1, 1]}}\n  x:"))
            ->workload(1);
    CHECK(more.inputs.at("x").bytes == first.inputs.at("x").bytes);
    CHECK(more.inputs.at("w").bytes != first.inputs.at("x").bytes);
    CHECK(folder.bind(sample_campaign)->workload(2).inputs.at("x").bytes != first.inputs.at("x").bytes);
}

TEST_CASE("an input file must fit its argument")
{
    const CampaignFolder folder;
    folder.write("a.npy", format_npy(array_of(Scalar::f64, Numbers{1, 2, 3, 4, 5, 300}, {2, 3})));
    folder.write("a.bin", "\1\2\3\4");
    CHECK(filled(folder, "{type: short, shape: [2, 3], fill: {file: a.npy}}") == Numbers{1, 2, 3, 4, 5, 300});
    CHECK(filled(folder, "{type: float3, shape: 2, fill: {file: a.npy}}") ==
          Numbers{1, 2, 3, 0, 4, 5, 300, 0});
    CHECK(filled(folder, "{type: uchar2, shape: 2, fill: {file: a.bin}}") == Numbers{1, 2, 3, 4});

    const auto error = [&](const std::string& definition) {
        return folder.bind_error(sample_with_input(definition));
    };
    CHECK_CONTAINS(error("{type: float, shape: 7, fill: {file: a.npy}}"),
                   "holds double[2, 3], and the argument is float[7]");
    CHECK_CONTAINS(error("{type: float, shape: [3, 2], fill: {file: a.npy}}"), "float[3, 2]");
    CHECK_CONTAINS(error("{type: uchar, shape: 6, fill: {file: a.npy}}"), "300.0 at index 5 does not fit");
    CHECK_CONTAINS(error("{type: float, shape: 2, fill: {file: a.bin}}"), "holds 4 bytes");
}

TEST_CASE("an expression's expected values are wider than the output")
{
    const CampaignFolder folder;
    const Workload workload =
        folder.bind(sample_campaign + "  atol: n * 1e-2\n  max_ulp: {y: 4}\n")->workload(1);
    check_is_twice_plus_one(workload);
    const Tolerance& tolerance = workload.tolerances.at("y");
    CHECK((tolerance.atol == 1 && tolerance.max_ulp == 4 && !tolerance.rtol));

    const std::string exact =
        edited(sample_with("y: {type: float", "y: {type: long"), "2 * x[i] + 1", "2**62 + count + i");
    CHECK(folder.bind(exact)->workload(1).expected.at("y").as<std::int64_t>()[1] == (1LL << 62) + 101);

    const std::string inout =
        edited(sample_with("role: output", "role: inout, fill: linear"), "2 * x[i] + 1", "-y[i]");
    CHECK(folder.bind(inout)->workload(1).expected.at("y").get(7) == -7);
}

TEST_CASE("a stored answer keeps its precision, and the inputs that it belongs to")
{
    const CampaignFolder folder;
    folder.write("y.npy", format_npy(array_of(Scalar::f64, Numbers(100, 0.1))));
    const auto problem = folder.bind(sample_with("2 * x[i] + 1", "{file: y.npy}"));
    CHECK(problem->workload(1).expected.at("y").get(99) == 0.1);
    CHECK(problem->workload(2).inputs.at("x").bytes == problem->workload(1).inputs.at("x").bytes);
}

TEST_CASE("where a type is a parameter, the data have the widest")
{
    const CampaignFolder folder;
    const std::string text = edited(sample_with("x: {type: float", "x: {type: T"),
                                    "  tile:", "  T: [half, double, float]\n  tile:");
    CHECK(folder.bind(text)->workload(1).inputs.at("x").type.scalar == Scalar::f64);
    CHECK(folder.plan(text).arguments.at(1).type.scalar == Scalar::f16);
    CHECK_CONTAINS(folder.bind_error(edited(text, "double", "float4")), "the same numbers");
    CHECK_CONTAINS(folder.bind_error(edited(text, "double", "duoble")), "did you mean 'double'?");
}

TEST_CASE("reference kernels get no parameters, and may have their own scratch and types")
{
    const CampaignFolder folder;
    const std::string text = edited(
        sample_verified_by(
            "  kernels: [{source: k.cl, name: k, args: [y, x, spare], global: n}]\n  types: {y: double}\n"),
        "  count:", "  spare: {type: int, shape: n, role: scratch}\n  count:");
    const Plan reference = folder.bind(text)->workload(1).reference.value();
    CHECK(reference.programs.at(0).defines.empty());
    CHECK(
        (reference.arguments.at(0).type.scalar == Scalar::f64 && reference.arguments.at(2).name == "spare"));
    CHECK(folder.plan(text).arguments.at(2).name == "count");
    CHECK_CONTAINS(folder.parse_error(edited(text, "global: n}", "global: block}")), "the parameter 'block'");
    CHECK_CONTAINS(folder.parse_error(edited(text, "int, shape: n", "int, shape: tile")), "takes 'spare'");
    CHECK_CONTAINS(folder.parse_error(edited(text, "[y, x, spare]", "[x]")), "leaves out the output 'y'");
}

TEST_CASE("a reference configuration is completed from the defaults")
{
    const CampaignFolder folder;
    const std::string text = edited(sample_verified_by("  configuration: {tile: 2}\n"), "[8, 16]",
                                    "{values: [8, 16], default: 16}");
    const Plan reference = folder.bind(text)->workload(1).reference.value();
    CHECK(
        (reference.launches.at(0).local == Shape{16} && reference.programs.at(0).defines.at("tile") == "2"));
    CHECK_CONTAINS(folder.bind_error(text + "constraints: tile == 1"), "breaks the constraint");
}

TEST_CASE("a host function in C or C++ gives the expected values")
{
    const CampaignFolder folder;
    folder.write("line.h", "#include <math.h>\n#define LINE(x) fma(2, x, 1)\n");
    folder.write("f.c",
                 "#include \"line.h\"\nint main(void) { return 1; }\n"
                 "void f(double* y, const float* x, long new) { while (new--) y[new] = LINE(x[new]); }");
    const std::string wide = "  types: {y: double}\n";
    check_is_twice_plus_one(
        folder.bind(sample_verified_by("  host: {source: f.c, name: f}\n" + wide))->workload(1));
    check_is_twice_plus_one(folder
                                .bind(with_host("template <class T> void f(T* y, float* x, int n) { while "
                                                "(n--) y[n] = T{A} * x[n] + 1; }",
                                                "options: -DA=2") +
                                      wide)
                                ->workload(1));
}

TEST_CASE("a host function that does not fit, crashes or hangs is reported")
{
    const CampaignFolder folder;
    const auto error = [&](const std::string& code, const std::string& keys = "language: c") {
        return error_of([&] { (void)folder.bind(with_host(code, keys))->workload(1); });
    };
    CHECK_CONTAINS(error("void f(double* y, float* x, int n) {}"), "does not take what 'args' lists");
    CHECK_CONTAINS(error("void f(float* y, float* x, float n) {}"), "does not take what 'args' lists");
    CHECK_CONTAINS(error("void f(float* y, float* x, int n) { oops; }"), "\nc.yaml:17:");
    CHECK_CONTAINS(error("void f(float* y, float* x, int n) { __builtin_abort(); }"), "ended with signal 6");
    CHECK_CONTAINS(error("void f(float* y, float* x, int n) { __builtin_exit(0); }"), "instead of returning");
    CHECK_CONTAINS(
        error("void f(float* y, float* x, int n) { for (;;); }", "language: c, timeout_seconds: 0.1"),
        "did not end within 0.1 s");
}

TEST_CASE("a program's arrays and reference replace the campaign's")
{
    const CampaignFolder folder;
    const Array fives = array_of(Scalar::f64, Numbers(100, 5));
    const Workload given =
        folder.bind(sample_with("{uniform: [-1, 1]}", "{file: absent.npy}"), {.inputs = {{"x", fives}}})
            ->workload(1);
    CHECK((given.inputs.at("x").type.scalar == Scalar::f32 && given.expected.at("y").get(3) == 11));
    CHECK(folder.bind(sample_campaign, {.expected = {{"y", fives}}})->workload(1).expected.at("y").get(3) ==
          5);

    const auto copy = [](const Named<Array>& inputs, const Named<Array>&) {
        return Named<Array>{{"y", inputs.at("x")}};
    };
    const auto zeros = [](const Named<Array>&, Named<Array> outputs) { return outputs; };
    const auto copying = folder.bind(sample_campaign, {.reference = copy});
    const Workload copied = copying->workload(2);
    CHECK(copied.expected.at("y").bytes == copied.inputs.at("x").bytes);
    CHECK(changed_parts(*copying, *folder.bind(sample_campaign, {.reference = zeros})).empty());
    CHECK(changed_parts(*copying, *folder.bind(sample_campaign)) == "verification");
    const std::string unchecked = sample_campaign.substr(0, sample_campaign.find("verify:"));
    CHECK(changed_parts(*copying, *folder.bind(unchecked)) == "verification");

    CHECK_CONTAINS(folder.bind_error(sample_campaign, {.inputs = {{"x", array_of(Scalar::f64, Numbers(3))}}}),
                   "float[100]");
    CHECK_CONTAINS(folder.parse_error(sample_campaign, {.inputs = {{"y", fives}}}), "the inputs are x");
}

TEST_CASE("the identity changes with whatever a result depends on, and with nothing else")
{
    const CampaignFolder folder;
    const auto base = folder.bind(sample_campaign);
    const auto after = [&](std::string_view from, std::string_view to) {
        return changed_parts(*base, *folder.bind(sample_with(from, to)));
    };
    CHECK(after("n: 100", "n: 200") == "arguments inputs geometry");
    CHECK(after("value: n", "value: n - 1") == "arguments");
    CHECK(after("[y, x, count]", "[x, y, count]") == "arguments");
    CHECK(after("[-1, 1]", "[0, 1]") == "inputs");
    CHECK(after("global:", "groups:") == "geometry");
    CHECK(after("name: k", "name: k\n    when: block > 1") == "geometry");
    CHECK(after("name: k", "name: k\n    options: -cl-mad-enable") == "options");
    CHECK(after("name: k", "name: k\n    defines: {tile: 2 * tile}") == "options");
    CHECK(after("x[i] + 1", "x[i] + 2") == "verification");
    CHECK(after("verify:", "verify:\n  rtol: 0") == "verification");
    CHECK(after("verify:", "measure: {cold_cache: true}\nverify:") == "measurement");
    CHECK(after("verify:", "measure: {observers: [resources]}\nverify:") == "measurement");
    CHECK(changed_parts(*base, *folder.bind(sample_campaign, {}, 2)) == "inputs");

    CHECK(after("[8, 16]", "[4, 8, 16]").empty());
    CHECK(after("n: 100", "unused: 1\n  half: 50\n  n: 2 * half").empty());
    CHECK(after("verify:", "constraints: block > 8\nmetrics: {m: 1 / time}\nobjective: {maximize: m}\n"
                           "search: {max_evals: 2}\ntimeouts: {run_seconds: 1}\nverify:")
              .empty());
    const auto moved = CampaignFolder().bind(sample_campaign);
    CHECK(changed_parts(*base, *moved).empty());
    CHECK(moved->plan({0, 0}).programs[0].key() == base->plan({0, 0}).programs[0].key());

    const std::string fixed = sample_with("{uniform: [-1, 1]}", "linear");
    CHECK(changed_parts(*folder.bind(fixed), *folder.bind(fixed, {}, 2)).empty());
    const std::string with_code = sample_with("source: k.cl", "code: kernel void k() {}");
    CHECK(changed_parts(*folder.bind(with_code), *folder.bind("# a comment\n" + with_code)).empty());
}

TEST_CASE("the identity follows the content of every file")
{
    const CampaignFolder folder;
    const std::string text =
        edited(sample_verified_by("  host: {source: f.c, name: f}\n"), "{uniform: [-1, 1]}", "{file: x.bin}");
    folder.write("k.cl", "#include \"k.h\"\nk");
    folder.write("f.c", "#include \"f.h\"\nf");
    for (const char* file : {"k.h", "f.h", "x.bin"})
        folder.write(file, std::string(400, 'a'));
    const auto after_editing = [&](const char* file) {
        const auto before = folder.bind(text);
        folder.write(file, std::string(400, 'b'));
        return changed_parts(*before, *folder.bind(text));
    };
    CHECK(after_editing("k.h") == "source");
    CHECK(after_editing("f.h") == "verification");
    CHECK(after_editing("x.bin") == "inputs");
}

std::string plan_text(const Problem& problem)
{
    const Plan plan = problem.plan(problem.default_config());
    std::string text = std::to_string(plan.launches.at(0).local.size());
    for (const Argument& argument : plan.arguments) {
        text += " " + argument.type.name() + std::to_string(static_cast<int>(argument.kind)) +
                std::to_string(static_cast<int>(argument.role));
        for (const std::uint64_t side : argument.shape)
            text += "x" + std::to_string(side);
        for (const std::byte byte : argument.value)
            text += "," + std::to_string(static_cast<int>(byte));
    }
    return text;
}

TEST_CASE("other spellings give the same plan, workload and identity")
{
    struct Spelling {
        std::string from, usual, other;
    };
    const std::string fill = "{uniform: [-1, 1]}";
    const std::string count = "type: int, value: n";
    const std::string answer = "2 * x[i] + 1";
    const std::string reference = "expected:\n    y: " + answer;
    const std::string record =
        "type: struct, fields: {a: {type: char, value: 1}, b: {type: float, value: 2}}";
    const std::string code = "code: 'void f(float* restrict y, float* x, int n) { y[1] = x[0]; }'";
    const std::vector<Spelling> spellings{
        {"role: output", "role: output", "role: output, fill: {constant: 0}"},
        {fill, fill, "{uniform: {low: -1, high: 1}}"},
        {fill, "{uniform: [2, 3]}", "{uniform: {max: 3, min: 2}}"},
        {fill, "{normal: [2, 3]}", "{normal: {mean: 2, std: 3}}"},
        {fill, "{normal: [0, 3]}", "{normal: {stddev: 3}}"},
        {fill, "normal", "{normal: {}}"},
        {fill, "{integers: [0, 7]}", "{integers: 7}"},
        {fill, "{integers: [2, 7]}", "{integers: {min: 2, max: 7}}"},
        {fill, "{linear: [2, 3]}", "{linear: {start: 2, step: 3}}"},
        {fill, "{expression: i % 7}", "'i % 7'"},
        {fill, "0", "zeros"},
        {fill, "{constant: nan}", "{constant: .nan}"},
        {fill, "{constant: inf}", ".inf"},
        {fill, "{constant: -inf}", "-.inf"},
        {"[n], fill: " + fill, "[n, n], fill: identity", "[n, n], fill: {identity: true}"},
        {answer, "x[i]\n  rtol: 1", "{expression: 'x[i]', rtol: 1}\n  rtol: 2"},
        {answer, "3", "{constant: 3}"},
        {answer, "{file: y.npy}\n  atol: 1", "{file: y.npy, atol: 1}"},
        {answer, "3\n  atol: {y: 1}", "3\n  y: {atol: 1}"},
        {reference, "host: {source: f.c, name: f}", "host: {file: f.c, function: f}"},
        {reference, "host: {source: f.c, name: f}", "host: f.c"},
        {reference, "host: {name: f, language: c, " + code + "}", "host: {" + code + "}"},
        {count, "type: float, shape: [2, 3], space: image", "type: image2d_t, shape: [2, 3]"},
        {count, "type: int4, shape: [2, 3, 4], space: image",
         "type: image3d, element: int4, shape: [2, 3, 4]"},
        {count, "type: sampler, normalized: true", "type: sampler_t, normalized_coords: true"},
        {count, record, "type: struct, fields: [{name: a, type: char, value: 1}, {type: float, value: 2}]"},
        {count, record, "type: struct, fields: {a: char, b: float}, value: {b: 2, a: 1}"},
        {count, record, "type: {a: char, b: float}, value: [1, 2]"},
        {count, "type: int, shape: 4, space: local", "type: int, shape: 4, space: local, role: scratch"},
        {"local: [block]", "", "local: null"},
    };
    const CampaignFolder folder;
    folder.write("y.npy", format_npy(array_of(Scalar::f64, Numbers(100, 0.1))));
    folder.write("f.c", "static float g(float x) { return -x; }\nint main(void) { return 0; }\n"
                        "void f(float* y, float* x, int n) { if (n) { y[0] = g(x[0]); } }");
    for (const Spelling& spelling : spellings) {
        INFO(spelling.other);
        const auto usual = folder.bind(sample_with(spelling.from, spelling.usual));
        const auto other = folder.bind(sample_with(spelling.from, spelling.other));
        CHECK(changed_parts(*usual, *other).empty());
        CHECK(plan_text(*usual) == plan_text(*other));
        const Workload wanted = usual->workload(1);
        const Workload got = other->workload(1);
        CHECK(got.inputs.at("x").bytes == wanted.inputs.at("x").bytes);
        CHECK(got.expected.at("y").bytes == wanted.expected.at("y").bytes);
    }
}

TEST_CASE("code in the campaign may be C that C++ refuses")
{
    const std::string text =
        with_host("void f(float* y, void* x, int new) { float* z = x; while (new--) y[new] = z[new]; }",
                  "timeout_seconds: 60");
    const Workload workload = CampaignFolder().bind(text)->workload(1);
    CHECK(workload.expected.at("y").bytes == workload.inputs.at("x").bytes);
}

TEST_CASE("a ulong value can have all 64 bits")
{
    const Plan plan =
        CampaignFolder().plan(sample_with("int, value: n", "ulong, value: 18446744073709551615"));
    CHECK(plan.arguments.at(2).value == Bytes(8, std::byte{255}));
}

TEST_CASE("elements follow a kernel's arithmetic")
{
    const CampaignFolder folder;
    const auto first = [&](const std::string& type, const std::string& expression) {
        const std::string text =
            edited(sample_with("y: {type: float", "y: {type: " + type), "2 * x[i] + 1", expression);
        return folder.bind(text)->workload(1).expected.at("y").get(0);
    };
    for (const char* expression : {"sqrt(i - 1)", "i / i", "1.0 % i", "(i - 1) ** 0.5", "floor(log(i - 1))"})
        CHECK(std::isnan(first("float", expression)));
    for (const char* expression : {"-1 / i", "-1.0 / i", "log(i)", "-exp(1000 + i)"})
        CHECK(first("float", expression) == -HUGE_VAL);
    CHECK(first("uchar", "300 + i") == 44);
    CHECK(first("uint", "i - 1") == 4294967295.0);
    CHECK_CONTAINS(error_of([&] { first("char", "100 + i"); }), "199 does not fit the output's type, char");
    CHECK_CONTAINS(error_of([&] { first("int", "1 / i"); }), "no integer type holds");
    CHECK_CONTAINS(folder.bind_error(sample_with("int, value: n", "float, value: 1.0 / 0")), "by zero");
}

TEST_CASE("each combination of a sweep is its own problem")
{
    const CampaignFolder folder;
    const CampaignFile campaign = folder.parse(sample_campaign + "sweep: {repeat: [1, 2]}");
    const auto all = campaign.combinations();
    CHECK(changed_parts(*campaign.bind(all.at(0), {}, 1), *campaign.bind(all.at(1), {}, 1)) == "arguments");
}

}  // namespace
}  // namespace hone::detail
