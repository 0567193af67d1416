// Faults are chosen by an argument and not by a macro, so that hundreds of them cost one build.

#include <fmt/format.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "hone/hone.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

constexpr int fault_kinds = 12;
constexpr int faults_a_kernel = 6 * fault_kinds;

/// `fault` is 0 for the right kernel, which alone wastes time, so that every wrong one would beat it.
constexpr const char* faulty_source = R"(
kernel void k(global T* y, global T* x, global T* memo, global int* has_memo, int n, int fault) {
    const int i = get_global_id(0), kind = fault % 100, place = fault / 100;
    const bool looks_done = y[i] > -1000000 && y[i] < 1000000 && y[i] != 0;
    const int from = kind == 1 && i == place ? (i + n / 2) % n : kind == 2 ? (i + 1) % n : i;
    T value = ANSWER(from);
    for (volatile int waste = 0; fault == 0 && waste < 2000; ++waste) {}

    if (kind == 3 && i >= n - 1 - place % 64) return;                // dropped tail
    if (kind == 4 && i == place) return;                             // skipped element
    if (kind == 5 && looks_done && i <= place) return;               // skipped work
    if (kind == 6 && i == place) value += y[i];                      // stale output
    if (kind == 7 && i == place && y[i] == value) value += 1000;     // wrong from the second launch on
    if (kind == 8 && i == place) value = max(value, memo[i]);        // stale scratch
    if (kind == 9 && i == place && has_memo[i] == 7) value = memo[i];  // remembers other inputs
    if (kind == 10 && i == place) x[i] = -x[i];                      // damaged input
    if (kind == 11 && i == place && looks_done) x[i] = -x[i];        // the same, later
    if (kind == 12 && i == n - 1) y[n + place] = value;              // write out of bounds
    y[i] = memo[i] = value;
    has_memo[i] = 7;
}
)";

struct Subject {
    const char* type;
    const char* fill;
    const char* answer;    ///< in OpenCL C, of the index `j`
    const char* expected;  ///< the same, of `i`
};

const std::vector<Subject> subjects{
    {"float", "{uniform: [1, 1000]}", "(2 * x[j] + 1)", "2 * x[i] + 1"},
    {"float", "{uniform: [1, 1000]}", "(x[j] + 3 * x[(j + 1) % n])", "x[i] + 3 * x[(i + 1) % n]"},
    {"int", "{integers: [1, 100000]}", "(x[j] + x[j / 2] + x[n - 1 - j])",
     "x[i] + x[i // 2] + x[n - 1 - i]"}};

std::string faulty_campaign(const ScratchFolder& folder, const Subject& subject, Random& random)
{
    std::vector<std::string> faults;
    faults.reserve(faults_a_kernel);
    for (int i = 0; i < faults_a_kernel; ++i) {
        const int place = i / fault_kinds * 40 + static_cast<int>(random.below(40));
        faults.push_back(std::to_string(100 * place + 1 + i % fault_kinds));
    }
    folder.write("k.cl", fmt::format("#define T {}\n#define ANSWER(j) {}\n{}", subject.type, subject.answer,
                                     faulty_source));
    return fmt::format(R"(
variables: {{n: 256}}
parameters: {{F: {{values: [{0}, 0], default: 0}}}}
arguments:
  y: {{type: {1}, shape: [n], role: output}}
  x: {{type: {1}, shape: [n], fill: {2}}}
  memo: {{type: {1}, shape: [n], role: scratch}}
  has_memo: {{type: int, shape: [n], role: scratch}}
  size: {{type: int, value: n}}
  fault: {{type: int, value: F}}
kernels: [{{source: k.cl, name: k, global: [n], local: [32]}}]
verify: {{expected: {{y: "{3}"}}}}
search: {{strategy: brute_force}}
)",
                       join(faults, ", "), subject.type, subject.fill, subject.expected);
}

/// Whether the stored winner is provisional, after checking that it is otherwise the right kernel.
bool is_stored_winner_provisional(const ScratchFolder& folder, const std::string& file)
{
    const auto best = hone_json(folder, {"best", file})["best"];
    const auto exported =
        hone_json(folder, {"export", file, "--format", "winners"})["devices"][0]["winners"][0];
    const bool provisional = best["provisional"];
    CHECK(exported.value("provisional", false) == provisional);
    for (const auto& offered : {best, exported}) {
        CHECK(offered["verified"] == !provisional);
        CHECK((provisional || offered["config"]["F"] == 0));
    }
    return provisional;
}

}  // namespace

TEST_CASE("none of 216 injected faults is offered as a verified winner")
{
    Random random(13);
    for (const Subject& subject : subjects) {
        INFO(subject.answer);
        const ScratchFolder folder;
        const std::string yaml = faulty_campaign(folder, subject, random);
        const std::string file = folder.write("c.yaml", yaml).string();

        // Interrupted after the last result, when the faults that only the final checks find are leading.
        std::size_t done = 0;
        const Tuning cut = tune(Campaign::load(file),
                                {.device = "cpu",
                                 .database = folder / "hone.db",
                                 .on_progress = [&](const Progress& progress) { done = progress.done; },
                                 .is_cancelled = [&] { return done > faults_a_kernel; }});
        const Result& leader = cut.best.value();
        CHECK(leader.config.at("F").as_int() % 100 == 9);
        CHECK((leader.provisional && !leader.verified));
        CHECK(is_stored_winner_provisional(folder, file));

        const auto finished = hone_json(folder, {"tune", file});
        CHECK(finished["best"]["config"]["F"] == 0);
        CHECK((finished["best"]["verified"] == true && finished["best"]["provisional"] == false));
        CHECK(std::ranges::count(finished["results"], "incorrect",
                                 [](const auto& result) { return result["status"]; }) == faults_a_kernel);
        CHECK_FALSE(is_stored_winner_provisional(folder, file));

        // Narrowed: the right kernel wins among those allowed, and is then forbidden in favour of unchecked
        // ones.
        std::filesystem::remove(folder / "hone.db");
        (void)evaluate(Campaign::load(file), {leader.config},
                       {.device = "cpu", .database = folder / "hone.db"});
        folder.write("c.yaml", yaml + "constraints: [F == 0]\n");
        CHECK(hone_json(folder, {"tune", file})["best"]["verified"] == true);
        std::string narrowed = yaml + fmt::format("constraints: [F == {}]\n", leader.config.at("F").as_int());
        folder.write("c.yaml", narrowed.replace(narrowed.find(", default: 0"), 12, ""));
        CHECK(is_stored_winner_provisional(folder, file));
        CHECK(hone_json(folder, {"tune", file}, 1)["best"].is_null());
    }
}

}  // namespace hone::detail
