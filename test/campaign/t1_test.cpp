#include "campaign/t1/t1.hpp"

#include <algorithm>
#include <array>

#include "campaign/campaign.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

const std::string t1_space = R"json({"ConfigurationSpace": {
  "TuningParameters": [
    {"Name": "block", "Type": "int", "Values": "[8] + list(range(16, 65, 16))", "Default": 64},
    {"Name": "tile", "Type": "int", "Values": "[2**i for i in range(3)]", "Default": [4]},
    {"Name": "mode", "Type": "string", "Values": "['no', '1']", "Default": "other"}],
  "Conditions": [{"Expression": "block * tile <= 192", "Parameters": ["block", "tile"]}]},)json";

const std::string kernel_tuner_t1 = t1_space + R"json(
  "Search": {"Name": "mls", "Attributes": [{"Name": "restart", "Value": true}, {"Name": "max_fevals", "Value": 9}]},
  "Budget": [{"Type": "TuningDuration", "BudgetValue": 30}],
  "KernelSpecification": {"Language": "OpenCL", "KernelName": "run", "KernelFile": "run.cl",
    "CompilerOptions": ["-DPAIR={1}"], "GlobalSizeType": "OpenCL", "Stream": null,
    "LocalSize": {"X": "block", "Y": "2", "Z": "1"}, "GlobalSize": {"X": "7", "Y": "7", "Z": "1"},
    "ProblemSize": [1000, 5], "GridDivX": ["block", "tile"],
    "Arguments": [
      {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "FillType": "Constant",
       "FillValue": 3.0, "Size": "ProblemSize[0] * ProblemSize[1]"},
      {"Name": "in", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "Random",
       "FillValue": 1.0, "Size": "ProblemSize[0] + max(tile) - 1"},
      {"Type": "int8", "MemoryType": "Scalar", "FillValue": 7}]}})json";

