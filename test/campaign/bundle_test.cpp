#include "campaign/bundle/bundle.hpp"

#include <regex>

#include "base/hash.hpp"
#include "base/npy.hpp"
#include "campaign/fixture.hpp"
#include "campaign/preprocessed.hpp"
#include "fuzz/bundle_seals.hpp"
#include "support/mutate.hpp"

namespace hone::detail {
namespace {

/// With the default configuration as the winner of each of its problems.
std::string bundle_of(const CampaignFile& campaign)
{
    std::vector<WinnerEntry> entries;
    for (const Variables& variables : campaign.combinations()) {
        const auto problem = campaign.bind(variables, campaign_test_device(), 1);
        entries.push_back(
            {problem->info(), Winner{problem->info(), problem->space().values(problem->default_config())}});
    }
    return format_bundle(pack_bundle(campaign, entries));
}

std::string sample_bundle()
{
    return bundle_of(CampaignFolder().parse(sample_campaign));
}

Plan bundled_plan(const std::string& bundle, const Variables& changes, const Configuration& values = {})
{
    const OpenCampaign open(parse_bundle(bundle, "b.hone").shipped("b.hone"), changes,
                            campaign_test_device());
    const OpenCampaign::Size size(open, open.first_variables());
    return size.plan(overlaid(size.defaults(), values));
}

std::string bundle_error(const std::string& bytes)
{
    return error_of([&] { std::ignore = bundled_plan(bytes, {}); });
}

TEST_CASE("a bundle holds every file that its sources can include, and needs no folder")
{
    const std::string bundle = [] {
        const CampaignFolder folder;
        folder.write("k.cl", "#include \"sub/a.h\"\n#include <lib.h>\n#include PART\n#if "
                             "__has_include(\"maybe.h\")\nfound\n#endif\n"
                             "kernel void k(global float* y, global const float* x, int count) { tile; }\n");
        folder.write("sub/a.h", "#pragma once\n#include \"../b.h\"\nfrom_a // caf\xe9\r\n");
        folder.write("b.h", "from_b");
        folder.write("my includes/lib.h", "#include \"sub/a.h\"\nfrom_lib\n");
        for (const char* name : {"one.h", "two.h", "maybe.h", "unused.h"})
            folder.write(name, std::string("from_") + name[0] + "\n");
        return bundle_of(
            folder.parse(edited(sample_with("  tile:", "  PART: ['\"one.h\"', '\"two.h\"']\n  tile:"),
                                "    name: k", "    options: -I\"my includes\"\n    name: k")));
    }();
    CHECK(preprocessed(bundled_plan(bundle, {}).programs.at(0))
              .starts_with("from_bfrom_afrom_libfrom_ofoundkernel"));
    CHECK_CONTAINS(preprocessed(bundled_plan(bundle, {}, {{"PART", "two.h"}}).programs.at(0)),
                   "from_libfrom_tfound");
    for (const char* absent : {"unused.h", "hone test", "uniform", "expected"})
        CHECK(bundle.find(absent) == std::string::npos);
}

TEST_CASE("a bundle needs each swept variable that a launch reads, and keeps those that were set")
{
    const CampaignFolder folder;
    const std::string bundle = bundle_of(folder.parse(
        sample_with("  n: 100",
                    "  w: 1\n  word: plain\n  twice: 2 * w\nsweep: {n: [10, 20], noise: [1, 2]}") +
            "  atol: noise * twice\n",
        {.variables = {{"w", 3}, {"word", "it's: \"odd\" # {text}"}}}));
    const BundleContent content = parse_bundle(bundle, "b.hone");
    CHECK(content.required == std::vector<std::string>{"n"});
    CHECK(content.winners.size() == 4);
    CHECK_CONTAINS(bundle_error(bundle), "needs a value");
    const OpenCampaign open(content.shipped("b.hone"), {{"n", 5}}, campaign_test_device());
    CHECK(open.first_variables() ==
          Variables{{"n", 5}, {"noise", 1}, {"w", 3}, {"word", "it's: \"odd\" # {text}"}, {"twice", 6}});
}

TEST_CASE("an input that had its file's shape takes it from variables")
{
    const CampaignFolder folder;
    folder.write("a.npy", format_npy(Array::zeros({Scalar::f32}, {6, 4})));
    folder.write("b.npy", format_npy(Array::zeros({Scalar::f32}, {9, 4})));
    folder.write("grid.npy", format_npy(Array::zeros({Scalar::f32}, {3, 5})));
    const std::string bundle = bundle_of(folder.parse(R"(
sweep: {data: [a, b]}
parameters: {tile: [1, 2]}
constraints: [tile <= len(x)]
arguments:
  y: {type: float, shape: ["x.shape[0]", "x.shape[1]", "grid.shape[1]"], role: output}
  x: {type: float4, fill: {file: "{data}.npy"}}
  grid: {type: float, fill: {file: grid.npy}}
kernels: [{source: k.cl, name: k, global: [len(x), len(grid)]}]
)"));
    const BundleContent content = parse_bundle(bundle, "b.hone");
    CHECK(content.required == std::vector<std::string>{"x_length", "grid_shape0", "grid_shape1"});
    CHECK(content.hints == std::vector<std::string>{"data"});
    CHECK(content.winners.at(1).problem.variables.at("x_length") == Value(9));

    const OpenCampaign open(content.shipped("b.hone"),
                            {{"x_length", 1}, {"grid_shape0", 1}, {"grid_shape1", 1}},
                            campaign_test_device());
    const Variables other =
        open.variables_at({{"x_length", 100}, {"grid_shape0", 7}, {"grid_shape1", 11}}).value();
    const Plan plan = OpenCampaign::Size(open, other).plan({{"tile", 2}});
    CHECK(plan.arguments.at(0).shape == Shape{100, 4, 11});
    CHECK(plan.arguments.at(1).shape == Shape{100});
    CHECK(plan.launches.at(0).global == Shape{400, 77});
}

TEST_CASE("a bundle that is cut or changed anywhere is refused, and one with other line ends is whole")
{
    const std::string bundle = sample_bundle();
    for (std::size_t at = 0; at + 1 < bundle.size(); ++at) {
        std::string changed = bundle;
        changed[at] ^= 4;
        CHECK(bundle_error(bundle.substr(0, at)).starts_with("b.hone is "));
        CHECK(bundle_error(changed).starts_with("b.hone is "));
    }
    CHECK_CONTAINS(bundle_error(edited(bundle, "hone-bundle 1", "hone-bundle 2")), "version 2, and Hone");
    CHECK_CONTAINS(bundle_error(sample_campaign), "not a Hone bundle");
    CHECK_CONTAINS(bundle_error(bundle + "\nmore"), "damaged");
    for (const std::string& saved : {"\xef\xbb\xbf" + std::regex_replace(bundle, std::regex("\n"), "\r\n"),
                                     bundle + '\0', bundle.substr(0, bundle.size() - 1)})
        CHECK(digest_of(bundled_plan(saved, {})) == digest_of(bundled_plan(bundle, {})));
}

TEST_CASE("a bundle with a true digest and any content gives a plan or an error")
{
    const std::string bundle = sample_bundle(), body = bundle.substr(bundle.find('\n') + 1);
    Random random(1);
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
        std::string changed =
            mutated(body, random, {"\"bytes\":", "-1", "[[", "null", "\"rule\": 0,", "verify:", "1e999"});
        changed.erase(changed.find_last_not_of('\n') + 1);
        refused += bundle_error("hone-bundle 1 " + digest(changed) + "\n" + changed) != "no error" ? 1 : 0;
    }
    CHECK(refused > 150);
}

TEST_CASE("a part's length must be a count of bytes")
{
    const std::string body = bundle_body(read_file(source_path("test/api/fixtures/version1.hone")));
    for (const std::string length : {"8e123", "82.5", "-82", "18446744073709551616"})
        CHECK_CONTAINS(
            bundle_error(with_true_digest(edited(body, "\"bytes\":82}", "\"bytes\":" + length + "}"))),
            "not a count of bytes");
}

TEST_CASE("the fuzzer's seed gets past the digest and the lengths, changed or not")
{
    const std::string seed = read_file(source_path("test/api/fixtures/version1.hone"));
    CHECK(with_true_digest(bundle_body(seed)) == seed);
    const std::string longer = bundle_body(edited(seed, "(1000 * block)", "(1000 * block + 7)"));
    const BundleContent bundle = parse_bundle(with_true_digest(with_true_lengths(longer)), "seed.hone");
    CHECK(bundle.files.at("stamp.h") == "#define STAMP (1000 * block + 7)\n");
    CHECK_CONTAINS(bundle_error(with_true_digest(longer)), "damaged");
}

}  // namespace
}  // namespace hone::detail
