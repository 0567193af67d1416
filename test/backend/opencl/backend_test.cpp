#include <algorithm>
#include <cmath>

#include "backend/opencl/build.hpp"
#include "backend/opencl/comparer.hpp"
#include "backend/opencl/devices.hpp"
#include "backend/opencl/executable.hpp"
#include "backend/opencl/signature.hpp"
#include "base/random.hpp"
#include "plan/verify/poison.hpp"
#include "support/arrays.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

struct OnDevice {
    DeviceContext device = open_device(0);
    cl::CommandQueue queue{device.context, device.device};

    [[nodiscard]] ArgumentMemory hold(const Array& array) const
    {
        ArgumentMemory memory(device, queue, {.name = "y", .type = array.type, .shape = array.shape}, true);
        memory.restore_guards();
        memory.write(array.bytes);
        queue.finish();
        return memory;
    }

    [[nodiscard]] cl::Buffer upload(const Array& array) const
    {
        return {device.context, CL_MEM_COPY_HOST_PTR, array.bytes.size(),
                const_cast<std::byte*>(array.bytes.data())};
    }
};

TEST_CASE_FIXTURE(OnDevice, "the device's comparison agrees with the host's")
{
    DeviceComparer comparer(device, queue);
    Random random(5);
    for (const auto& [got_type, want_type] :
         {std::pair{Scalar::f32, Scalar::f32}, {Scalar::f32, Scalar::f64}, {Scalar::f16, Scalar::f32}}) {
        std::vector<double> values(10'007);
        std::ranges::generate(values, [&] { return random.normal(); });
        const Array expected = array_with(want_type, values);
        const cl::Buffer reference = upload(expected);
        const Acceptance acceptance = make_acceptance({.atol = 0.02}, got_type, expected);
        const Bytes poison = poison_scalar(got_type, Poison::high);
        for (double& value : values)
            value += random.uniform(-0.01, 0.01);
        const Array good = array_with(got_type, values);

        const auto found = comparer.pass(hold(good), reference, want_type, acceptance, poison);
        const Errors errors = compare({got_type, good.bytes}, expected, acceptance).errors;
        REQUIRE(found);
        CHECK(found->absolute == doctest::Approx(errors.absolute).scale(0));
        CHECK(found->relative == doctest::Approx(errors.relative).scale(0));
        CHECK(found->ulp == doctest::Approx(errors.ulp));
        CHECK(found->norm == doctest::Approx(errors.norm).scale(0));
        CHECK_FALSE(comparer.pass(hold(good), reference, want_type,
                                  make_acceptance({.norm_rtol = errors.norm * 0.99}, got_type, expected),
                                  poison));

        for (const double defect : {0.04, std::nan(""), HUGE_VAL}) {
            for (const std::size_t place : {std::size_t{0}, random.below(values.size()), values.size() - 1}) {
                Array bad = good;
                bad.set(place, bad.get(place) + defect);
                CHECK_FALSE(comparer.pass(hold(bad), reference, want_type, acceptance, poison));
            }
        }
    }

    Array bytes = Array::zeros({Scalar::u8}, {1003});
    const cl::Buffer zeros = upload(bytes);
    CHECK(comparer.are_equal(hold(bytes), zeros));
    for (const int place : {0, 991, 992, 1002}) {
        bytes.set(place, 1);
        CHECK_FALSE(comparer.are_equal(hold(bytes), zeros));
        bytes.set(place, 0);
    }
}

TEST_CASE_FIXTURE(OnDevice, "a write on either side of a buffer is found, with its index")
{
    ArgumentMemory memory = hold(Array::zeros({Scalar::f32}, {10}));
    CHECK_FALSE(memory.find_overrun());
    for (const auto& [index, message] :
         {std::pair{-2, "before the start of 'y' at index -2"}, {12, "past the end of 'y' at index 12"}}) {
        queue.enqueueFillBuffer(memory.whole(), 0.0F, memory.offset() + 4L * index, 4);
        CHECK_CONTAINS(memory.find_overrun().value_or(""), message);
        memory.restore_guards();
    }
    queue.finish();
}

TEST_CASE_FIXTURE(OnDevice, "a fill of over a GiB reaches its end, and no further")
{
    constexpr std::size_t count = (1 << 28) + 3;
    ArgumentMemory memory(device, queue, {.name = "y", .type = {Scalar::i32}, .shape = {count}}, true);
    memory.restore_guards();
    memory.fill(array_with(Scalar::i32, {0x01020304}).bytes);
    CHECK_FALSE(memory.find_overrun());
    const auto* values = static_cast<const int*>(
        queue.enqueueMapBuffer(memory.whole(), CL_TRUE, CL_MAP_READ, memory.offset(), 4 * count));
    CHECK(std::count(values, values + count, 0x01020304) == count);
    queue.enqueueUnmapMemObject(memory.whole(), const_cast<int*>(values));
    queue.finish();
}

TEST_CASE_FIXTURE(OnDevice, "arguments that do not fit the kernel are explained")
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
    const std::array programs{build_program(device, plan.programs[0], signature_option).program};
    const auto error_with = [&](std::vector<std::size_t> arguments) {
        plan.launches[0].arguments = std::move(arguments);
        return error_of<Error>([&] { return Executable(device, plan, programs); });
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

TEST_CASE_FIXTURE(OnDevice, "a parameter may have a name that the driver's own headers use")
{
    const Build build =
        build_program(device, {std::make_shared<std::string>(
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
