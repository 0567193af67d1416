#include "backend/executor.hpp"
#include "backend/opencl/build.hpp"
#include "backend/opencl/module.hpp"
#include "backend/opencl/signature.hpp"
#include "support/check.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

TEST_CASE("arguments that do not fit the kernel are explained")
{
    Plan plan{.arguments = {{.name = "y", .shape = {8}},
                            value_argument("n", {Scalar::i32}, 8),
                            value_argument("alpha", {Scalar::f32}, 1.0F),
                            {.name = "ids", .type = {Scalar::i32}, .shape = {8}},
                            value_argument("wide", {Scalar::i64}, std::int64_t{8})},
              .programs = {{std::make_shared<std::string>(
                                "kernel void fill(global float4* out, uint count) { *out = sizeof(TEXT); }"),
                            {{"TEXT", "\"a b\""}}}},
              .launches = {{.kernel = "fill", .global = {8}, .origin = {"a.yaml", 7, 11}}}};
    const Modules modules{module_of(
        tested_device(), build_program(tested_device(), plan.programs[0], signature_option).program)};
    const auto error_with = [&](std::vector<std::size_t> arguments) {
        plan.launches[0].arguments = std::move(arguments);
        return error_of<Error>([&] { return Executor(plan, modules); });
    };
    CHECK(error_with({0, 1}) == "no error");
    CHECK(error_with({0}) ==
          "a.yaml:7:11: 'args' lists 1 arguments, but the kernel 'fill' takes 2; its signature is "
          "fill(global float4* out, uint count)");
    CHECK_CONTAINS(error_with({1, 0}),
                   "'n', is a value of type int, but the kernel takes 'global float4* out'");
    CHECK_CONTAINS(error_with({0, 2}), "'alpha', is a value of type float");
    CHECK_CONTAINS(error_with({0, 4}), "'wide', is a value of type long");
    CHECK_CONTAINS(error_with({3, 1}), "'ids', is a buffer of int");
    plan.launches[0].local = {1 << 20};
    CHECK_CONTAINS(error_with({0, 1}), "passes the device's limit");
    plan.launches[0].kernel = "fil";
    CHECK_CONTAINS(error_with({0, 1}), "no kernel 'fil'; did you mean 'fill'?");
}

TEST_CASE("a parameter may have a name that the driver's own headers use")
{
    const Build build = build_program(
        tested_device(), {std::make_shared<std::string>(
                              "kernel void sum(global int* out) { int sized[x + step == 5 ? 1 : -1]; }"),
                          {{"x", "2"}, {"step", "3"}}});
    CHECK_MESSAGE(build.is_ok(), build.log);
}

TEST_CASE("a log that ignores #line is given the user's files and lines")
{
    const char* source = "#line 1 \"a.cl\"\none\n#line 7 \"b.h\"\nseven\neight\n#line 3 \"a.cl\"\nthree\n";
    CHECK(apply_line_directives("<kernel>:5:2: error\n<kernel>:7:1: note <kernel>:99", "<kernel>:", source) ==
          "b.h:8:2: error\na.cl:3:1: note <kernel>:99");
}

}  // namespace
}  // namespace hone::detail
