#include "campaign/fixture.hpp"
#include "evaluate/worker/wire_types.hpp"
#include "plan/rehearsal.hpp"

namespace hone::detail {
namespace {

/// The sample, with a scratch twin of `y` and these steps, in which LAUNCH opens a launch of its kernel.
std::string sample_with_steps(std::string steps)
{
    for (std::size_t at = 0; (at = steps.find("LAUNCH")) != std::string::npos;)
        steps.replace(at, 6, "source: k.cl, name: k");
    return sample_with("kernels:\n  - source: k.cl\n    name: k\n    args: [y, x, count]\n"
                       "    global: [n / tile]\n    local: [block]\n",
                       "  twin: {type: float, shape: [n], role: scratch}\nkernels: " + steps + "\n");
}

std::string loop_of(const std::string& head, const std::string& launch_keys = "global: [n]")
{
    return sample_with_steps("[{for: " + head + ", kernels: [{LAUNCH, args: [y, x, {type: int, value: t}], " +
                             launch_keys + "}, swap: [y, twin]]}]");
}

TEST_CASE("a plan is as large for a long loop as for a short one")
{
    const CampaignFolder folder;
    const Plan few = folder.plan(loop_of("{t: 'range(100000, 100010)'}")),
               many = folder.plan(loop_of("{t: 'range(100000, 300000)'}"));
    CHECK(wire::encode(many).size() == wire::encode(few).size());
    CHECK(many.launches.size() == 1);
    CHECK(rehearse(wire::decode<Plan>(wire::encode(many)).steps, 1'000'000).commands == 200'000);
}

TEST_CASE("a campaign with too many launches is refused when it is bound, unless a buffer can end its loop")
{
    const CampaignFolder folder;
    CHECK_CONTAINS(folder.bind_error(loop_of("{t: range(10**15)}", "global: [n], when: t < 9")),
                   "more than 1000000 launches");
    CHECK_CONTAINS(
        folder.bind_error(sample_with_steps("[{for: {a: range(2000)}, kernels: [{for: {b: range(a)}, "
                                            "kernels: [{LAUNCH, args: [y, x, count], global: [n]}]}]}]")),
        "more than 1000000 launches");
    CHECK(folder.bind_error(loop_of("{t: range(10**15)}, until: 'y[0] > 1'")) == "no error");
    CHECK(folder.bind_error(loop_of("{t: range(10**15)}, until: t == 5")) == "no error");
}

TEST_CASE("what no round reaches is not built, and its sizes need make no sense")
{
    const CampaignFolder folder;
    CHECK(folder.plan(loop_of("{t: range(0)}", "global: [n // 1000]")).programs.empty());
    CHECK(folder.plan(loop_of("{t: range(4)}", "global: [0], when: t > 3")).launches.empty());
    // A later round of this loop can reach it.
    CHECK(folder.plan(loop_of("{t: range(9)}, until: 'y[0] > 1'", "global: [n], when: t > 3"))
              .launches.size() == 1);
    const Launch first =
        folder.plan(loop_of("{t: [3, 5]}", "groups: [t], local: [block], offset: [t - 3]")).launches.at(0);
    CHECK((first.global == Shape{24} && first.offset == Shape{0}));
}

TEST_CASE("a mistake in a step is named, with the round in which it happens")
{
    const CampaignFolder folder;
    const std::string launch = "{source: k.cl, name: k, args: [y, x, count], global: [n]}";
    const auto after_launch = [&](const std::string& step) {
        return sample_with_steps("[" + launch + ", " + step + "]");
    };
    for (const auto& [text, part] : std::vector<std::pair<std::string, std::string>>{
             {loop_of("{t: range(9)}", "global: [5 - t]"),
              "global must be at least 1, and this gives 0 (at t=5)"},
             {loop_of("{t: [1, 2**40]}"), "does not fit the type int (at t=1099511627776)"},
             {loop_of("{t: 5}"), "a loop goes over a list"},
             {loop_of("{t: [1], u: [2]}"), "a loop has one variable"},
             {loop_of("{n: [1]}"), "a variable or a parameter has that name"},
             {loop_of("{t: [1]}", "global: [n], defines: {T: t}"), "a loop never causes a build"},
             {loop_of("{t: [1]}", "global: [n], options: '-DT={t}'"), "a loop never causes a build"},
             {loop_of("{t: [1]}", "global: [t], virtual: true"), "a loop never causes a build"},
             {loop_of("{t: [1]}", "global: [n], offset: [0, 0]"), "its offset has 2"},
             {loop_of("{t: [1]}", "global: [n], offset: [-1]"), "offset must be at least 0"},
             {loop_of("{t: [1]}, until: 'z[0]'"), "unknown name 'z' in until"},
             {loop_of("{t: [1]}, timed: false"), "nothing to tune"},
             {after_launch("{until: 'y[0]', kernels: [" + launch + "]}"), "a loop needs 'for'"},
             {after_launch("swap: [y, y]"), "two different buffers"},
             {after_launch("swap: [y, count]"), "'count' is none"},
             {after_launch("swap: [y, twin, x]"), "a swap names two buffers"},
             {edited(after_launch("swap: [y, twin]"), "twin: {type: float", "twin: {type: int"),
              "'y' is float[100] and 'twin' is int[100]"},
             {edited(after_launch("copy: {from: twin, to: y}"), "[n], role: scratch", "[9], role: scratch"),
              "a copy needs buffers of one type and size"},
             {after_launch("copy: {from: y, to: x}"), "this writes the input 'x'"},
             {after_launch("fill: {x: 0}"), "this writes the input 'x'"},
             {after_launch("fill: {twin: [1, 2]}"), "this needs 1 number, not 2"},
             {after_launch("{swop: [y, twin]}"), "did you mean 'swap'?"},
             {sample_with("[y, x, count]", "[y, , count]"), "has no value"},
             {sample_with("[y, x, count]", "[y, x, {type: int, shape: [1]}]"), "only a value can be written"},
             {edited(loop_of("{t: [1]}"), "]]}]", "]]}, " + launch + "]"), "no error"},
             {edited(edited(loop_of("{t: [1]}"), "]]}]", "]]}, " + launch + "]"), "value: n}", "value: t}"),
              "cannot be passed outside that loop"},
         })
        CHECK_CONTAINS(folder.bind_error(text), part);
}

TEST_CASE("every part of a step is part of the problem's identity, but not how a value is spelt")
{
    const CampaignFolder folder;
    const std::string text = loop_of("{t: range(4)}");
    const auto identity = folder.bind(text)->info().identity;
    for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
             {"range(4)", "range(5)"},
             {"range(4)}", "range(4)}, until: 'y[0] > 1'"},
             {"value: t}", "value: t + 1}"},
             {"global: [n]", "global: [n], offset: [1]"},
             {"swap: [y, twin]", "copy: {from: y, to: twin}"},
             {"swap: [y, twin]", "{swap: [y, twin], when: t > 1}"},
             {"swap: [y, twin]", "{swap: [y, twin], timed: false}"},
             {"verify:", "verify:\n  unordered: [y]"},
             {"verify:", "verify:\n  first: {y: 5}"},
             {"verify:", "verify:\n  mask: {y: i > 0}"},
             {"verify:", "verify:\n  also: [{n: 5}]"},
         })
        CHECK_MESSAGE(!(folder.bind(edited(text, from, to))->info().identity == identity), to);
    CHECK(folder.bind(edited(text, "value: t}", "value: (t)}"))->info().identity == identity);
}

}  // namespace
}  // namespace hone::detail
