#include "api/campaign_state.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "hone/hone.hpp"
#include "support/check.hpp"

namespace hone {
namespace {

template <class Change>
std::string builder_error(Change change)
{
    return detail::error_of([&] {
        CampaignBuilder builder("wrong");
        change(builder);
        (void)builder.build();
    });
}

TEST_CASE("the builder's structs, samplers and normalized images reach the kernel")
{
    const std::string code = R"(
typedef struct __attribute__((packed)) { char tag; int count; } Tight;
typedef struct { char tag; float2 place; short digits[3]; Tight tight; } View;
kernel void look(global float* y, read_only image2d_t image, sampler_t sampler, View view, Tight tight)
{
    y[0] = view.tag + 10 * view.digits[2] + 100 * view.tight.count + 1000 * tight.count;
    y[1] = read_imagef(image, sampler, view.place).x;
})";
    const std::vector<FieldSpec> tight{{"tag", "char", 1}, {"count", "int", "n"}};
    CampaignBuilder builder("look");
    builder.variable("n", 4)
        .buffer("y", {.shape = {2}, .role = ArgumentRole::output})
        .buffer("image", {.type = "uchar4",
                          .shape = {1, 2},
                          .space = MemorySpace::image,
                          .fill = {"expression", {"51 * (i // 4)"}},
                          .normalized = true})
        .sampler("sampler", {SamplerFilter::linear, SamplerAddressing::repeat, true})
        .structure("view", {{{"tag", "char", 7},
                             {"place", "float2", "[1.5, 0.5]"},
                             {"digits", "short", "[1, 2, 3]", {3}},
                             {.name = "tight", .type = "struct", .fields = tight, .packed = true}}})
        .structure("tight", {.fields = tight, .packed = true})
        .kernel({.name = "look", .code = code, .global = {1}})
        .measure({.iterations = 2});

    const Tuning tuning = run(builder.build(), {.database = "no such file", .outputs = {"y"}});
    REQUIRE_MESSAGE(tuning.best, tuning.results.at(0).message);
    CHECK(tuning.outputs.at("y").as<float>()[0] == 4437);
    // Halfway between 0 and 51 / 255, one image further on.
    CHECK(tuning.outputs.at("y").as<float>()[1] == doctest::Approx(0.1));
    CHECK(tuning.best->samples_ms.size() == 2);
}

TEST_CASE("the builder's measure and timeouts are the campaign's")
{
    const Campaign campaign = CampaignBuilder("timed")
                                  .measure({5, 0, true, 0.25, {"resources"}})
                                  .timeouts({.compile_seconds = 7, .run_seconds = 1e-3})
                                  .build();
    const detail::MeasureSettings& settings = detail::CampaignState::of(campaign).file.measure();
    CHECK(settings.iterations == 5);
    CHECK(settings.warmup == 0);
    CHECK(settings.cold_cache);
    CHECK(settings.cooldown_seconds == 0.25);
    CHECK(settings.observers == std::vector<std::string>{"resources"});
    CHECK(settings.compile_seconds == 7);
    CHECK(settings.run_seconds == 1e-3);
}

TEST_CASE("a wrong struct, sampler or setting is refused with its part's name")
{
    using Builder = CampaignBuilder&;
    CHECK_CONTAINS(builder_error([](Builder b) { b.structure("s", {}); }),
                   "struct 's': a struct needs at least one field");
    CHECK_CONTAINS(builder_error([](Builder b) { b.structure("s", {{{.name = "in", .fields = {{"x"}}}}}); }),
                   "the field 'in' has fields, so its type must be struct");
    CHECK_CONTAINS(
        builder_error([](Builder b) { b.sampler("s", {.addressing = SamplerAddressing::repeat}); }),
        "sampler 's': OpenCL repeats an image only with");
    CHECK_CONTAINS(builder_error([](Builder b) { b.measure({.iterations = 0}); }),
                   "measure: iterations must be a whole number from 1");
    CHECK_CONTAINS(builder_error([](Builder b) { b.measure({}).measure({}); }), "'measure' was given before");
    CHECK_CONTAINS(builder_error([](Builder b) { b.timeouts({.run_seconds = -1}); }),
                   "timeouts: run_seconds must be a number of seconds above 0");
}

TEST_CASE("a campaign built in code keeps its identity when written as YAML")
{
    using namespace detail;
    const Campaign built =
        CampaignBuilder("odd: name")
            .variable("text", "it's \"n\"")
            .sweep("n", {4, 8})
            .parameter("mode", {"a b", "8", 8, true}, "8")
            .buffer("y", {.type = "float2", .shape = {"n"}, .role = ArgumentRole::inout, .fill = {"zeros"}})
            .buffer("image", {.type = "image2d", .shape = {2, 2}})
            .buffer("shared", {.shape = {4}, .space = MemorySpace::local})
            .sampler("sampler", {SamplerFilter::linear, SamplerAddressing::repeat, true})
            .structure("view",
                       {{{"", "short", "[1, 2]", {2}}, {.type = "struct", .fields = {{}}, .packed = true}}})
            .kernel({.name = "k", .code = "\n kernel void k() {}\n", .global = {"min(n, 6)"}})
            .expected("y", "i")
            .tolerance({.atol = 0.5, .pairs = true})
            .build();
    const CampaignFile& file = CampaignState::of(built).file;
    const CampaignFile reread = CampaignFile::parse(write_yaml(file.spec()), "written.yaml");
    CHECK(reread.name() == "odd: name");
    CHECK(reread.combinations() == file.combinations());
    const auto problem = reread.bind({}, {}, 1);
    CHECK(problem->info().identity == file.bind({}, {}, 1)->info().identity);
    CHECK(problem->space().values(problem->default_config()).at("mode") == "8");
}

}  // namespace
}  // namespace hone
