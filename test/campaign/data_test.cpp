#include "base/npy.hpp"
#include "campaign/fixture.hpp"
#include "plan/fill.hpp"
#include "support/arrays.hpp"

namespace hone::detail {
namespace {

std::string sample_of_files()
{
    std::string text = sample_with("  y: {type: float, shape: [n], role: output}\n  x: {type: float, shape: "
                                   "[n], fill: {uniform: [-1, 1]}}\n",
                                   "  x: {type: float, fill: {file: '{set}/x.npy'}}\n  y: {type: float, "
                                   "shape: [len(x)], role: output}\n");
    text = edited(text, "value: n", "value: len(x)");
    text = edited(text, "n / tile", "len(x) / tile");
    return edited(text, "  n: 100\n", "  set: a\n");
}

TEST_CASE("an input has its file's shape, which later sizes read, and a sweep goes over data sets")
{
    const CampaignFolder folder;
    folder.write("a/x.npy", format_npy(array_with(Scalar::f64, {1, 2, 3})));
    folder.write("b/x.npy", format_npy(Array::zeros({Scalar::f32}, {4, 5})));
    const CampaignFile campaign =
        folder.parse(sample_of_files() + "sweep: {set: [a, b]}\nderived: {rows: 'x.shape[0]'}\n"
                                         "constraints: [tile <= len(x) + rows]\n");
    const auto bound = [&](std::size_t index) {
        return campaign.bind(campaign.combinations().at(index), campaign_test_device(), 1);
    };
    CHECK(numbers_in(bound(0)->workload(1).expected.at("y")) == std::vector<double>{3, 5, 7});
    const Plan plan = bound(1)->plan(bound(1)->default_config());
    CHECK((plan.arguments.at(0).shape == Shape{4, 5} && plan.arguments.at(1).shape == Shape{20}));

    // A program's array needs no file.
    const Overrides given{.variables = {{"set", "absent"}},
                          .inputs = {{"x", array_with(Scalar::f32, {7, 8})}}};
    CHECK(numbers_in(folder.bind(sample_of_files(), given)->workload(1).expected.at("y")) ==
          std::vector<double>{15, 17});

    folder.write("a/x.bin", std::string(48, '\0'));
    CHECK(folder
              .plan(edited(sample_of_files(), "float, fill: {file: '{set}/x.npy",
                           "float4, fill: {file: '{set}/x.bin"))
              .arguments.at(0)
              .shape == Shape{3});
    folder.write("{set}/x.npy", format_npy(array_with(Scalar::f32, {1})));
    CHECK(folder.plan(sample_of_files()).arguments.at(0).shape == Shape{1});
}

TEST_CASE("a file that cannot give a shape is named")
{
    const CampaignFolder folder;
    const auto error = [&](const std::string& from, const std::string& to) {
        return folder.bind_error(edited(sample_of_files(), from, to));
    };
    folder.write("a/x.npy", format_npy(array_with(Scalar::f32, {1, 2, 3})));
    folder.write("a/empty.npy", format_npy(array_with(Scalar::f32, {})));
    CHECK_CONTAINS(error("set: a", "set: c"), "c/x.npy");
    CHECK_CONTAINS(error("{set}", "{sett}"), "did you mean 'set'?");
    CHECK_CONTAINS(error("{set}", "{set"), "is not closed");
    CHECK_CONTAINS(error("x.npy", "empty.npy"), "are empty");
    CHECK_CONTAINS(error("float, fill", "float2, fill"), "no whole rows");
    CHECK_CONTAINS(error("{file: '{set}/x.npy'}", "normal"), "only an input that is filled from a file");
    CHECK_CONTAINS(error("shape: [len(x)]", "shape: [x]"), "only len(x) can be read here");
}

TEST_CASE("a sweep over cases has just those, and a value that is set picks among them")
{
    const CampaignFolder folder;
    const std::string text =
        sample_with("  n: 100\n", "  n: 100\n  k: 2 * n\nsweep: [{n: 64, k: 1}, {n: 8}, {k: 3, n: 64}]\n");
    const auto cases = [&](Variables set) {
        return folder.parse(text, {.variables = std::move(set)}).combinations();
    };
    const auto sized = [](int n, int k) { return Variables{{"n", n}, {"k", k}}; };
    CHECK(cases({}) == std::vector{sized(64, 1), sized(8, 16), sized(64, 3)});
    CHECK(cases({{"n", 64}}) == std::vector{sized(64, 1), sized(64, 3)});
    CHECK(cases({{"n", 5}}) == std::vector{sized(5, 1), sized(5, 10), sized(5, 3)});
    CHECK(cases({{"n", 5}, {"k", 5}}) == std::vector{sized(5, 5)});
    CHECK_CONTAINS(folder.parse_error(edited(text, "{n: 8}", "{k: 1, n: 64}")), "appears twice");
    CHECK_CONTAINS(folder.parse_error(edited(text, "{n: 8}", "{n: 8, other: 1}")),
                   "this case has no 'other'");
    CHECK_CONTAINS(folder.parse_error(edited(text, "{n: 8}", "8")), "gives variables their values");
}

std::string sample_of_structs()
{
    return edited(sample_with("x: {type: float, shape: [n], fill: {uniform: [-1, 1]}}", R"yaml(x:
    type: struct
    shape: [2]
    fields:
      tag: {type: char, fill: 7}
      place: {type: float3, fill: "i"}
      inner: {type: struct, fields: {mass: {type: double, fill: "10 * (i + 1)"}}}
  p: {type: struct, fields: {dt: {type: float, value: 0.5}}})yaml"),
                  "2 * x[i] + 1",
                  "x[i % 2].tag + x[i % 2].place[1] + x[1].place.z + p.dt * x[i % 2].inner.mass + len(x)");
}

TEST_CASE("structs are laid out as in OpenCL C, filled field by field, and read by their fields' names")
{
    const CampaignFolder folder;
    const Argument buffer = folder.plan(sample_of_structs()).arguments.at(1);
    CHECK(buffer.shape == Shape{2, 48});
    CHECK(buffer.fields == Fields{{"tag", 0, {Scalar::i8}},
                                  {"place", 16, {Scalar::f32, 3}},
                                  {"inner.mass", 32, {Scalar::f64}}});
    const Array expected = folder.bind(sample_of_structs())->workload(1).expected.at("y");
    CHECK((expected.get(0) == 7 + 1 + 5 + 5 + 2 && expected.get(1) == 7 + 4 + 5 + 10 + 2));
    CHECK_CONTAINS(folder.bind_error(edited(sample_of_structs(), "].tag", "].tog")), "did you mean");
    CHECK_CONTAINS(folder.bind_error(edited(sample_of_structs(), "].tag", "]")), "name one of its fields");
    CHECK_CONTAINS(folder.bind_error(edited(sample_of_structs(), "place[1]", "place[3]")), "index");
}

TEST_CASE("structs are read from NumPy's records by their fields' names, whatever the order and padding")
{
    const CampaignFolder folder;
    const std::string header = "{'descr': [('b', '>i2'), ('', '|V1'), ('a', '|u1', (2,))], "
                               "'fortran_order': False, 'shape': (2,), }\n";
    folder.write("r.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
                              std::string("\1\2?\3\4\0\5?\6\7", 10));
    const std::string text = edited(
        sample_with("x: {type: float, shape: [n], fill: {uniform: [-1, 1]}}",
                    "x: {type: struct, fill: {file: r.npy}, fields: {a: {type: int2}, b: {type: float}}}"),
        "2 * x[i] + 1", "x[i % len(x)].b + x[i % 2].a.y / 10");
    const Array expected = folder.bind(text)->workload(1).expected.at("y");
    CHECK((expected.get(0) == 258.4 && expected.get(1) == 5.7));
    CHECK_CONTAINS(folder.bind_error(edited(edited(text, "b: {", "c: {"), "].b", "].c")),
                   "no field 'c'; they have b, a");
}

TEST_CASE("an input that depends on a parameter is its plan's own, and no reference may read it")
{
    const CampaignFolder folder;
    const std::string text =
        edited(sample_with("  count:", "  padded: {type: float, shape: [n * tile], fill: "
                                       "'x[i // tile] if i % tile == 0 else -1'}\n  count:"),
               "[y, x, count]", "[y, padded, count]");
    const Workload workload = folder.bind(text)->workload(1);
    CHECK_FALSE(workload.inputs.contains("padded"));
    const OwnInput own = folder.plan(text, {{"block", 8}, {"tile", 2}}).own_inputs.at(0);
    const Array padded =
        fill_of(own).make({own.argument.type, own.argument.shape}, Random(0), workload.inputs);
    CHECK((padded.shape == Shape{200} && padded.get(6) == workload.inputs.at("x").get(3) &&
           padded.get(7) == -1));
    CHECK_CONTAINS(folder.bind_error(edited(text, "2 * x[i]", "2 * padded[i]")),
                   "cannot depend on the parameter 'tile'");
}

TEST_CASE("a key about answers must name an output that it can apply to")
{
    const CampaignFolder folder;
    const auto error = [&](const std::string& keys) { return folder.bind_error(sample_campaign + keys); };
    CHECK_CONTAINS(error("  unordered: [x]\n"), "'x' is not checked");
    CHECK_CONTAINS(error("  first: {y: 'y[0]'}\n"), "all of that must be checked");
    CHECK_CONTAINS(error("  first: {y: tile}\n"), "cannot depend on the parameter 'tile'");
    CHECK_CONTAINS(error("  first: {y: 1}\n  mask: {y: i}\n"), "not both");
    CHECK_CONTAINS(error("  ignore: [y]\n  unordered: [y]\n"), "nothing of it is compared");
    CHECK_CONTAINS(error("  also: [{m: 1}]\n"), "variable 'm'");
    CHECK_CONTAINS(error("  also: [{n: 0}]\n"), "at n=0");
    CHECK_CONTAINS(error("  check: {code: 'int f() {}'}\n"), "not both");
    CHECK_CONTAINS(
        error_of([&] { (void)folder.bind(sample_campaign + "  first: {y: n + 1}\n")->workload(1); }),
        "'y' has 100 elements");
}

TEST_CASE("an expected value is computed only where it counts")
{
    const CampaignFolder folder;
    const std::string text = sample_with("2 * x[i] + 1", "x[i + 1]");
    for (const char* keys : {"  mask: {y: i < n - 1}\n", "  first: {y: n - 1}\n"}) {
        const Workload workload = folder.bind(text + keys)->workload(1);
        CHECK(workload.expected.at("y").get(98) == workload.inputs.at("x").get(99));
    }
}

TEST_CASE("an output may still be called by a word that has become a key of verify")
{
    const CampaignFolder folder;
    const std::string text = edited(
        edited(sample_verified_by("  expected: {mask: 1}\n  mask: {atol: 0.5}\n"), "  y: {", "  mask: {"),
        "[y, x,", "[mask, x,");
    CHECK(folder.bind(text)->workload(1).tolerances.at("mask").atol == 0.5);
}

}  // namespace
}  // namespace hone::detail
