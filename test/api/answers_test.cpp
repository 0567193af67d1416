// Answers that are not compared element by element, and data that depend on the configuration.

#include <fmt/format.h>

#include "hone/hone.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

/// What each value of FAULT, from 0 up, gives: "ok", or the message of its failure.
std::vector<std::string> verdicts_of(const Campaign& campaign, int faults)
{
    std::vector<Configuration> configs(faults);
    for (int fault = 0; fault < faults; ++fault)
        configs[fault].set("FAULT", fault);
    std::vector<std::string> verdicts;
    for (const Result& result : evaluate(campaign, configs, {.database = ":memory:"}))
        verdicts.push_back(result.verified ? "ok"
                                           : fmt::format("{}: {}", to_string(result.status), result.message));
    return verdicts;
}

TEST_CASE("the workloads' campaigns give the statuses in their comments")
{
    for (const auto& file : std::filesystem::directory_iterator(source_path("test/campaigns/workloads"))) {
        const Tuning tuning = tune(Campaign::load(file.path()), {.database = ":memory:"});
        INFO(tuning.campaign);
        CHECK(static_cast<double>(tuning.results.size()) == tuning.space.valid);
        for (const Result& result : tuning.results) {
            const bool is_faulty = result.config.contains("FAULT") && result.config.at("FAULT") == Value(1);
            CHECK_MESSAGE(result.status == (is_faulty ? Status::incorrect : Status::ok), result.message);
        }
        CHECK(tuning.best.value().verified);
        const KernelShare last = tuning.best->kernels.back();
        if (tuning.campaign == "layout")
            CHECK((tuning.best->kernels.size() == 1 && last.name == "lengths" && last.share == 1));
        if (tuning.campaign == "spread")
            CHECK(last.launches == 50);
    }
}

TEST_CASE("a masked output must be written just where the mask says, and an ignored one keeps its guards")
{
    const Campaign campaign = Campaign::from_yaml(R"(
parameters: {FAULT: [0, 1, 2, 3]}
arguments:
  y: {type: float, shape: [64], role: output}
  log: {type: int, shape: [4 + FAULT % 2], role: output}
  x: {type: float, shape: [64]}
kernels:
  - name: k
    code: |
      kernel void k(global float* y, global int* log, global const float* x) {
          const int i = get_global_id(0);
          if (FAULT != 1 || i != 62) y[i] = x[i - 1] + x[i + 1];
          if (FAULT == 2) y[0] = 0;
          log[FAULT == 3 ? 5 : 0] = i;
      }
    global: [62]
    offset: [1]
verify:
  kernels:
    - name: plain
      code: "kernel void plain(global float* y, global float* x) { int i = get_global_id(0); y[i + 1] = x[i] + x[i + 2]; }"
      args: [y, x]
      global: [62]
  mask: {y: 0 < i < 63}
  ignore: [log]
)");
    const auto verdicts = verdicts_of(campaign, 4);
    CHECK(verdicts.at(0) == "ok");
    CHECK_CONTAINS(verdicts.at(1), "1 were never written");
    CHECK_CONTAINS(verdicts.at(2), "index 0 was written");
    CHECK_CONTAINS(verdicts.at(3), "past the end of 'log'");
    CHECK(run(campaign, {.database = ":memory:"}).unchecked == std::vector<std::string>{"log"});
}

TEST_CASE("a check sees a configuration's own inputs, and no output can take it or the search down")
{
    const Campaign campaign =
        CampaignBuilder("rows")
            .parameter("FAULT", {0, 1, 2, 3, 4, 5})
            .derived("pitch", "8 + FAULT")
            .buffer("sums", {.shape = {"4 + FAULT"}, .role = ArgumentRole::output})
            .buffer("rows", {.shape = {4, "pitch"}})
            .kernel({.name = "k",
                     .code = R"(kernel void k(global float* sums, global const float* rows, int pitch) {
                         const int row = get_global_id(0);
                         float sum = 0;
                         for (int i = 0; i < 8; ++i) sum += rows[row * pitch + i];
                         if (FAULT != 4 && (FAULT != 5 || row > 0)) sums[row] = FAULT == 0 ? sum : -FAULT;
                         if (FAULT == 5 && row > 0) sums[row] = sum;
                     })",
                     .args = {"sums", "rows", "step"},
                     .global = {4},
                     .values = {{"step", "int", "pitch"}}})
            .check({.code = R"(#include <math.h>
                        #include <stdlib.h>
                        int differs(const float* sums, const float* rows, int pitch, const void* nothing) {
                            if (sums[1] == -2) abort();
                            for (volatile int forever = sums[1] == -3; forever;) {}
                            for (int row = 0; row < 4; ++row) {
                                double rest = sums[row];
                                for (int i = 0; i < 8; ++i) rest -= rows[row * pitch + i];
                                if (fabs(rest) > 1e-4 || nothing) return 10 + row;
                            }
                            return 0;
                        })",
                    .args = {"sums", "rows", "step", "null"},
                    .values = {{"step", "int", "pitch"}},
                    .timeout_seconds = 1})
            .build();
    const auto verdicts = verdicts_of(campaign, 6);
    CHECK(verdicts.at(0) == "ok");
    CHECK_CONTAINS(verdicts.at(1), "incorrect: the check 'differs' refused the outputs: it returned 10");
    CHECK_CONTAINS(verdicts.at(2), "incorrect: the check 'differs' ended with signal 6");
    CHECK_CONTAINS(verdicts.at(3), "incorrect: the check 'differs' did not end");
    CHECK_CONTAINS(verdicts.at(4), "no output was written");
    // The check is blind to the NaN that the first sum is left with.
    CHECK_CONTAINS(verdicts.at(5), "started with other content");
}

