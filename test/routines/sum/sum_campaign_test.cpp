#include <set>

#include "base/npy.hpp"
#include "campaign/fixture.hpp"
#include "plan/verify/compare.hpp"
#include "routines/registry.hpp"
#include "routines/sum/device.hpp"
#include "routines/sum/plan.hpp"
#include "runtime/dispatcher.hpp"
#include "support/winner_entries.hpp"

namespace hone::detail {
namespace {

Device sum_test_gpu(std::uint64_t group_size = 1024)
{
    Device device = campaign_test_device();
    device.compute_units = 132;
    device.max_work_group_size = device.max_work_item_sizes[0] = group_size;
    device.max_alloc_size = std::uint64_t{1} << 40;
    return device;
}

std::shared_ptr<const Problem> bind_sum(const std::string& variables, const Device& device = sum_test_gpu())
{
    const auto file = CampaignFile::parse("name: sum\nroutine: sum\nvariables: {" + variables + "}",
                                          "mine.yaml", {.routines = routine_kinds()});
    return file.bind(file.combinations()[0], device, 1);
}

TEST_CASE("the default sum is in the space, and its groups cover every term, on every kind of device")
{
    for (const Device& device : {sum_test_gpu(), sum_test_gpu(48), tested_device().info}) {
        for (const std::int64_t n : {0L, 1L, 1'000'003L, (1L << 33) + 1}) {
            const auto routine = routine_kinds().at("sum").make(
                SumProblem{.n = static_cast<std::uint64_t>(n)}.variables(), device);
            for (const auto& [name, offered] : routine->parameters())
                CHECK(std::ranges::count(offered, routine->defaults().at(name)) == 1);
            const SumConfig tuning = SumConfig::of(routine->defaults());
            const Plan plan = routine->plan(routine->defaults());
            const Bytes& steps = std::ranges::find(plan.arguments, "steps", &Argument::name)->value;
            const auto count = static_cast<std::uint64_t>(Array{{Scalar::u32}, {1}, steps}.get(0));
            CHECK(tuning.group_size <= device.max_work_group_size);
            CHECK(count <= tuning.steps);
            CHECK(plan.launches[0].global[0] * count * tuning.unroll * tuning.width >= n);
        }
    }
}

TEST_CASE("a sum's tolerance catches a lost low word and a lost term")
{
    const Workload workload = bind_sum("n: 1000003")->workload(1);
    const Array& expected = workload.expected.at("result");
    const Acceptance acceptance = make_acceptance(workload.tolerances.at("result"), Scalar::f32, expected);
    const auto passes = [&](double value, bool has_low) {
        const double high = static_cast<float>(value);
        const Array got = array_with(Scalar::f32, {high, has_low ? value - high : 0});
        return compare({Scalar::f32, got.bytes}, expected, acceptance).mismatch.empty();
    };
    CHECK(passes(expected.get(0), true));
    CHECK_FALSE(passes(expected.get(0), false));
    CHECK_FALSE(passes(expected.get(0) - workload.inputs.at("x").get(1'000'002), true));
}

TEST_CASE("a cheaper method, stored or not, is used only within the error bound")
{
    const auto methods_with = [](const std::string& bound) {
        const auto problem = bind_sum("max_error: " + bound);
        std::set<std::string> methods;
        Random random(1);
        for (int i = 0; i < 200; ++i)
            methods.insert(problem->space().values(problem->space().sample(random)).at("method").as_text());
        return methods;
    };
    CHECK(methods_with("0") == std::set<std::string>{"double_word"});
    CHECK(methods_with("1e-6") == std::set<std::string>{"double_word", "kahan"});
    CHECK(methods_with("1e-3").size() == 4);

    const auto relaxed = bind_sum("max_error: 1e-3");
    const std::vector<Winner> winners{
        {relaxed->info(), SumConfig{SumMethod::naive, 128, 4, 4, 128}.values()}};
    const auto method_at = [&](const std::string& variables) {
        const ProblemInfo info = bind_sum(variables)->info();
        const RoutineKind& kind = routine_kinds().at("sum");
        const auto choices =
            Dispatcher(entries_with(winners), &kind).choices(request_for(kind, info.variables, info.device));
        return choices.at(0).config.at("method").as_text();
    };
    CHECK(method_at("max_error: 1e-3") == "naive");
    CHECK(method_at("max_error: 1e-4, n: 2**25") == "naive");
    CHECK(method_at("max_error: 1e-5") == "double_word");
    CHECK(method_at("max_error: 0") == "double_word");
    CHECK(relaxed->info().identity != bind_sum("max_error: 0")->info().identity);
}

TEST_CASE("the refusal of a method names a max_error that lets it in")
{
    const auto problem = bind_sum("max_error: 0");
    const std::string text =
        routine_kinds().at("sum").make(problem->info().variables, sum_test_gpu())->rules().at(0).text;
    for (const auto& [label, method] : {std::pair<std::string, SumMethod>{"kahan ", SumMethod::kahan},
                                        {"pairwise ", SumMethod::pairwise},
                                        {"naive up to ", SumMethod::naive}}) {
        const double bound = std::stod(text.substr(text.find(label) + label.size()));
        const auto allows = [&, tuning = SumConfig{method, 128, 4, 8, 128}](double max_error) {
            const Variables variables = SumProblem{.n = 1 << 24, .max_error = max_error}.variables();
            return routine_kinds()
                .at("sum")
                .make(variables, sum_test_gpu())
                ->rules()
                .at(0)
                .holds(tuning.values());
        };
        CHECK(allows(bound));
        CHECK_FALSE(allows(0.97 * bound));
    }
}

TEST_CASE("mistakes in a sum's campaign are named")
{
    const std::vector<std::pair<std::string, std::string>> cases{
        {"n: -1", "'n' must be a whole number from 0 up"},
        {"n: 2**41", "at most 2^40"},
        {"precision: half", "single or double, not 'half'"},
        {"precision: double", "has no double precision"},
        {"max_error: small", "'max_error' must be a finite number"},
        {"max_error: 1e-12", "the least in this precision is 3.67e-12"},
        {"max_eror: 1", "did you mean 'max_error'"}};
    for (const auto& entry : cases)
        CHECK_CONTAINS(error_of([&] { bind_sum(entry.first); }), entry.second);
}

TEST_CASE("hone tunes the sum, and the call then takes the winner")
{
    const ScratchFolder folder;
    const auto tuning = json_on_device(
        folder, {"tune", source_path("configs/sum.yaml"), "--set", "n=1001", "--max-evals", "1"});
    const cl::Buffer x = uploaded(Array::zeros({Scalar::f32}, {1001}));
    const Choice choice = prepare_sum(trial_queue(), {x(), 1001}, {.database = folder / "hone.db"});
    CHECK(choice.match == Match::exact);
    CHECK(choice.config.at("steps").as_int() == tuning.at("best").at("config").at("steps"));
    const SumOptions forced{.database = folder / "hone.db", .config = {{"steps", choice.config.at("steps")}}};
    CHECK(prepare_sum(trial_queue(), {x(), 1001}, forced).match == Match::forced);
    CHECK(prepare_sum(trial_queue(), {x(), 1000, ElementType::float32, 1}).match != Match::forced);
}

TEST_CASE("hone run gives the dot product of the user's arrays as a pair")
{
    const ScratchFolder folder;
    const auto file = [&](const std::string& name, const std::vector<double>& values) {
        return name + "=" + folder.write(name + ".npy", format_npy(array_with(Scalar::f32, values))).string();
    };
    const auto result_of = [&](const std::vector<double>& x) {
        std::ignore = json_on_device(folder, {"run", source_path("configs/dot.yaml"), "--set", "n=3",
                                              "--input", file("x", x), "--input", file("y", {4097, 1, 1}),
                                              "--output", "result=" + (folder / "result.npy").string()});
        return numbers_in(parse_npy(read_file(folder / "result.npy")));
    };
    CHECK(result_of({4097, 0x1p30, -0x1p30}) == std::vector<double>{16785408, 1});
    CHECK(result_of({1, -HUGE_VAL, 1}) == std::vector<double>{-HUGE_VAL, 0});
}

}  // namespace
}  // namespace hone::detail
