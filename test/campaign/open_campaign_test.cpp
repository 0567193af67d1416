#include "campaign/open_campaign.hpp"

#include "campaign/fixture.hpp"
#include "campaign/t1/t1.hpp"
#include "plan/step_walker.hpp"

namespace hone::detail {
namespace {

/// Every launch of a run, with its sizes and the values that it is passed.
std::string trace_of(const Plan& plan)
{
    struct Tracer : StepVisitor {
        const StepWalker* walker = nullptr;
        std::string text;

        void visit(const Step& step, const Launch* sized) override
        {
            text += std::to_string(step.action.index());
            for (const std::uint64_t side : sized != nullptr ? sized->global : Shape{})
                text += " " + std::to_string(side);
            for (const LoopValue& value : step.values)
                for (const std::byte part : walker->value(value.argument))
                    text += static_cast<char>(part);
        }
    } tracer;
    StepWalker walker(plan);
    tracer.walker = &walker;
    walker.walk(tracer, 0, plan.steps.size());
    return digest_of(plan) + tracer.text;
}

/// Compares it with the campaign as the tuner binds it, at one size. False if it does not serve that size.
bool agrees_with_tuner(const OpenCampaign& open, const CampaignFile& file, const Variables& changes)
{
    INFO(file.name(), " ", to_string(changes));
    const std::optional<Variables> variables = open.variables_at(changes);
    if (!variables)
        return false;
    const auto problem = file.bind(changes, campaign_test_device(), 1);
    const Space& space = problem->space();
    const OpenCampaign::Size size(open, *variables);
    CHECK(to_string(*variables) == to_string(problem->info().variables));
    CHECK(size.defaults() == space.values(problem->default_config()));
    CHECK(size.has_identity(problem->info().identity, true));
    Random random(variables->size());
    for (int trial = 0; trial < 6; ++trial) {
        ValueIndices config = space.sample(random);
        CHECK(trace_of(size.plan(space.values(config))) == trace_of(problem->plan(config)));
        for (std::size_t i = 0; i < config.size(); ++i)
            config[i] = static_cast<std::uint32_t>(random.below(space.parameters()[i].values.size()));
        CHECK(size.obstacle(space.values(config)).has_value() == !space.is_valid(config));
    }
    return true;
}

bool serves_other_size(const std::string& text, const Variables& changes)
{
    const CampaignFolder folder;
    folder.write("w1.h", "// one\n");
    folder.write("w2.h", "// two\n");
    const CampaignFile file = folder.parse(text);
    const OpenCampaign open({file.for_launch()}, {}, campaign_test_device());
    CHECK(agrees_with_tuner(open, file, {}));
    CHECK(
        agrees_with_tuner(OpenCampaign({file.for_launch()}, changes, campaign_test_device()), file, changes));
    return agrees_with_tuner(open, file, changes);
}

TEST_CASE("a campaign that is read once gives the tuner's plans at other sizes")
{
    const std::string more = "  n: 100\n  w: 1\n  half: n // 2\n  sides: '[half, 2]'";
    const std::string base = sample_with("  n: 100", more);
    for (const std::string& text :
         {base, edited(base, "shape: [n], role", "shape: sides, role"),
          edited(base, "global: [n / tile]", "global: [len(x) + len(y) // tile]"),
          edited(base, "arguments:",
                 "derived: {each: n // block}\nconstraints: [n % block == 0 or tile == 2, 8 // (each - "
                 "4)]\narguments:"),
          edited(base, "    local:",
                 "    defines: {tile: w + half}\n    options: -DN={n}\n    when: n > w\n    local:"),
          edited(base, "kernels:",
                 "  space: {type: int, shape: [w, block], role: scratch, fill: w}\nkernels:\n  - fill: "
                 "{space: n}"),
          edited(base, "  count: {type: int, value: n}",
                 "  count: {type: struct, fields: {a: {type: int, value: n}, b: {type: float, value: w}}}"),
          edited(base,
                 "  - source: k.cl\n    name: k\n    args: [y, x, count]\n    global: [n / tile]\n    local: "
                 "[block]",
                 "  - {for: {t: range(w)}, kernels: [{source: k.cl, name: k, global: [half + t], args: [y, "
                 "x, {type: int, value: n - t}]}]}")})
        CHECK(serves_other_size(text, {{"n", 64}, {"w", 2}}));
}

TEST_CASE("a variable that decides how a campaign reads needs another reading")
{
    const std::string base = sample_with("  n: 100", "  n: 100\n  w: 1");
    for (const std::string& text :
         {edited(base, "block: [8, 16]", "block: [8 * w, 32]"),
          edited(base, "tile: [1, 2]", "tile: {values: [1, 2], default: w}"),
          edited(base, "count: {type: int,", "count: {type: \"'int' if w == 1 else 'long'\","),
          edited(base, "value: n}", "value: n if w == 1 else block}"),
          edited(base, "  count: {type: int, value: n}",
                 "  count: {type: struct, fields: {a: {type: int, shape: [w], value: n}}}"),
          edited(base, "  w: 1", "  w: 1\n  pair: [w, 3]"),
          edited(base, "source: k.cl",
                 "code: \"#include PART\\nkernel void k(global float* y, global float* x, int c) {}\"\n"
                 "    defines: {PART: \"'\\\"w' + str(w) + '.h\\\"'\"}")}) {
        INFO(text);
        CHECK(!serves_other_size(text, {{"w", 2}}));
    }
    CHECK(serves_other_size(edited(base, "block: [8, 16]", "block: [8 * w, 32]"), {{"n", 7}}));
    CHECK(!serves_other_size(edited(base, "  w: 1", "  w: true"), {{"w", 1}}));
}

TEST_CASE("another size that rules out the named default has the nearest valid one")
{
    const CampaignFolder folder;
    const std::string text =
        sample_with("  tile: [1, 2]", "  tile: {values: [1, 2], default: 2}\nconstraints: [n % tile == 0]");
    const CampaignFile file = folder.parse(text);
    const OpenCampaign open({file.for_launch()}, {}, campaign_test_device());
    CHECK(OpenCampaign::Size(open, {{"n", 7}}).defaults().at("tile") == Value(1));
    CHECK(agrees_with_tuner(open, file, {{"n", 7}}));
    CHECK_CONTAINS(folder.bind_error(text, {.variables = {{"n", 7}}}),
                   "no valid configuration has these defaults");
}

TEST_CASE("the shipped campaigns give the tuner's plans at other sizes")
{
    const std::vector<std::pair<const char*, Variables>> cases{
        {"scale", {{"n", 77}}},          {"matmul", {{"m", 3}, {"k", 100}}},
        {"tiled_gemm", {{"size", 768}}}, {"heat", {{"steps", 16}}},
        {"sort", {{"n", 4096}}},         {"reduction", {{"n", 5000}}},
        {"particles", {{"n", 1024}}}};
    for (const auto& [name, changes] : cases) {
        const CampaignFile file(read_campaign(source_path("configs") / (std::string(name) + ".yaml")));
        CHECK(
            agrees_with_tuner(OpenCampaign({file.for_launch()}, {}, campaign_test_device()), file, changes));
    }
}

}  // namespace
}  // namespace hone::detail
