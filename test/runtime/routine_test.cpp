#include <latch>
#include <thread>

#include "backend/opencl/devices.hpp"
#include "hone/fft.hpp"
#include "routines/registry.hpp"
#include "runtime/call_cache.hpp"
#include "runtime/stored_winners.hpp"
#include "support/check.hpp"
#include "support/winner_entries.hpp"

namespace hone::detail {
namespace {

/// Learns from sizes under 1000.
class PaperRoutine : public Routine {
public:
    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        return {{"block", {1, 2, 4, 8}}, {"tile", {1, 2, 4}}};
    }
    [[nodiscard]] std::vector<Rule> rules() const override
    {
        return {{"block * tile <= 8", {"block", "tile"}, [](const Configuration& values) {
                     return values.at("block").as_int() * values.at("tile").as_int() <= 8;
                 }}};
    }
    [[nodiscard]] Configuration defaults() const override { return {{"block", 1}, {"tile", 2}}; }
    [[nodiscard]] bool can_learn_from(const Variables& tuned) const override
    {
        return size_variable(tuned, "n") < 1000;
    }
    [[nodiscard]] Plan plan(const Configuration& /*values*/) const override { return {}; }
    [[nodiscard]] std::vector<Configuration> probes() const override { return {}; }
    [[nodiscard]] Named<Array> reference(const Named<Array>& /*inputs*/) const override { return {}; }
    [[nodiscard]] Named<Tolerance> tolerances(const Named<Array>& /*inputs*/) const override { return {}; }
};

Winner paper_winner(const Value& n, int block, int tile, const char* device = "Acme G1")
{
    return {.problem = {.name = "paper",
                        .variables = {{"n", n}},
                        .device = {.name = device},
                        .identity = PaperRoutine{}.identity()},
            .config = {{"block", block}, {"tile", tile}}};
}

std::vector<std::string> paper_choices(const std::vector<Winner>& winners, const Configuration& forced = {})
{
    const RoutineKind kind{.name = "paper", .make = [](const Variables&, const Device&) {
                               return std::make_unique<const PaperRoutine>();
                           }};
    const DispatchRequest request = request_for(kind, {{"n", 100}}, {.name = "Acme G1"}, forced);
    std::vector<std::string> found;
    for (const Choice& choice : Dispatcher(entries_with(winners), &kind).choices(request))
        found.push_back(to_string(choice.config) + " " + std::string(to_string(choice.match)));
    return found;
}

TEST_CASE("a routine tries the winners that suit it, the nearest first, and then its defaults")
{
    CHECK(paper_choices({paper_winner(400, 2, 1), paper_winner(100, 4, 1), paper_winner(200, 4, 1),
                         paper_winner(110, 8, 2), paper_winner(120, 3, 1), paper_winner(2000, 2, 2),
                         paper_winner("wide", 2, 4), paper_winner(100, 1, 1, "Acme G2")}) ==
          std::vector<std::string>{"block=4, tile=1 exact", "block=2, tile=1 nearest_size",
                                   "block=1, tile=2 defaults"});
}

TEST_CASE("forced values replace a routine's choice, or are refused with the reason")
{
    const std::vector winners{paper_winner(100, 4, 1)};
    CHECK(paper_choices(winners, {{"tile", 4}}) == std::vector<std::string>{"block=1, tile=4 defaults"});
    CHECK(paper_choices(winners, {{"block", 8}}) == std::vector<std::string>{"block=8, tile=1 exact"});
    CHECK_CONTAINS(error_of([] { paper_choices({}, {{"block", 8}}); }), "block * tile <= 8");
    CHECK_CONTAINS(error_of([] { paper_choices({}, {{"block", 3}}); }),
                   "3 is not among the values of 'block'");
    CHECK_CONTAINS(error_of([] { paper_choices({}, {{"blok", 2}}); }), "no parameter 'blok'");
}

TEST_CASE("every shipped winner was verified, is not outdated, and is chosen for its own problem")
{
    for (const auto& named : routine_kinds()) {
        const RoutineKind& kind = named.second;
        const std::vector<WinnerEntry> entries = shipped_entries(&kind);
        CHECK(entries.empty() == kind.winners.empty());
        const Dispatcher dispatcher = Dispatcher::open("no such.db", &kind);
        for (const WinnerEntry& entry : entries) {
            const ProblemInfo& info = entry.problem;
            INFO(title_of(info));
            CHECK(entry.winner.value().verified);
            CHECK_MESSAGE(has_current_plan(entry, &kind) == true,
                          "tune it again, with its script in tools/bench");
            const Choice choice = dispatcher.choices(request_for(kind, info.variables, info.device)).at(0);
            CHECK(choice.match == Match::exact);
            CHECK(choice.config == entry.winner->config);
        }
    }
}

TEST_CASE("a value that is being made holds up no other, and one that failed is made again")
{
    OnceMap<int, int> values;
    std::latch started(1), may_finish(1);
    std::thread slow([&] {
        (void)values.get(1, [&] {
            started.count_down();
            may_finish.wait();
            return 10;
        });
    });
    started.wait();
    CHECK(values.get(2, [] { return 20; }) == 20);
    may_finish.count_down();
    CHECK(values.get(1, [] { return 11; }) == 10);
    slow.join();
    CHECK_THROWS_AS((void)values.get(3, []() -> int { throw InputError("damaged"); }), InputError);
    CHECK(values.get(3, [] { return 30; }) == 30);
}

TEST_CASE("an application's buffer must exist, be large enough, be of this context and allow the access")
{
    const DeviceContext device = open_device(0), other = open_device(0);
    const cl::CommandQueue queue(device.context, device.device);
    const cl::Buffer input(device.context, CL_MEM_READ_ONLY, 64),
        output(device.context, CL_MEM_WRITE_ONLY, 64), foreign(other.context, CL_MEM_READ_WRITE, 64);
    const auto error = [&](cl_mem buffer, std::uint64_t bytes, Access access) {
        return error_of([&] { check_buffer(queue(), "x", buffer, bytes, access); });
    };
    CHECK_NOTHROW(check_buffer(queue(), "x", input(), 64, Access::read));
    CHECK_NOTHROW(check_buffer(queue(), "x", output(), 64, Access::write));
    CHECK_NOTHROW(check_buffer(queue(), "x", nullptr, 0, Access::read));
    CHECK_CONTAINS(error(nullptr, 1, Access::read), "x has no buffer");
    CHECK_CONTAINS(error(input(), 65, Access::read), "x needs a buffer of 65 bytes, but has one of 64");
    CHECK_CONTAINS(error(foreign(), 64, Access::read), "another context");
    CHECK_CONTAINS(error(input(), 64, Access::read_write), "CL_MEM_READ_ONLY");
    CHECK_CONTAINS(error(output(), 64, Access::read_write), "CL_MEM_WRITE_ONLY");
}

TEST_CASE("a routine runs on an application's queue: a real slice goes to its spectrum and back")
{
    const DeviceContext device = open_device(0);
    const cl::CommandQueue queue(device.context, device.device);
    std::vector<float> signals{9, 9, 1, 0, 2, 8, 3, 0, 4, 0}, spectrum(6);
    const cl::Buffer x(queue, signals.begin(), signals.end(), false);
    const cl::Buffer y(queue, spectrum.begin(), spectrum.end(), false);
    const Tensor half{y(), {3}};
    fft(queue, {x(), {4}, ElementType::float32, {2}, 2}, half, {.norm = FftNorm::ortho});
    cl::copy(queue, y, spectrum.begin(), spectrum.end());
    CHECK(spectrum == std::vector<float>{5, 0, -1, 1, -1, 0});
    fft(queue, half, {x(), {4}, ElementType::float32, {2}, 3}, {.inverse = true});
    cl::copy(queue, x, signals.begin(), signals.end());
    CHECK(signals == std::vector<float>{9, 9, 1, 0.5, 2, 1, 3, 1.5, 4, 2});
    clear_routine_cache();
}

TEST_CASE("the calls used last are kept, and older ones are built again")
{
    const DeviceContext device = open_device(0);
    const cl::CommandQueue queue(device.context, device.device);
    CallCache cache;
    int builds = 0;
    const auto builds_for = [&](const auto& key) {
        const int before = builds;
        (void)cache.get(queue(), ByteKey(key), [&](LauncherCache& launchers) {
            ++builds;
            return Prepared{.launcher = launchers.make({})};
        });
        return builds - before;
    };
    for (int key = 0; std::cmp_less(key, max_sizes_kept); ++key)
        CHECK(builds_for(key) == 1);
    CHECK(builds_for(0) == 0);
    CHECK(builds_for(0.0) == 1);
    CHECK(builds_for(0) == 0);
    CHECK(builds_for(2) == 0);
    CHECK(builds_for(1) == 1);
}

}  // namespace
}  // namespace hone::detail
