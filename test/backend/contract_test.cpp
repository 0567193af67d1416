// What every back end must do. Each brings the file contract.kernel in its folder here, in its own language.

#include <algorithm>
#include <cmath>

#include "backend/executor.hpp"
#include "base/os/file.hpp"
#include "base/random.hpp"
#include "evaluate/worker/guards.hpp"
#include "plan/verify/poison.hpp"
#include "support/arrays.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

std::unique_ptr<Memory> hold(Backend& backend, const Array& array,
                             std::size_t margin_bytes = Guards::wanted_bytes)
{
    auto memory = backend.allocate({.name = "y", .type = array.type, .shape = array.shape}, margin_bytes);
    memory->write(0, array.bytes);
    backend.finish("writing");
    return memory;
}

std::vector<int> integers_in(const Memory& memory)
{
    std::vector<int> values(element_count(memory.argument().shape));
    memory.read(0, std::as_writable_bytes(std::span(values)));
    return values;
}

/// The kernel `step_once` makes y[i + shift] = FACTOR * y[i] + 1.
Plan steps_of(const Program& program, std::size_t count, int shift = 0, std::uint64_t items = 4)
{
    return {.arguments = {{.name = "y", .type = {Scalar::i32}, .shape = {4}},
                          value_argument("shift", {Scalar::i32}, shift)},
            .programs = {program},
            .launches = std::vector(
                count, Launch{.kernel = "step_once", .arguments = {0, 1}, .global = {items}, .local = {1}})};
}

/// Runs `check` on the first device of each back end that has one here.
void for_each_backend(const std::function<void(Backend&, const Program&)>& check)
{
    int checked = 0;
    for (const auto& [name, kind] : backend_kinds()) {
        INFO(name);
        const std::vector<Device> devices = kind.list_devices();
        if (devices.empty())
            continue;
        Program program{std::make_shared<std::string>(
                            read_file(source_path("test/backend/" + name + "/contract.kernel"))),
                        {{"FACTOR", "3"}}};
        const Plan plan = steps_of(program, 1);
        program.entry_points = {entry_point_of(plan, plan.launches[0])};
        check(*kind.open(devices[0]), program);
        ++checked;
    }
    CHECK(checked > 1);
}

