#include <algorithm>

#include "base/npy.hpp"
#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "plan/verify/compare.hpp"
#include "routines/gemm/defaults.hpp"
#include "routines/gemm/gemm_trial.hpp"
#include "routines/gemm/made_up_device.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/gemm/reference.hpp"
#include "routines/gemm/routine.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"
#include "support/hone_cli.hpp"
#include "support/winner_entries.hpp"

namespace hone::detail {
namespace {

Array array_of(DataType type, Shape shape, const std::vector<double>& values)
{
    Array array = Array::zeros(type, std::move(shape));
    for (std::size_t i = 0; i < values.size(); ++i)
        array.set(i, values[i]);
    return array;
}

std::shared_ptr<const Problem> bind_gemm(const std::string& text,
                                         const Device& device = made_up_device("gpu", 0))
{
    const auto file =
        CampaignFile::parse("routine: gemm\n" + text, "mine.yaml", {.routines = routine_kinds()});
    return file.bind(file.combinations()[0], device, 1);
}

TEST_CASE("the reference keeps what double precision would lose")
{
    GemmProblem problem{.precision = GemmPrecision::f64, .k = 3};
    problem.make_dense();
    const Array a = array_of({Scalar::f64}, {3}, {1 + 0x1p-40, 0x1p-90, -1});
    const Array b = array_of({Scalar::f64}, {3}, {1 - 0x1p-40, 1, 1});
    CHECK(gemm_reference(problem, {a, b, b}).get(0) == 0x1p-90 - 0x1p-80);
}

TEST_CASE("the reference multiplies complex and transposed operands")
{
    GemmProblem problem{GemmPrecision::complex64, 2, 1, 2, 1, {.is_transposed = true}, {}, {}, {}, {0, 1}, 2};
    problem.make_dense();
    const DataType type{Scalar::f32, 2};
    // A = ((1 + 2i, 3), (i, -1)), B = (2 - i, 1 + i), so A B = (7 + 6i, i).
    const Array d =
        gemm_reference(problem, {array_of(type, {4}, {1, 2, 0, 1, 3, 0, -1, 0}),
                                 array_of(type, {2}, {2, -1, 1, 1}), array_of(type, {2}, {1, 0, 0, 1})});
    CHECK(d.bytes == array_of({Scalar::f64, 2}, {2}, {-4, 7, -1, 2}).bytes);
}

TEST_CASE("the tolerance catches inputs rounded to ten bits, and is zero where sums are exact")
{
    const auto problem = bind_gemm("variables: {m: 16, n: 16, k: 4096}");
    const Workload workload = problem->workload(1);
    const GemmProblem sizes = gemm_problem_of(problem->info().variables);
    const Array &b = workload.inputs.at("b"), &c = workload.inputs.at("c"),
                &expected = workload.expected.at("d");
    const Array rough =
        gemm_reference(sizes, {workload.inputs.at("a").converted(Scalar::f16), b, c}).converted(Scalar::f32);
    const Acceptance acceptance = make_acceptance(workload.tolerances.at("d"), Scalar::f32, expected);
    CHECK(compare({Scalar::f32, rough.bytes}, expected, acceptance).mismatch != "");

    const Array coarse = array_of({Scalar::f32}, {2}, {0.25, -4});
    CHECK(gemm_tolerance(sizes, {coarse, coarse, c}).atol == 0.0);
    CHECK(gemm_tolerance(sizes, {coarse, b, c}).atol > 0.0);
}

TEST_CASE("the tolerance allows for products that underflow")
{
    GemmProblem problem{.k = 64};
    problem.make_dense();
    const Array tiny = array_of({Scalar::f32}, {64}, std::vector(64, 2.5e-23));
    float sum = 0;
    for (std::size_t i = 0; i < 64; ++i)
        sum += static_cast<float>(tiny.get(i)) * static_cast<float>(tiny.get(i));
    const Array expected = gemm_reference(problem, {tiny, tiny, tiny});
    const Acceptance acceptance =
        make_acceptance(gemm_tolerance(problem, {tiny, tiny, tiny}), Scalar::f32, expected);
    const auto mismatch = [&](double got) {
        return compare({Scalar::f32, array_of({Scalar::f32}, {1}, {got}).bytes}, expected, acceptance)
            .mismatch;
    };
    CHECK(mismatch(sum) == "");
    CHECK(mismatch(1e-30) != "");
}

TEST_CASE("the default configuration is in the space on every kind of device")
{
    for (const Device& device : {made_up_device("cpu", 0), made_up_device("gpu", 0, 64),
                                 made_up_device("gpu", 86), made_up_device("gpu", 90)}) {
        for (const GemmTypes& types : gemm_types()) {
            for (const std::string sizes : {"m: 2048, n: 2048", "m: 8, n: 8, k: 9000, transpose_a: true"}) {
                const auto problem =
                    bind_gemm("variables: {precision: " + types.name + ", " + sizes + "}", device);
                const GemmConfig tuning =
                    default_gemm_config(gemm_problem_of(problem->info().variables), device);
                CHECK(to_string(problem->space().values(problem->default_config())) ==
                      to_string(tuning.values()));
            }
        }
    }
}

TEST_CASE("a campaign narrows a routine's space, which leaves its identity alone")
{
    const auto whole = bind_gemm(""),
               part = bind_gemm(
                   "parameters: {tile_m: [32, 64], tile_n: [32, 64]}\nconstraints: [tile_m < tile_n]");
    Random random(1);
    for (int i = 0; i < 20; ++i) {
        const Configuration values = part->space().values(part->space().sample(random));
        CHECK((values.at("tile_m") == 32 && values.at("tile_n") == 64));
    }
    CHECK(part->info().identity == whole->info().identity);
    for (const char* change : {"k: 1000", "alpha: 2", "transpose_b: true", "precision: double"})
        CHECK(bind_gemm(std::string("variables: {") + change + "}")->info().identity !=
              whole->info().identity);
}

TEST_CASE("a routine's campaign has its name, or is told that the library will not find its winners")
{
    CHECK(bind_gemm("")->info().name == "gemm");
    CHECK(bind_gemm("")->notices().empty());
    CHECK_CONTAINS(bind_gemm("name: mine")->notices().at(0), "gemm will not use these results");
}

TEST_CASE("mistakes in a routine's campaign are named")
{
    const std::vector<std::pair<std::string, std::string>> cases{
        {"variables: {precision: singel}", "did you mean 'single'"},
        {"variables: {m: 0}", "'m' must be a whole number from 1 up"},
        {"variables: {k: 1.5}", "'k' must be a whole number"},
        {"variables: {transpose_a: 2}", "true or false"},
        {"variables: {transposea: true}", "did you mean 'transpose_a'"},
        {"variables: {precision: int8, alpha: 0.5}", "32-bit integer"},
        {"variables: {m: 2**20, k: 2**20}", "the device holds at most 1"},
        {"parameters: {block: [1]}", "no parameter 'block'"},
        {"parameters: {tile_m: [48]}", "48 is not among the values of 'tile_m'"},
        {"kernels: []", "has no 'kernels'"}};
    for (const auto& entry : cases)
        CHECK_CONTAINS(error_of([&] { bind_gemm(entry.first); }), entry.second);
    CHECK_CONTAINS(
        error_of([] { (void)CampaignFile::parse("routine: gem", "x.yaml", {.routines = routine_kinds()}); }),
        "x.yaml:1:10");
}

std::vector<Choice> gemm_choices(const GemmProblem& problem, const Device& device,
                                 const std::vector<Winner>& winners)
{
    return Dispatcher(entries_with(winners), &routine_kinds().at("gemm"))
        .choices(gemm_request(problem, device));
}

TEST_CASE("a stored winner serves its own type on its own kind of device, unless it would leave that idle")
{
    const Device device = made_up_device("gpu", 0);
    const auto stored = bind_gemm("variables: {m: 4096, n: 4096}");
    const std::vector<Winner> winners{
        {stored->info(), GemmConfig{GemmMethod::tiled, 256, 128, 16, 8, 8, 4}.values()}};
    const auto match_of = [&](const std::string& variables, const Device& where) {
        return gemm_choices(gemm_problem_of(bind_gemm("variables: " + variables)->info().variables), where,
                            winners)[0]
            .match;
    };
    CHECK(match_of("{m: 4096, n: 4096}", device) == Match::exact);
    CHECK(match_of("{m: 3000, n: 5000, transpose_a: true}", device) == Match::nearest_size);
    CHECK(match_of("{m: 256, n: 256}", device) == Match::defaults);
    CHECK(match_of("{m: 4096, n: 4096, precision: half}", device) == Match::defaults);
    Device other = device;
    other.name = "Other";
    CHECK(match_of("{m: 4096, n: 4096}", other) == Match::defaults);
}

TEST_CASE("on a CPU, a GPU's kernel that won a tiny product serves no large one")
{
    Device device = made_up_device("cpu", 0);
    device.compute_units = 2;
    const auto stored = bind_gemm("variables: {m: 4, n: 8, k: 3}", device);
    for (const GemmConfig& config :
         {GemmConfig{GemmMethod::direct, 4, 8, 4, 8, 64}, square_gemm_config(16)}) {
        const auto choice_for = [&](std::uint64_t side) {
            GemmProblem problem{.m = side, .n = side, .k = side};
            problem.make_dense();
            return gemm_choices(problem, device, {{stored->info(), config.values()}})[0];
        };
        CHECK(choice_for(6).match == Match::nearest_size);
        CHECK(choice_for(512).config.at("method") == Value("vector"));
    }
}

TEST_CASE("floats go to the double-precision tensor cores only on chips where those are fast")
{
    Device device = made_up_device("gpu", 90);
    device.name = "NVIDIA H200";
    const auto stored = bind_gemm("variables: {m: 4096, n: 4096}", device);
    const GemmProblem problem = gemm_problem_of(stored->info().variables);
    const std::vector<Winner> winners{{stored->info(), default_gemm_config(problem, device).values()}};
    for (const std::string name : {"H100 PCIe", "H200", "GH200 480GB", "H20", "H800"}) {
        device.name = "NVIDIA " + name;
        std::vector<Choice> choices = gemm_choices(problem, device, winners);
        CHECK(choices.back().config == square_gemm_config(16).values());
        choices.pop_back();
        const bool is_slow = name == "H20" || name == "H800";
        CHECK(choices.size() == (is_slow ? 1 : 2));
        for (const Choice& choice : choices)
            CHECK(choice.config.at("method").to_string() == (is_slow ? "tiled" : "mma"));
    }
    CHECK(default_gemm_config(problem, device, {GemmMethod::mma}).uses_tensor_cores());
}

TEST_CASE("a complex winner on tensor cores serves a chip of another size, and no thin product")
{
    Device device = made_up_device("gpu", 90);
    const auto stored = bind_gemm("variables: {m: 2048, n: 2048, precision: complex128}", device);
    const std::vector<Winner> winners{{stored->info(), GemmConfig{GemmMethod::mma, 64, 64, 32, 32}.values()}};
    const auto choice_for = [&](std::uint64_t m, std::uint64_t n, std::uint64_t batch = 1) {
        GemmProblem problem{GemmPrecision::complex128, m, n, 1024, batch};
        problem.make_dense();
        return gemm_choices(problem, device, winners)[0];
    };
    CHECK(choice_for(448, 448).match == Match::nearest_size);
    CHECK(choice_for(40, 16384).config.at("method") == Value("tiled"));
    CHECK(choice_for(64, 2, 10000).config.at("method") == Value("direct"));
    device.compute_units = 80;
    CHECK(choice_for(2048, 2048).match == Match::similar_device);
}

/// GEMM as it would be after a line was added to the file of one method.
class EditedGemm : public Routine {
public:
    EditedGemm(const Variables& variables, const Device& device, std::string method)
        : gemm_(routine_kinds().at("gemm").make(variables, device)), method_(std::move(method))
    {
    }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        Plan plan = gemm_->plan(values);
        if (values.at("method").as_text() == method_)
            plan.programs[0].source =
                std::make_shared<const std::string>(*plan.programs[0].source + "// edited\n");
        return plan;
    }
    [[nodiscard]] std::vector<Parameter> parameters() const override { return gemm_->parameters(); }
    [[nodiscard]] std::vector<Rule> rules() const override { return gemm_->rules(); }
    [[nodiscard]] Configuration defaults() const override { return gemm_->defaults(); }
    [[nodiscard]] std::vector<Configuration> probes() const override { return gemm_->probes(); }
    [[nodiscard]] Named<Array> reference(const Named<Array>& /*inputs*/) const override { return {}; }
    [[nodiscard]] Named<Tolerance> tolerances(const Named<Array>& /*inputs*/) const override { return {}; }

private:
    std::unique_ptr<const Routine> gemm_;
    std::string method_;
};

RoutineKind edited_gemm(const std::string& method)
{
    RoutineKind kind = routine_kinds().at("gemm");
    kind.make = [method](const Variables& variables, const Device& device) {
        return std::make_unique<const EditedGemm>(variables, device, method);
    };
    return kind;
}

TEST_CASE("an edit to one method's source outdates the winners of that method alone")
{
    for (const std::string method : {"tiled", "mma"}) {
        const RoutineKind kind = edited_gemm(method);
        for (WinnerEntry entry : shipped_entries(&kind)) {
            INFO(title_of(entry.problem));
            const DispatchRequest request = request_for(kind, entry.problem.variables, entry.problem.device);
            const auto match = [&] { return Dispatcher({entry}, &kind).choices(request).at(0).match; };
            CHECK(match() ==
                  (entry.winner->config.at("method").as_text() == method ? Match::outdated : Match::exact));

            // Without its digest nothing shows that it is current, so it gets none.
            entry.winner->plan_digest.clear();
            CHECK(match() == Match::outdated);
            record_plan(entry, &kind);
            CHECK(entry.winner->plan_digest.empty());
        }
    }
}

TEST_CASE("hone run takes a winner whose own plan is unchanged, and no other")
{
    const ScratchFolder folder;
    const auto problem = bind_gemm("variables: {m: 512}");
    const GemmConfig config{GemmMethod::tiled, 64, 64, 4, 4, 16, 4};
    WinnerEntry entry = entries_with({{problem->info(), config.values()}})[0];
    record_plan(entry, &routine_kinds().at("gemm"));
    entry.problem.identity.set("source", "before the edit");
    const auto is_taken = [&](const RoutineKind& kind) {
        std::vector<std::string> notices;
        const auto found =
            measured_winner(*problem, folder.write("winners.json", format_winners({entry})), &kind, notices);
        return found && problem->space().values(*found) == config.values();
    };
    CHECK(is_taken(edited_gemm("mma")));
    CHECK_FALSE(is_taken(edited_gemm("tiled")));
    entry.winner->plan_digest.clear();
    CHECK_FALSE(is_taken(edited_gemm("mma")));
}

TEST_CASE("hone tunes the campaign, and gemm then takes the winner")
{
    const ScratchFolder folder;
    const std::string campaign = folder.write(
        "gemm.yaml", read_file(source_path("configs/gemm.yaml")) +
                         "parameters: {method: [tiled], tile_m: [16], part_m: [4], part_n: [4]}\n");
    Command command = hone_command(
        folder, {"tune", campaign, "--set", "m=4", "--set", "n=6", "--set", "k=5", "--max-evals", "1"});
    command.environment.set("HONE_DEVICE", std::to_string(tested_device().info.index));
    const CommandResult tuned = run_command(command, 300);
    REQUIRE_MESSAGE(tuned.exit.is_success(), tuned.err);

    Random random(1);
    const TrialMatrix a({nullptr, 4, 5}, 0, random), b({nullptr, 5, 6}, 0, random),
        d({nullptr, 4, 6}, 0, random);
    const cl::CommandQueue queue(tested_device().context, tested_device().device);
    const Choice choice = prepare_gemm(queue, a.view, b.view, d.view, {.database = folder / "hone.db"});
    CHECK(choice.match == Match::exact);
    CHECK(prepare_gemm(queue, a.view, b.view, d.view, {.config = choice.config}).match == Match::forced);
    CHECK_CONTAINS(tuned.out, "Best: " + to_string(choice.config));

    const WinnerEntry exported = parse_winners(run_hone(folder, {"export"}).out, "exported").at(0);
    CHECK(has_current_plan(exported, &routine_kinds().at("gemm")) == true);
}

TEST_CASE("hone run multiplies the user's arrays")
{
    const ScratchFolder folder;
    const auto file = [&](const std::string& name, const Shape& shape, const std::vector<double>& values) {
        return name + "=" +
               folder.write(name + ".npy", format_npy(array_of({Scalar::f64}, shape, values))).string();
    };
    std::vector<std::string> arguments{"run",      source_path("configs/gemm.yaml"),
                                       "--set",    "m=2",
                                       "--set",    "n=1",
                                       "--set",    "k=3",
                                       "--set",    "beta=10",
                                       "--output", "d=" + (folder / "d.npy").string(),
                                       "--input",  file("b", {3, 1}, {1, 0, -2}),
                                       "--input",  file("c", {2, 1}, {1, 2}),
                                       "--input",  file("a", {2, 3}, {1, 2, 3, 4, 5, 6})};
    const CommandResult result = run_hone(folder, arguments);
    REQUIRE_MESSAGE(result.exit.is_success(), result.err);
    CHECK(parse_npy(read_file(folder / "d.npy")).bytes == array_of({Scalar::f32}, {2, 1}, {5, 12}).bytes);
    CHECK_FALSE(contains(result.err, "given"));

    arguments.back() = file("a", {3, 2}, {});
    CHECK_CONTAINS(run_hone(folder, arguments).err,
                   "the argument is float[2, 3]; set the variables that give its shape, such as m, n, k");

    arguments.resize(arguments.size() - 2);
    *std::ranges::find(arguments, "beta=10") = "beta=0";
    const std::string notes = run_hone(folder, arguments).err;
    CHECK_CONTAINS(notes, "no array was given for a, so it is random");
    CHECK_CONTAINS(notes, "the array given for c is not read: beta is 0");
}

}  // namespace
}  // namespace hone::detail