const std::string ktt_t1 = t1_space + R"json(
  "Search": {"Name": "Random"}, "Budget": [{"Type": "ConfigurationFraction", "BudgetValue": 0.5}],
  "KernelSpecification": {"Language": "OpenCL", "KernelName": "run", "KernelFile": "run.cl",
    "GlobalSizeType": "OpenCL", "LocalSize": {"X": "block"}, "GlobalSize": {"X": "1536 // tile"},
    "Arguments": [
      {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadWrite", "FillType": "Generator",
       "DataSource": "i / 2", "Size": 4},
      {"Name": "noise", "Type": "float16", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "Random",
       "FillValue": 50, "Size": 100},
      {"Name": "bytes", "Type": "uint8", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "BinaryRaw",
       "DataSource": "bytes.bin", "Size": 3},
      {"Name": "work", "Type": "int32", "MemoryType": "Vector", "FillType": "Constant", "FillValue": 0, "Size": 8},
      {"Name": "shared", "Type": "float", "MemoryType": "Local", "Size": "block * 2"}],
    "ReferenceArguments": [{"Name": "answer", "TargetName": "out", "FillType": "Generator", "DataSource": "i * i",
      "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01}]}})json";

std::string edited(std::string text, const std::string& from, const std::string& to)
{
    return text.replace(text.find(from), from.size(), to);
}

struct T1File {
    ScratchFolder folder;
    CampaignSpec read;

    explicit T1File(const std::string& text)
    {
        folder.write("run.cl", "__kernel void run() { int uses[] = {block, tile, block_size_y}; }\n");
        folder.write("bytes.bin", "abc");
        read = read_campaign(folder.write("problem.json", text));
    }

    [[nodiscard]] CampaignFile campaign() const { return CampaignFile(read); }
    [[nodiscard]] double count() const { return campaign().space({}, {}).count(); }
    [[nodiscard]] std::shared_ptr<const Problem> problem() const
    {
        REQUIRE(read.cannot_run.value_or("") == "");
        return campaign().bind({}, {.max_alloc_size = 1 << 30}, 1);
    }
};

Plan plan_with_block_48(const Problem& problem)
{
    return problem.plan(problem.space().find({{"block", 48}, {"tile", 4}, {"mode", "1"}}).value());
}

TEST_CASE("Kernel Tuner's dialect divides the problem size and fills with normal numbers")
{
    const T1File file(kernel_tuner_t1);
    const auto problem = file.problem();
    CHECK(problem->space().count() == 28);
    CHECK(problem->space().values(problem->default_config()).at("mode") == "no");
    CHECK(problem->space().is_valid(problem->default_config()));

    const Plan plan = plan_with_block_48(*problem);
    CHECK(plan.launches.at(0).global == Shape{6 * 48, 6});
    CHECK(plan.launches.at(0).local == Shape{48, 2});
    CHECK(plan.programs.at(0).options == "-DPAIR={1}");
    CHECK(plan.programs.at(0).defines.at("block_size_y") == "2");
    CHECK(plan.arguments.at(1).shape == Shape{1003});
    CHECK(plan.arguments.at(2).value == Bytes{std::byte{7}});

    const Workload workload = problem->workload(1);
    CHECK(workload.inputs.at("out").get(4999) == 3);
    CHECK(std::ranges::min(workload.inputs.at("in").as<float>()) < -2);

    const SearchSettings search = file.campaign().search();
    CHECK(search.strategy == "auto");
    CHECK(search.options.empty());
    CHECK(search.max_evals == 9);
    CHECK(search.time_limit_seconds == 30);
    CHECK_CONTAINS(file.read.notices.at(0), "no strategy 'mls'");
}

TEST_CASE("KTT's dialect gives its geometry, fills and references")
{
    const T1File file(ktt_t1);
    const auto problem = file.problem();
    const Plan plan = plan_with_block_48(*problem);
    CHECK(plan.launches.at(0).global == Shape{384});
    CHECK(plan.arguments.at(1).type == DataType{Scalar::f32, 16});
    CHECK(plan.arguments.at(3).role == Role::scratch);
    CHECK(plan.arguments.at(4).kind == ArgumentKind::local);
    CHECK(plan.arguments.at(4).shape == Shape{96});

    const Workload workload = problem->workload(1);
    CHECK(workload.inputs.at("out").get(3) == 1.5);
    CHECK(workload.inputs.at("bytes").get(2) == 'c');
    const auto [least, most] = std::ranges::minmax(workload.inputs.at("noise").as<float>());
    CHECK((least >= 0 && most > 49 && most <= 50));
    CHECK(workload.expected.at("out").get(3) == 9);
    CHECK(workload.tolerances.at("out").rtol == 0.01);
    CHECK(file.campaign().search().strategy == "random_sample");
    CHECK(file.campaign().search().fraction == 0.5);

    const T1File in_groups(edited(ktt_t1, R"("GlobalSizeType": "OpenCL")", R"("GlobalSizeType": "CUDA")"));
    CHECK(plan_with_block_48(*in_groups.problem()).launches.at(0).global == Shape{384 * 48});
}

TEST_CASE("a T1 file that cannot run is still counted, and says why by its field")
{
    const std::vector<std::array<std::string, 3>> cases{
        {R"("Language": "OpenCL")", R"("Language": "Vulkan")",
         "Language: Hone runs OpenCL and CUDA kernels, and this one is Vulkan"},
        {"run.cl", "gone.cl", "KernelFile: there is no file"},
        {R"("run")", R"("walk")", "KernelName: the source has no kernel 'walk'"},
        {R"("X": "block")", R"("X": "blok")", "LocalSize.X: unknown name 'blok'"},
        {"BinaryRaw", "BinaryHDF", "Arguments[2].FillType: expected"},
        {R"("Size": 3)", R"("Size": 5)", "Arguments[2].DataSource: "},
        {R"("Size": 4)", R"("Size": 0)", "Arguments[0].Size: a shape must be at least 1"},
        {R"("TargetName": "out")", R"("TargetName": "x")", "ReferenceArguments[0].TargetName: no argument"}};
    for (const auto& [from, to, reason] : cases) {
        const T1File file(edited(ktt_t1, from, to));
        CHECK(file.count() == 28);
        CHECK_FALSE(file.campaign().has_kernels());
        CHECK_CONTAINS(file.read.cannot_run.value_or(""), "problem.json: KernelSpecification." + reason);
    }
}

TEST_CASE("a mistake in a T1 space names its field and no line of the translation")
{
    const auto error_after = [](const std::string& from, const std::string& to) {
        return error_of([&] { T1File(edited(ktt_t1, from, to)); });
    };
    CHECK(error_after("block * tile", "block * tiel")
              .ends_with("problem.json: ConfigurationSpace.Conditions[0].Expression: unknown name 'tiel' in "
                         "a constraint; did you mean 'tile'?\nblock * tiel <= 192\n        ^~~~"));
    CHECK_CONTAINS(error_after("range(3)", "range(3"),
                   "problem.json: ConfigurationSpace.TuningParameters[1].Values: expected ')'");
    CHECK_CONTAINS(error_after("[8]", "[16]"), "TuningParameters[0].Values: the value 16 appears twice");
    CHECK_CONTAINS(error_after(R"("Name": "tile")", R"("Name": 4)"),
                   "TuningParameters[1].Name: expected text");
    CHECK_CONTAINS(
        error_after(R"("Name": "tile")", R"("Name": "block")"),
        "problem.json: ConfigurationSpace.TuningParameters[1].Name: the parameter 'block' appears twice");
    CHECK_CONTAINS(error_of([] { T1File(ktt_t1.substr(0, 500)); }), "cut short");

    const T1File empty(edited(ktt_t1, "192", "1"));
    CHECK_CONTAINS(error_of([&] { return empty.count(); }),
                   "problem.json: ConfigurationSpace.Conditions[0].Expression: the space is empty");
}

TEST_CASE("a YAML campaign is read as one, even if it is JSON")
{
    for (const std::string text : {"parameters:\r\n  a: [1, 2]\r\n", R"({"parameters": {"a": [1, 2]}})"}) {
        const T1File file(text);
        CHECK(file.count() == 2);
        CHECK(file.read.parameters.at(0).name.location().line > 0);
    }
}

}  // namespace
}  // namespace hone::detail