void check_comparer(Backend& backend, DeviceComparer& comparer)
{
    Random random(5);
    for (const auto& [got_type, want_type] :
         {std::pair{Scalar::f32, Scalar::f32}, {Scalar::f32, Scalar::f64}, {Scalar::f16, Scalar::f32}}) {
        std::vector<double> values(10'007);
        std::ranges::generate(values, [&] { return random.normal(); });
        const Array expected = array_with(want_type, values);
        const auto reference = hold(backend, expected, 0);
        const Acceptance acceptance = make_acceptance({.atol = 0.02}, got_type, expected);
        const Bytes poison = poison_scalar(got_type, Poison::high);
        for (double& value : values)
            value += random.uniform(-0.01, 0.01);
        const Array good = array_with(got_type, values);

        const auto found = comparer.pass(*hold(backend, good), *reference, acceptance, poison);
        const Errors errors = compare({got_type, good.bytes}, expected, acceptance).errors;
        REQUIRE(found);
        CHECK(found->absolute == doctest::Approx(errors.absolute).scale(0));
        CHECK(found->relative == doctest::Approx(errors.relative).scale(0));
        CHECK(found->ulp == doctest::Approx(errors.ulp));
        CHECK(found->norm == doctest::Approx(errors.norm).scale(0));
        CHECK_FALSE(comparer.pass(*hold(backend, good), *reference,
                                  make_acceptance({.norm_rtol = errors.norm * 0.99}, got_type, expected),
                                  poison));

        for (const double defect : {0.04, std::nan(""), HUGE_VAL}) {
            for (const std::size_t place : {std::size_t{0}, random.below(values.size()), values.size() - 1}) {
                Array bad = good;
                bad.set(place, bad.get(place) + defect);
                CHECK_FALSE(comparer.pass(*hold(backend, bad), *reference, acceptance, poison));
            }
        }
    }

    Array bytes = Array::zeros({Scalar::u8}, {1003});
    const auto zeros = hold(backend, bytes, 0);
    CHECK(comparer.are_equal(*hold(backend, bytes), *zeros));
    for (const int place : {0, 991, 992, 1002}) {
        bytes.set(place, 1);
        CHECK_FALSE(comparer.are_equal(*hold(backend, bytes), *zeros));
        bytes.set(place, 0);
    }
}

TEST_CASE("a plan's launches run in order and are timed, from source and from a binary")
{
    for_each_backend([](Backend& backend, const Program& program) {
        const auto built = backend.build(program, "", {}).module;
        REQUIRE(built);
        for (const auto& module : {built, backend.build(program, "", built->binary()).module}) {
            REQUIRE(module);
            const auto y = hold(backend, array_with(Scalar::i32, {0, 1, 2, 3}));
            Executor executor(steps_of(program, 3), {module});
            executor.bind_memory(0, y->handle());
            executor.run(backend);
            CHECK(backend.elapsed_ms() > 0);
            CHECK(backend.progress() == Backend::Progress::done);
            CHECK(integers_in(*y) == std::vector{13, 40, 67, 94});

            executor.resize(steps_of(program, 3, 1, 1));
            executor.bind_memory(0, y->handle());
            executor.run(backend);
            executor.bind_value(1, array_with(Scalar::i32, {3}).bytes);
            executor.run(backend);
            CHECK(integers_in(*y) == std::vector{13, 40, 67, 40});
        }
    });
}

TEST_CASE("steps fill, copy, swap and read, and only their timed stretches count")
{
    for_each_backend([](Backend& backend, const Program& program) {
        Plan plan = steps_of(program, 1);
        const std::size_t other =
            plan.add_argument({.name = "z", .type = {Scalar::i32}, .shape = {4}, .role = Role::scratch});
        const std::size_t one = plan.add_argument(value_argument("one", {Scalar::i32}, 1));
        plan.arguments[0].role = Role::output;
        const Deferred until{.text = "y[3] > 100", .buffers = {{"y", {}}}};
        plan.steps = {{step::Fill{other, one}},
                      {step::Swap{0, other}},
                      {step::Loop{"t", {"range(9)"}, until, 1}},
                      {step::Launch{}},
                      {.action = step::Copy{0, other}, .is_timed = false},
                      {step::Launch{}}};
        const auto y = hold(backend, array_with(Scalar::i32, {0, 0, 0, 0})),
                   z = hold(backend, array_with(Scalar::i32, {0, 0, 0, 0}));
        Executor executor(plan, {backend.build(program, "", {}).module});
        executor.bind_memory(0, y->handle());
        executor.bind_memory(other, z->handle());
        executor.run(backend);
        CHECK(backend.stretches_ms().size() == 2);
        CHECK(integers_in(*y) == std::vector(4, 364));
    });
}

TEST_CASE("a bad source is a value, and a plan that does not fit is refused before it runs")
{
    for_each_backend([](Backend& backend, const Program& program) {
        const BuildResult bad = backend.build({program.source, {{"FACTOR", "nonsense"}}}, "", {});
        CHECK_FALSE(bad.module);
        CHECK_CONTAINS(bad.log, "nonsense");

        const Modules modules{backend.build(program, "", {}).module};
        const auto changed = [&](const auto& change) {
            Plan plan = steps_of(program, 1);
            change(plan.launches[0]);
            return Executor(plan, modules);
        };
        CHECK_THROWS_AS(changed([](Launch& launch) { launch.kernel = "other"; }), BadSignature);
        CHECK_THROWS_AS(changed([](Launch& launch) { launch.arguments = {0}; }), BadSignature);
        CHECK_THROWS_AS(changed([](Launch& launch) { launch.global = launch.local = {1 << 24}; }),
                        OverLimits);
        CHECK_THROWS_AS((void)backend.allocate({.shape = {std::uint64_t{1} << 50}}, 0), OverLimits);
    });
}

TEST_CASE("the probe gives its number")
{
    for_each_backend([](Backend& backend, const Program&) {
        const Plan plan{.arguments = {{.type = {Scalar::u64}, .shape = {1}}},
                        .programs = {backend.probe_program(77)},
                        .launches = {{.kernel = "probe", .arguments = {0}, .global = {1}}}};
        Executor executor(plan, {backend.build(plan.programs[0], "", {}).module});
        const auto out = hold(backend, array_with(Scalar::u64, {0}));
        executor.bind_memory(0, out->handle());
        executor.run(backend);
        out->view([](std::span<const std::byte> found) {
            CHECK(std::ranges::equal(found, array_with(Scalar::u64, {77}).bytes));
        });
    });
}

TEST_CASE("a kernel's write on either side of a buffer lands in its guard, and is found with its index")
{
    for_each_backend([](Backend& backend, const Program& program) {
        const Modules modules{backend.build(program, "", {}).module};
        const auto y = hold(backend, array_with(Scalar::i32, {0, 1, 2, 3}));
        const Guards guards(*y);
        for (const auto& [shift, message] : {std::pair{0, "none"},
                                             {-2, "before the start of 'y' at index -2"},
                                             {12, "past the end of 'y' at index 12"}}) {
            guards.restore();
            Executor executor(steps_of(program, 1, shift, 1), modules);
            executor.bind_memory(0, y->handle());
            executor.run(backend);
            CHECK_CONTAINS(guards.find_overrun().value_or("none"), message);
        }
    });
}

TEST_CASE("a copy, and a fill of over a GiB, reach the buffer's end and no further")
{
    for_each_backend([](Backend& backend, const Program&) {
        const auto copy = hold(backend, array_with(Scalar::i32, {0, 0}));
        copy->copy_from(*hold(backend, array_with(Scalar::i32, {5, 6}), 0));
        CHECK(integers_in(*copy) == std::vector{5, 6});

        constexpr std::size_t count = (1 << 28) + 3;
        const auto memory =
            backend.allocate({.name = "y", .type = {Scalar::i32}, .shape = {count}}, Guards::wanted_bytes);
        const Guards guards(*memory);
        guards.restore();
        memory->fill(array_with(Scalar::i32, {0x01020304}).bytes);
        CHECK_FALSE(guards.find_overrun());
        memory->view([&](std::span<const std::byte> found) {
            const auto* values = reinterpret_cast<const int*>(found.data());
            CHECK(std::count(values, values + count, 0x01020304) == count);
        });
    });
}

TEST_CASE("a device's comparison, where there is one, agrees with the host's")
{
    for_each_backend([](Backend& backend, const Program&) {
        if (DeviceComparer* comparer = backend.comparer())
            check_comparer(backend, *comparer);
    });
}

}  // namespace
}  // namespace hone::detail
