#include <set>

#include "plan/verify/compare.hpp"
#include "routines/gemm/routine.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

std::set<std::string> program_keys(const Plan& plan)
{
    std::set<std::string> keys;
    for (const Program& program : plan.programs)
        keys.insert(program.key());
    return keys;
}

/// That the host must make or compare.
std::uint64_t host_elements(const KnownAnswer& known)
{
    std::uint64_t count = 0;
    for (const ElementRange& range : known.excerpt)
        count += range.count;
    for (const Argument& argument : known.plan.arguments)
        if (known.excerpt.empty() && argument.has_memory() && argument.role != Role::scratch)
            count += element_count(argument.shape);
    return count;
}

void check_answers(const Dispatchable& kernel, const Configuration& values, bool shares_programs = true)
{
    const std::vector<KnownAnswer> answers = kernel.known_answers(values);
    REQUIRE_FALSE(answers.empty());
    for (const KnownAnswer& known : answers) {
        CHECK(host_elements(known) < 4 << 20);
        if (shares_programs)
            CHECK(program_keys(known.plan) == program_keys(kernel.plan(values)));
    }
}

TEST_CASE("a shipped winner's known answers are small, and run its own programs unless it is a large FFT")
{
    for (const auto& [name, kind] : routine_kinds()) {
        for (const WinnerEntry& entry : shipped_entries(&kind)) {
            INFO(title_of(entry.problem));
            const auto routine = kind.make(entry.problem.variables, entry.problem.device);
            const Configuration& values = entry.winner.value().config;
            check_answers(*routine, values,
                          name != "fft" ||
                              element_count(routine->plan(values).arguments[0].shape) <= 1 << 20);
        }
    }
}

TEST_CASE("a product of any size and layout is checked with its own program")
{
    const RoutineKind& kind = routine_kinds().at("gemm");
    const std::vector<WinnerEntry> shipped = shipped_entries(&kind);
    Random random(1);
    const auto side = [&] { return (1 + random.below(300)) << random.below(8); };
    for (int i = 0; i < 400; ++i) {
        GemmProblem problem{.precision = static_cast<GemmPrecision>(random.below(6)),
                            .m = side(),
                            .n = side(),
                            .k = side(),
                            .batch = 1 + random.below(3),
                            .a = {.is_transposed = random.chance(0.5)},
                            .b = {.is_transposed = random.chance(0.5)}};
        problem.make_dense();
        for (GemmOperand* operand : {&problem.a, &problem.b, &problem.d})
            operand->offset = random.chance(0.2) ? 1 : 0;
        Device device = (i % 2 == 0 ? shipped.front() : shipped.back()).problem.device;
        if (i % 4 == 0)
            device.compute_capability = 0;
        const DispatchRequest request = gemm_request(problem, device);
        INFO(to_string(request.variables), ": ", to_string(request.kernel->defaults()));
        check_answers(*request.kernel, request.kernel->defaults());
    }
}

TEST_CASE(
    "a large FFT's known answer is an excerpt of the whole transform, along any axes and in either direction")
{
    const RoutineKind& kind = routine_kinds().at("fft");
    for (const bool is_inverse : {false, true}) {
        const auto routine = kind.make({{"shape", Value::List{37, 30, 40}},
                                        {"axes", is_inverse ? Value("all") : Value(Value::List{0, 2})},
                                        {"inverse", is_inverse},
                                        {"precision", "double"}},
                                       shipped_entries(&kind).front().problem.device);
        const KnownAnswer known = routine->known_answers(routine->defaults()).at(0);
        const Workload workload = known.workload();
        std::vector<std::uint64_t> scalars;
        for (const auto& [first, count] : known.excerpt)
            for (std::uint64_t i = 0; i < 2 * count; ++i)
                scalars.push_back(2 * first + i);
        REQUIRE(scalars.size() == 1024);
        Array x = Array::zeros({Scalar::f64, 2}, {37, 30, 40}), got = Array::zeros({Scalar::f64, 2}, {512});
        for (std::size_t i = 0; i < scalars.size(); ++i)
            x.set(scalars[i], workload.inputs.at("x").get(i));
        const Array y = routine->reference({{"x", x}}).at("y");
        for (std::size_t i = 0; i < scalars.size(); ++i)
            got.set(i, y.get(scalars[i]));
        const Array& expected = workload.expected.at("y");
        CHECK(compare({Scalar::f64, got.bytes}, expected,
                      make_acceptance({.norm_rtol = 1e-14}, Scalar::f64, expected))
                  .mismatch == "");
    }
}

TEST_CASE("rusticl gets a sum that assigns no struct to an array's element, and keeps its stored results")
{
    const RoutineKind& kind = routine_kinds().at("sum");
    const ProblemInfo tuned = shipped_entries(&kind).front().problem;
    Device device = tuned.device;
    device.platform = "rusticl";
    const auto routine = kind.make(tuned.variables, device);
    const std::string source = *routine->plan(routine->defaults()).programs.at(0).source;
    CHECK_CONTAINS(source,
                   "SET_PAIRS(terms[i], terms_of(load_whole(x + at), IS_DOT ? load_whole(y + at) : 1));");
    CHECK(source.find("terms[i] = ", source.find("#define SET_PAIRS")) == std::string::npos);
    for (const auto& [part, digest] : routine->identity())
        CHECK(digest == tuned.identity.at(part));
}

}  // namespace
}  // namespace hone::detail