TEST_CASE("a finalist that is wrong at another size does not win, unless its constraints exclude that size")
{
    const std::string text = R"(
variables: {n: 256, groups: n / 16}
parameters: {FAULT: [0, 1]}
arguments:
  y: {type: int, shape: [n], role: output}
  count: {type: int, value: n}
kernels:
  - name: k
    code: "kernel void k(global int* y, int n) { int i = get_global_id(0); if (FAULT || i < n) y[i] = i; }"
    groups: [groups]
    local: [16]
verify: {expected: {y: i}, also: [{n: 32}, {n: n + 1}]}
metrics: {merit: FAULT}
objective: {maximize: merit}
)";
    const Tuning tuning = tune(Campaign::from_yaml(text), {.database = ":memory:"});
    CHECK(tuning.best.value().config.at("FAULT") == Value(0));
    const Result alone = run(Campaign::from_yaml(text), {.config = {{"FAULT", 1}}}).results.at(0);
    CHECK(alone.status == Status::incorrect);
    CHECK_CONTAINS(alone.message, "at n=257");
    const Campaign guarded = Campaign::from_yaml(text + "constraints: [not FAULT or n % 16 == 0]");
    CHECK(tune(guarded, {.database = ":memory:"}).best.value().config.at("FAULT") == Value(1));
}

TEST_CASE("structs go through a kernel and a host reference, and must have the kernel's size")
{
    const std::string text = R"(
parameters: {FAULT: [0, 1, 2]}
arguments:
  bodies:
    type: struct
    shape: [100]
    role: inout
    fields: &fields {alive: {type: char}, x: {type: float}, v: {type: float}}
  copies: {type: struct, shape: [100], role: output, fields: *fields}
  p: {type: struct, fields: {dt: {type: float, value: 0.25}}}
kernels:
  - name: k
    code: |
      typedef struct { char alive; float x, v; } Body;
      typedef struct { float dt; } Step;
      kernel void k(global Body* bodies, global Body* copies, Step p) {
          const int i = get_global_id(0);
          bodies[i].x += p.dt * bodies[i].v;
          ((global char*)&bodies[i])[1] = i;
          if (FAULT == 1 && i == 7) bodies[i].alive += 1;
          copies[i].alive = 1, copies[i].x = bodies[i].x;
          if (FAULT != 2) copies[i].v = 0;
      }
    global: [100]
verify:
)";
    for (const char* reference : {R"(  expected:
    bodies.x: &moved bodies[i].x + p.dt * bodies[i].v
    copies.x: *moved
    copies.alive: 1
    copies.v: 0
)",
                                  R"(  host:
    code: |
      struct Body { char alive; float x, v; };
      struct Step { float dt; };
      void move(Body* bodies, Body* copies, const Step* p) {
          for (int i = 0; i < 100; ++i) copies[i] = {1, bodies[i].x += p->dt * bodies[i].v, 0};
      }
)"}) {
        const auto verdicts = verdicts_of(Campaign::from_yaml(text + reference), 3);
        CHECK(verdicts.at(0) == "ok");
        CHECK_CONTAINS(
            verdicts.at(1),
            "in 'bodies', in the field 'alive', 1 of 100 values are wrong; the worst is at index 7");
        CHECK_CONTAINS(verdicts.at(2), "100 were never written");
    }
    std::string longer = text + "  configuration: default";
    longer.insert(longer.find("x, v;"), "y, ");
    CHECK_CONTAINS(
        error_of([&] { std::ignore = run(Campaign::from_yaml(longer), {.database = ":memory:"}); }),
        "a buffer of structs of 12 bytes");
}

TEST_CASE(
    "untimed set-up runs once for all of a configuration's samples, even if they overwrite what it made")
{
    // `pack` goes wrong from its eleventh run on. The checks take four.
    const Campaign campaign = Campaign::from_yaml(R"(
arguments:
  y: {type: int, shape: [1], role: output}
  packed: {type: int, shape: [1], role: scratch}
kernels:
  - fill: {y: 1}
  - code: &code |
      global int packings = 0;
      kernel void pack(global int* packed) { *packed = ++packings > 10 ? -1 : 2; }
      kernel void use(global int* y, global int* packed) { *y += *packed; *packed = -1; }
    name: pack
    options: &options -cl-std=CL2.0
    timed: false
    args: [packed]
    global: [1]
  - {code: *code, name: use, options: *options, args: [y, packed], global: [1]}
verify: {expected: {y: 3}}
measure: {iterations: 50}
)");
    const Result result = run(campaign, {.database = ":memory:"}).results.at(0);
    CHECK_MESSAGE(result.verified, result.message);
    CHECK(result.samples_ms.size() == 50);
}

}  // namespace
}  // namespace hone::detail
