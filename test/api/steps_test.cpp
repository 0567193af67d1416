// Steps on a device, in the tuner and through TunedKernel.

#include <algorithm>
#include <array>
#include <functional>

#include <fmt/format.h>

#include "base/random.hpp"
#include "hone/hone.hpp"
#include "hone/opencl.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

constexpr unsigned step_cells = 8;

/// a, b and c are inouts, and d is scratch that starts as fives.
using StepBuffers = std::array<std::vector<unsigned>, 4>;
constexpr std::array step_buffer_names{"a", "b", "c", "d"};

const char* const blend_code =
    R"(kernel void blend(global uint* to, global const uint* from, global const uint* more, uint k)
{
    const size_t i = get_global_id(0);
    to[i] = 3 * to[i] + from[i] + (more ? more[i] : 1) + k;
})";

/// Makes a random list of steps twice over: for Hone, and as a function that does the same on the host.
class RandomSteps {
public:
    /// The values of the loops that are running, the outermost first.
    using Rounds = std::vector<unsigned>;
    using Host = std::function<void(StepBuffers&, Rounds&)>;

    explicit RandomSteps(std::uint64_t seed) : random_(seed) {}

    Host add_list(Steps& steps, std::size_t depth)
    {
        std::vector<Host> parts;
        for (auto count = 2 + random_.below(4); count > 0; --count) {
            const Number condition = number(depth);
            const bool has_when = random_.chance(0.3);
            const StepOptions options{has_when ? condition.text + " % 3 != 1" : "", !random_.chance(0.3)};
            parts.emplace_back(
                [=, step = add_step(steps, depth, options)](StepBuffers& buffers, Rounds& rounds) {
                    if (!has_when || condition.value(rounds) % 3 != 1)
                        step(buffers, rounds);
                });
        }
        return [parts](StepBuffers& buffers, Rounds& rounds) {
            for (const Host& part : parts)
                part(buffers, rounds);
        };
    }

private:
    /// A small number, which may follow one of the loops.
    struct Number {
        std::string text;
        std::function<unsigned(const Rounds&)> value;
    };

    unsigned below(std::size_t count) { return static_cast<unsigned>(random_.below(count)); }

    Number number(std::size_t depth)
    {
        const unsigned added = below(4), loop = below(depth + 1);
        if (loop == depth)
            return {std::to_string(added), [=](const Rounds&) { return added; }};
        return {fmt::format("(t{} + {})", loop, added),
                [=](const Rounds& rounds) { return rounds[loop] + added; }};
    }

    Host add_step(Steps& steps, std::size_t depth, const StepOptions& options)
    {
        const unsigned to = below(4), from = (to + 1 + below(3)) % 4, kind = below(depth < 3 ? 8 : 6);
        const std::string first = step_buffer_names.at(to), second = step_buffer_names.at(from);
        const Number given = number(depth);
        if (kind < 2) {
            steps.swap(first, second, options);
            return [=](StepBuffers& buffers, Rounds&) { std::swap(buffers.at(to), buffers.at(from)); };
        }
        if (kind == 2 && random_.chance(0.5)) {
            steps.fill(first, given.text, options);
            return [=](StepBuffers& buffers, Rounds& rounds) {
                std::ranges::fill(buffers.at(to), given.value(rounds));
            };
        }
        if (kind == 2) {
            steps.copy(second, first, options);
            return [=](StepBuffers& buffers, Rounds&) { buffers.at(to) = buffers.at(from); };
        }
        return kind < 6 ? add_launch(steps, to, from, depth, options) : add_loop(steps, to, depth, options);
    }

    Host add_launch(Steps& steps, unsigned to, unsigned from, std::size_t depth, const StepOptions& options)
    {
        const Number added = number(depth), skipped = number(depth);
        const bool is_null = random_.chance(0.5);
        steps.kernel(
            {.name = "blend",
             .code = blend_code,
             .args = {step_buffer_names.at(to), step_buffer_names.at(from), is_null ? "null" : "x", "k"},
             .global = {fmt::format("{} - {} % 3", step_cells, skipped.text)},
             .local = {1},
             .when = options.when,
             .offset = {skipped.text + " % 3"},
             .values = {{"k", "uint", added.text}},
             .timed = options.timed});
        return [=](StepBuffers& buffers, Rounds& rounds) {
            for (unsigned i = skipped.value(rounds) % 3; i < step_cells; ++i)
                buffers.at(to)[i] =
                    3 * buffers.at(to)[i] + buffers.at(from)[i] + (is_null ? 1 : 7 * i) + added.value(rounds);
        };
    }

    Host add_loop(Steps& steps, unsigned watched, std::size_t depth, const StepOptions& options)
    {
        const Number count = number(depth);
        const unsigned cell = below(step_cells);
        const bool has_until = random_.chance(0.4);
        Steps inner;
        const Host body = add_list(inner, depth + 1);
        steps.loop({fmt::format("t{}", depth), fmt::format("range({})", count.text),
                    has_until ? fmt::format("{}[{}] % 3 == 0", step_buffer_names.at(watched), cell) : "",
                    options.when, options.timed},
                   inner);
        return [=](StepBuffers& buffers, Rounds& rounds) {
            for (unsigned round = 0, end = count.value(rounds); round < end; ++round) {
                rounds.push_back(round);
                body(buffers, rounds);
                rounds.pop_back();
                if (has_until && buffers.at(watched)[cell] % 3 == 0)
                    break;
            }
        };
    }

    Random random_;
};

HostArray host_array_with(const std::vector<unsigned>& values)
{
    const auto bytes = std::as_bytes(std::span(values));
    return {"uint32", {values.size()}, {bytes.begin(), bytes.end()}};
}

