#include "evaluate/worker/messages.hpp"

#include <cmath>
#include <thread>

#include "base/stopwatch.hpp"
#include "evaluate/worker/observer.hpp"
#include "support/arrays.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

Plan sample_plan()
{
    return {.arguments = {{.name = "y", .type = {Scalar::f16, 4}, .shape = {3, 5}, .role = Role::inout},
                          value_argument("n", {Scalar::i32}, 9)},
            .programs = {{std::make_shared<std::string>("source"), {{"A", "1"}}, "-w"}},
            .launches = {{.kernel = "k",
                          .arguments = {1, 0},
                          .global = {8, 2},
                          .local = {4, 1},
                          .origin = {"a.yaml", 3}}}};
}

std::vector<Bytes> sample_messages()
{
    const auto workload = std::make_shared<Workload>(
        Workload{4, {{"x", array_with(Scalar::f32, {1, 2})}}, {}, sample_plan(), {{"y", {.atol = 0.5}}}});
    return {encode(request::Load{1, sample_plan(), {{Bytes(5), "log"}}}),
            encode(request::SetUp{workload, {.iterations = 3, .observers = {"energy"}}}),
            encode(request::Time{2, {.time_to_beat_ms = 1.5}, 2}),
            encode(Reply{.outcome = {.status = Status::incorrect,
                                     .message = "m",
                                     .samples_ms = {1, 2},
                                     .observed = {{"e", 1}}},
                         .devices = {{.name = "gpu"}},
                         .outputs = {{"y", array_with(Scalar::i16, {3})}}})};
}

TEST_CASE("a plan arrives as it was sent")
{
    const auto load = std::get<request::Load>(decode_request(sample_messages()[0]));
    CHECK(load.slot == 1);
    CHECK(load.programs.at(0).log == "log");
    CHECK(load.plan.arguments.at(0).size_bytes() == 120);
    CHECK(load.plan.arguments.at(0).role == Role::inout);
    CHECK(load.plan.programs.at(0).key() == sample_plan().programs[0].key());
    CHECK(load.plan.launches.at(0).local == Shape{4, 1});
    CHECK(load.plan.launches.at(0).origin.line == 3);
}

TEST_CASE("a message cut at any byte is refused")
{
    const auto messages = sample_messages();
    for (const Bytes& message : messages) {
        std::size_t refused = 0;
        for (std::size_t size = 0; size < message.size(); ++size) {
            const auto part = std::span(message).first(size);
            const auto decode = [&] {
                &message == &messages.back() ? (void)decode_reply(part) : (void)decode_request(part);
            };
            refused += error_of<Error>(decode) != "no error" ? 1 : 0;
        }
        CHECK(refused == message.size());
    }
}

TEST_CASE("a garbled message is refused, or read as exactly what it says")
{
    Random random(11);
    const auto messages = sample_messages();
    int refused = 0, misread = 0;
    constexpr int trials = 20'000;
    for (int trial = 0; trial < trials; ++trial) {
        const std::size_t which = random.below(messages.size());
        Bytes message = messages[which];
        for (std::uint64_t edits = 1 + random.below(3); edits > 0; --edits)
            message[random.below(message.size())] = static_cast<std::byte>(random.next());
        try {
            const Bytes again = which + 1 == messages.size() ? encode(decode_reply(message))
                                                             : encode(decode_request(message));
            misread += again != message ? 1 : 0;
        } catch (const Error&) {
            ++refused;
        }
    }
    CHECK(misread == 0);
    CHECK(refused > trials / 4);
    CHECK(refused < trials);
}

TEST_CASE("registers and spills come from the right kernel's part of the log")
{
    const char* log =
        "ptxas info : Compiling entry function 'first' for 'sm_90'\n"
        "  8 bytes stack frame, 12 bytes spill stores, 16 bytes spill loads\nptxas info : Used 255 "
        "registers\n"
        "ptxas info : Compiling entry function 'first_too' for 'sm_90'\n"
        "  0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\nptxas info : Used 32 registers\n";
    CHECK(resources_in_log(log, "first") == Metrics{{"registers", 255}, {"spill_bytes", 12}});
    CHECK(resources_in_log(log, "first_too") == Metrics{{"registers", 32}, {"spill_bytes", 0}});
    CHECK(resources_in_log("", "first").empty());
}

TEST_CASE("power comes from a counter that moves in steps, and energy is shared among the runs")
{
    const Stopwatch clock;
    const auto counter_at_200_watts = [&] { return std::optional(std::floor(clock.elapsed_ms() / 20) * 4); };
    int runs = 0;
    const auto burst = [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        runs += 10;
        return 10;
    };
    const Metrics values = measure_energy(counter_at_200_watts, burst, 500);
    CHECK(values.at("power_w") == doctest::Approx(200).epsilon(0.1));
    CHECK(values.at("energy_j") == doctest::Approx(0.2 * clock.elapsed_ms() / runs).scale(0).epsilon(0.2));
    CHECK(measure_energy([] { return std::nullopt; }, burst, 500).empty());
}

}  // namespace
}  // namespace hone::detail
