#include "backend/opencl/build.hpp"
#include "campaign/fixture.hpp"
#include "routines/sum/device.hpp"
#include "selftest/cases.hpp"
#include "selftest/report.hpp"
#include "support/fake_tuning.hpp"

namespace hone::detail {
namespace {

TEST_CASE("the device keeps the exact values and the double-word bounds")
{
    const ScratchFolder folder;
    const auto report = json_on_device(folder, {"selftest", "--junit", folder / "report.xml"});
    CHECK(report.at("passed") == true);
    REQUIRE(report.at("groups").size() == 8);
    for (const auto& group : report.at("groups")) {
        CHECK(group.at("status") == "passed");
        for (const auto& each : group.at("cases")) {
            const double worst = each.at("worst_error"), bound = each.at("bound");
            INFO(each.dump());
            CHECK(worst <= bound);
            // Operands that came nowhere near a bound would not test it.
            CHECK(worst >= bound / 20);
        }
    }
    CHECK_CONTAINS(read_file(folder / "report.xml"), R"(tests="66" failures="0" errors="0" skipped="0")");
    CHECK_CONTAINS(read_file(folder / "report.xml"), R"(<testcase classname="routines" name="fft.double"/>)");
}

TEST_CASE("every group fails under fast math, and the report says how")
{
    const ScratchFolder folder;
    const auto report = hone_json(
        folder, {"selftest", "--options", "-cl-fast-relaxed-math", "--junit", folder / "report.xml"}, 1);
    CHECK(report.at("passed") == false);
    for (const auto& group : report.at("groups"))
        CHECK(group.at("status") == "failed");
    CHECK_CONTAINS(read_file(folder / "report.xml"),
                   R"(<failure message="kahan_series(a, b) gave 67108864 + 0)");
}

TEST_CASE("options that the compiler refuses, and a report that cannot be written, are named")
{
    const ScratchFolder folder;
    const CommandResult refused = run_hone(folder, {"selftest", "--options=-cl-no-such-option"});
    CHECK(refused.exit.code == 1);
    CHECK_CONTAINS(refused.out, "compile_error");
    const CommandResult lost = run_hone(folder, {"selftest", "--junit", folder / "missing/report.xml"});
    CHECK(lost.exit.code == 2);
    CHECK_CONTAINS(lost.err, "there is no folder");
}

TEST_CASE("a crash is reported for its group, and the other groups still run")
{
    int jobs = 0;
    FakeEvaluator evaluator([&](int, const Job&) {
        if (++jobs == 2)
            throw MachineError("the device is gone");
        return failure(Status::crashed, "signal 11 <&>");
    });
    const Selftest selftest = run_selftest(evaluator, {.name = "Acme"}, {.build_options = "-w"});
    CHECK(jobs == 4);
    CHECK_FALSE(selftest.has_passed());
    CHECK(selftest.groups.at(1).message == "the device is gone");
    CHECK(selftest.groups.at(7).status == CaseStatus::skipped);
    CHECK_CONTAINS(summarize_selftest(selftest), "exact_values, single: crashed: signal 11");
    const std::string junit = junit_of({&selftest, 1});
    CHECK_CONTAINS(junit, R"(tests="56" failures="0" errors="28" skipped="28")");
    CHECK_CONTAINS(junit, R"(<error message="crashed: signal 11 &#60;&#38;&#62;">)");
}

TEST_CASE("a routine that is wrong fails the selftest, and one that is over a limit is given smaller groups")
{
    Device gpu = tested_device().info;
    gpu.type = "gpu";
    gpu.has_double = false;
    FakeEvaluator evaluator([&](int, const Job& job) {
        const Plan& plan = job.candidates[0].plan;
        if (job.keep_arrays == KeepArrays::always)
            return failure(Status::crashed, "no arithmetic here");
        if (std::ranges::any_of(plan.launches,
                                [](const Launch& launch) { return element_count(launch.local) > 64; }))
            return failure(Status::over_limits, "too many items");
        return plan.launches[0].kernel == "fft_pass" ? failure(Status::incorrect, "off by one") : timed(1);
    });
    Selftest selftest = run_selftest(evaluator, gpu, {});
    selftest.groups.clear();
    REQUIRE(selftest.routines.size() == 10);
    for (const RoutineResult& routine : selftest.routines)
        CHECK(routine.status == (routine.precision == "double" ? CaseStatus::skipped
                                 : routine.name == "fft"       ? CaseStatus::failed
                                                               : CaseStatus::passed));
    CHECK_FALSE(selftest.has_passed());
    CHECK_CONTAINS(summarize_selftest(selftest),
                   "incorrect: off by one\nFAILED: a routine gives wrong answers");
    CHECK_CONTAINS(junit_of({&selftest, 1}),
                   R"(name="fft.single"><failure message="incorrect: off by one">)");
}

TEST_CASE("a kernel that takes its process down is in the report" * doctest::test_suite("long"))
{
    const ScratchFolder folder;
    const auto report = hone_json(folder, {"selftest", "--options=-DX87_VOLATILE=__builtin_trap();"}, 1);
    CHECK(report.at("groups").size() == 8);
    for (const auto& group : report.at("groups"))
        CHECK_CONTAINS(group.at("message").get<std::string>(), "crashed: ");
}

TEST_CASE("the suite measures an error in the last bit of a low word")
{
    const CaseGroup group = case_groups(Scalar::f64).at(2);
    const auto error_in = [&](const char* name, const CaseOperands& operands, const CasePair& got) {
        return std::ranges::find(group.cases, name, &ArithmeticCase::name)->error(operands, got);
    };
    CHECK(error_in("dw_add(pair, pair)", {{1, 0x1p-60}, {1, 0x1p-200}}, {2, 0x1p-60}) == 0x1p-201);
    CHECK(error_in("dw_mul(pair, pair)", {{1, 0x1p-60}, {1, 0x1p-60}}, {1, 0x1p-59}) == 0x1p-120);
    CHECK(error_in("dw_div(pair, pair)", {{1}, {1, 0x1p-60}}, {1, -0x1p-60}) == 0x1p-120);
}

/// 4097 * 4097 - 16785408 is 1 if the product is fused, and 0 if it is rounded first.
double contracted_with(const std::string& preamble)
{
    const auto source = std::make_shared<std::string>(
        preamble + "\nkernel void k(global float* v) { v[0] = v[0] * v[0] - v[1]; }");
    cl::Kernel kernel(build_or_throw(tested_device(), {source}), "k");
    const cl::Buffer values = uploaded(array_with(Scalar::f32, {4097, 16785408}));
    kernel.setArg(0, values);
    trial_queue().enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    return downloaded(values, Scalar::f32).get(0);
}

TEST_CASE("the header leaves the contraction of the user's code as it was")
{
    const std::string header(compensated_source());
    for (const std::string setting : {"", "#pragma OPENCL FP_CONTRACT OFF\n"})
        CHECK(contracted_with(setting + header) == contracted_with(setting));
}

TEST_CASE("two numbers make a pair, in either precision")
{
    const auto source = std::make_shared<std::string>(compensated_source());
    *source += R"(
kernel void k(global float2* v)
{
    const float a = v[0].s0, b = v[0].s1;
    v[0] = dw_add(a, b);
    v[1] = compensated_sum(a, b);
    v[2] = dw_mul(a, b);
    v[3] = dw_div(1, b);
#ifdef cl_khr_fp64
    v[4] = convert_float2(dw_add((double)a, 0x1p-60));
#else
    v[4] = (float2)(a, 0x1p-60f);
#endif
})";
    cl::Kernel kernel(build_or_throw(tested_device(), {source}), "k");
    const cl::Buffer values = uploaded(array_with(Scalar::f32, {0x1p24 + 2, 3, 0, 0, 0, 0, 0, 0, 0, 0}));
    kernel.setArg(0, values);
    trial_queue().enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    const std::vector<double> got = numbers_in(downloaded(values, Scalar::f32));
    CHECK(got[0] + got[1] == 0x1p24 + 5);
    CHECK(got[2] + got[3] == 0x1p24 + 5);
    CHECK(got[4] + got[5] == 3 * (0x1p24 + 2));
    CHECK(std::abs(3 * (got[6] + got[7]) - 1) <= 10 * 0x1p-48);
    CHECK(got[9] == 0x1p-60);
}

TEST_CASE("a campaign finds the header once, whatever its parameters are called, unless it has its own")
{
    const CampaignFolder folder;
    folder.write("k.cl",
                 "#include <hone/compensated.cl>\n#include \"hone/compensated.cl\"\n"
                 "kernel void k(global float* y, global const float* in, int count)\n"
                 "{ *y = dw_div(1, comp_prod(*in, x + a + b + p + q + sum + hi + lo + Real)).s0; }\n");
    std::string parameters;
    for (const std::string name : {"a", "b", "p", "q", "sum", "hi", "lo", "Real"})
        parameters += "  " + name + ": [1]\n";
    const std::string campaign = edited(sample_with("  tile:", parameters + "  tile:"), "    name: k\n",
                                        "    name: k\n    defines: {x: 1}\n    options: -Werror\n");
    const Program program = folder.plan(campaign).programs.at(0);
    CHECK(program.source->find("#define HONE_SUMS") == program.source->rfind("#define HONE_SUMS"));
    const Build build = build_program(tested_device(), program);
    CHECK_MESSAGE(build.is_ok(), build.log);

    folder.write("hone/compensated.cl", "int mine;\n");
    CHECK_CONTAINS(*folder.plan(campaign).programs.at(0).source, "int mine;");
}

}  // namespace
}  // namespace hone::detail