cl::Buffer device_buffer_with(std::vector<unsigned> values)
{
    return {tested_device().context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(unsigned), values.data()};
}

std::vector<unsigned> cells_in(const cl::Buffer& buffer)
{
    std::vector<unsigned> values(step_cells);
    cl::CommandQueue(tested_device().context, tested_device().device)
        .enqueueReadBuffer(buffer, CL_TRUE, 0, step_cells * sizeof(unsigned), values.data());
    return values;
}

TEST_CASE("random steps do what a plain interpreter does, in the tuner and on an application's queues")
{
    Session session;
    const std::array queues{cl::CommandQueue(tested_device().context, tested_device().device),
                            cl::CommandQueue(tested_device().context, tested_device().device,
                                             tested_device().device.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() &
                                                 CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    for (unsigned seed = 0; seed < 80; ++seed) {
        INFO("seed ", seed);
        StepBuffers start;
        std::vector<unsigned> sevens;
        for (unsigned i = 0; i < step_cells; ++i) {
            sevens.push_back(7 * i);
            for (unsigned buffer = 0; buffer < 4; ++buffer)
                start.at(buffer).push_back(buffer == 3 ? 5 : 100 * buffer + i + seed);
        }
        Steps steps;
        StepBuffers wanted = start;
        RandomSteps::Rounds rounds;
        RandomSteps(seed).add_list(steps, 0)(wanted, rounds);
        // Every list ends with a timed step, and names every buffer.
        steps.swap("a", "b").swap("b", "c").swap("b", "c").swap("a", "b").copy("x", "d");

        CampaignBuilder builder("random");
        CampaignOptions arrays;
        for (unsigned buffer = 0; buffer < 3; ++buffer) {
            builder.buffer(step_buffer_names.at(buffer), {"uint", {step_cells}, ArgumentRole::inout});
            arrays.inputs.set(step_buffer_names.at(buffer), host_array_with(start.at(buffer)));
            arrays.expected.set(step_buffer_names.at(buffer), host_array_with(wanted.at(buffer)));
        }
        builder
            .buffer("d", {.type = "uint",
                          .shape = {step_cells},
                          .role = ArgumentRole::scratch,
                          .fill = {"constant", {5}}})
            .buffer("x", {.type = "uint", .shape = {step_cells}, .fill = {"linear", {0, 7}}});
        const Campaign campaign = builder.steps(steps).measure({.iterations = 2}).build(arrays);

        const Result result = session.run(campaign, {.database = ":memory:"}).results.at(0);
        CHECK_MESSAGE(result.verified, result.message);

        const TunedKernel kernel(campaign, queues.at(seed % 2), {.database = ":memory:", .use_cache = false});
        for (int call = 0; call < 2; ++call) {
            const std::array own{device_buffer_with(start[0]), device_buffer_with(start[1]),
                                 device_buffer_with(start[2])};
            kernel(own[0], own[1], own[2], device_buffer_with(sevens)).wait();
            for (std::size_t buffer = 0; buffer < own.size(); ++buffer)
                CHECK(cells_in(own.at(buffer)) == wanted.at(buffer));
        }
    }
}

/// A loop of `steps` launches, each of which adds one to every cell and then runs `fault`.
Campaign counting_campaign(const std::string& fault, const std::string& head = "{t: range(steps)}",
                           const std::string& more = "")
{
    return Campaign::from_yaml(fmt::format(R"(
variables: {{steps: 5}}
arguments:
  y: {{type: int, shape: [64], role: output}}
  twin: {{type: int, shape: [64], role: scratch}}
  x: {{type: int, shape: [64]}}
kernels:
  - copy: {{from: x, to: y}}
  - for: {}
    kernels:
      - name: count
        code: "kernel void count(global int* out, global int* in, global int* x, int t) {{
                 const int i = get_global_id(0); const int old = out[i]; out[i] = in[i] + 1; {} }}"
        args: [twin, y, x, {{type: int, value: t % 1000}}]
        global: [64]
        local: [8]
      - swap: [y, twin]
verify: {{expected: {{y: "x[i] + steps"}}}}
{})",
                                           head, fault, more));
}

TEST_CASE("every check applies inside a loop, and a loop that never ends meets the time limit")
{
    Session session;
    const auto result_of = [&](const Campaign& campaign) {
        return session.run(campaign, {.database = ":memory:"}).results.at(0);
    };
    const Result good = result_of(counting_campaign(""));
    REQUIRE(good.verified);
    REQUIRE(good.kernels.size() == 2);
    CHECK((good.kernels[0].name == "copy to y" && good.kernels[0].launches == 1));
    CHECK((good.kernels[1].name == "count" && good.kernels[1].launches == 5));
    CHECK(good.kernels[0].share + good.kernels[1].share == doctest::Approx(1));

    CHECK_CONTAINS(result_of(counting_campaign("if (t == 2 && i == 0) out[64] = 0;")).message,
                   "out of bounds");
    CHECK_CONTAINS(result_of(counting_campaign("if (t == 3) x[i] += 1;")).message, "changed its input 'x'");
    CHECK_CONTAINS(result_of(counting_campaign("if (t == 0 && old > 0) out[i] = old;")).message,
                   "started with other content");
    const Result endless = result_of(
        counting_campaign("", "{t: range(10**12)}\n    until: y[0] < 0", "timeouts: {run_seconds: 0.5}"));
    CHECK(endless.status == Status::timeout);
    const Result refused = result_of(counting_campaign("", "{t: range(9)}\n    until: y[t * 20] < 0"));
    CHECK(refused.status == Status::launch_error);
    CHECK_CONTAINS(refused.message, "(at t=4)");
}

}  // namespace
}  // namespace hone::detail
