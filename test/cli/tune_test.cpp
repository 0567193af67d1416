#include <map>

#include "base/npy.hpp"
#include "support/arrays.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

/// y = 2x + 1 with a choice of work-group sizes, which all share one build.
struct Affine {
    ScratchFolder folder;
    std::string parameters = "{block: [4, 8]}";
    std::string body = "y[i] = 2 * x[i] + OFFSET;";
    std::string args = "[y, x]";
    std::string rest = "verify: {expected: {y: '2 * x[i] + 1'}}\n";

    Affine() { folder.write("offset.h", "#define OFFSET 1\n"); }

    [[nodiscard]] std::string campaign() const
    {
        folder.write("affine.cl",
                     "#include \"offset.h\"\nkernel void affine(global float* y, global const float* x)\n"
                     "{\nconst int i = get_global_id(0);\n" +
                         body + "\n}\n");
        return folder.write("affine.yaml", "variables: {n: 8}\nparameters: " + parameters + R"(
arguments:
  y: {type: float, shape: [n], role: output}
  x: {type: float, shape: [n]}
kernels:
  - {source: affine.cl, name: affine, global: [n], local: [block], args: )" +
                                               args + "}\n" + rest);
    }

    [[nodiscard]] nlohmann::json tune(std::vector<std::string> flags = {}, int exit_code = 0) const
    {
        flags.insert(flags.begin(), {"tune", campaign()});
        return hone_json(folder, flags, exit_code);
    }
};

TEST_CASE("scale.yaml gives 14 verified results, and its times add up")
{
    const ScratchFolder folder;
    const auto tuning = hone_json(folder, {"tune", source_path("configs/scale.yaml"), "--set", "n=10007"});
    CHECK(tuning["space"]["valid"] == 14);
    CHECK(tuning["evaluated"] == 14);
    REQUIRE(tuning["results"].size() == 14);
    for (const auto& result : tuning["results"]) {
        CHECK(result["verified"] == true);
        CHECK(result["metrics"]["GB/s"] ==
              doctest::Approx(8 * 10007 / result["time_ms"].get<double>() / 1e6));
    }
    double total_ms = 0;
    for (const char* phase : {"compile", "verify", "measure", "strategy", "framework"}) {
        CHECK(tuning["time_spent_ms"][phase] >= 0);
        total_ms += tuning["time_spent_ms"][phase].get<double>();
    }
    CHECK(total_ms == doctest::Approx(tuning["wall_ms"].get<double>()));

    const auto again = run_hone(folder, {"tune", source_path("configs/scale.yaml"), "--set", "n=10007"});
    CHECK_CONTAINS(again.out, "0 evaluated and 14 reused");
    CHECK_CONTAINS(again.out, "Best: block=" + tuning["best"]["config"]["block"].dump());
    CHECK_CONTAINS(again.out, "default configuration");
    CHECK(again.err.find('\r') == std::string::npos);
}

TEST_CASE("every defect of faults.yaml gets its status, and the campaign goes on")
{
    const ScratchFolder folder;
    const auto tuning = hone_json(folder, {"tune", source_path("test/campaigns/faults.yaml")});
    std::map<int, std::string> found;
    for (const auto& result : tuning["results"])
        found[result["config"]["FAULT"]] =
            result["status"].get<std::string>() + ": " + result["message"].get<std::string>();
    const std::map<int, std::pair<std::string, std::string>> expected{
        {0, {"ok", ""}},
        {1, {"compile_error", "faults.cl:21"}},
        {2, {"over_limits", "1 GiB"}},
        {3, {"crashed", "signal 11"}},
        {4, {"timeout", "2 s"}},
        {5, {"incorrect", "index 2048"}},
        {6, {"incorrect", "never written"}},
        {7, {"incorrect", "got nan"}},
        {8, {"incorrect", "past the end of 'y'"}},
        {9, {"incorrect", "changed its input 'x'"}},
        {10, {"incorrect", "4096 of 4096"}},
        {11, {"over_limits", "7 x 1 x 1"}},
        {100, {"ok", ""}}};
    for (const auto& [fault, outcome] : expected) {
        CHECK_CONTAINS(found[fault], outcome.first + ": ");
        CHECK_CONTAINS(found[fault], outcome.second);
    }
    CHECK(hone_json(folder, {"tune", source_path("test/campaigns/faults.yaml")})["evaluated"] == 0);
}

TEST_CASE("the shipped campaigns verify")
{
    const ScratchFolder folder;
    for (const std::string name : {"vector_add", "convolution", "reduction", "tiled_gemm"}) {
        std::vector<std::string> arguments{"tune", source_path("configs/" + name + ".yaml"), "--max-evals=2"};
        if (name == "tiled_gemm")
            arguments.emplace_back("--set=size=256");
        const auto tuning = hone_json(folder, arguments);
        CHECK(tuning["evaluated"] == 2);
        for (const auto& result : tuning["results"])
            CHECK_MESSAGE(result["verified"] == true, name, result.dump());
    }
}

TEST_CASE("images, samplers, structs, constant and local memory all reach the kernel")
{
    const ScratchFolder folder;
    const auto campaign = folder.write("kinds.yaml", R"yaml(
parameters: {T: [float, double]}
arguments:
  out: {type: float, shape: [2, 4], space: image, role: output}
  picture: {type: float, shape: [2, 4], space: image}
  nearest: {type: sampler}
  gain: {type: struct, fields: {skip: {type: char, value: 1}, by: {type: float2, value: [2, 3]}}}
  table: {type: T, shape: [8], space: constant}
  stage: {type: T, shape: [4], space: local}
kernels:
  - name: kinds
    global: [4, 2]
    local: [4, 1]
    code: |
      typedef struct { char skip; float2 by; } Gain;
      kernel void kinds(write_only image2d_t out, read_only image2d_t picture, sampler_t nearest, Gain gain,
                        constant T* table, local T* stage) {
          const int2 at = (int2)(get_global_id(0), get_global_id(1));
          stage[3 - at.x] = table[4 * at.y + 3 - at.x];
          barrier(CLK_LOCAL_MEM_FENCE);
          write_imagef(out, at, gain.by.y * read_imagef(picture, nearest, at).x + (float)stage[at.x]);
      }
verify: {expected: {out: "3 * picture[i] + table[i]"}}
)yaml");
    const auto tuning = hone_json(folder, {"tune", campaign});
    REQUIRE(tuning["results"].size() == 2);
    for (const auto& result : tuning["results"])
        CHECK_MESSAGE(result["verified"] == true, result.dump());
}

TEST_CASE_FIXTURE(Affine, "results are kept while they apply, and it is said when they do not")
{
    CHECK(tune()["evaluated"] == 2);
    parameters = "{block: [2, 4, 8]}";
    rest += "metrics: {rate: n / time}\n";
    const auto widened = tune();
    CHECK(widened["reused"] == 2);
    CHECK(widened["evaluated"] == 1);
    CHECK(widened["results"][0]["metrics"].contains("rate"));

    folder.write("offset.h", "#define OFFSET 2\n");
    const auto edited = tune({"--save-workspace", folder / "wrong"}, 1);
    CHECK(edited["reused"] == 0);
    CHECK(edited["best"].is_null());
    CHECK_CONTAINS(edited["notices"].dump(), "do not apply");
    CHECK_CONTAINS(edited["notices"].dump(), "the reference or the tolerance is suspect");
    const auto saved = std::filesystem::directory_iterator(folder / "wrong")->path();
    const double x = parse_npy(read_file(saved / "x.input.npy")).get(5);
    CHECK(parse_npy(read_file(saved / "y.output.npy")).get(5) == doctest::Approx(2 * x + 2));
    CHECK(parse_npy(read_file(saved / "y.expected.npy")).get(5) == doctest::Approx(2 * x + 1));

    folder.write("offset.h", "#define OFFSET 1\n");
    CHECK(tune()["reused"] == 3);
}

TEST_CASE_FIXTURE(Affine, "a sweep gives a list, and what a kernel prints stays out of it")
{
    body += "printf(\"noise\");";
    rest = "sweep: {n: [8, 16]}\n";
    const auto tunings = tune();
    REQUIRE(tunings.size() == 2);
    CHECK(tunings[1]["variables"]["n"] == 16);
    CHECK(tunings[1]["evaluated"] == 2);
    CHECK(tunings[1]["results"][0]["status"] == "ok");
    CHECK(tunings[1]["results"][0]["verified"] == false);
}

TEST_CASE_FIXTURE(Affine, "run takes an input file and a configuration, and writes the output")
{
    const auto input = folder.write("x.npy", format_npy(array_with(Scalar::f32, {0, 1, 2, 3, 4, 5, 6, 7})));
    const auto ran =
        hone_json(folder, {"run", campaign(), "--config", "block=8", "--input", "x=" + input.string(),
                           "--output", "y=" + (folder / "y.npy").string()});
    CHECK(ran["results"][0]["config"]["block"] == 8);
    CHECK(ran["results"][0]["verified"] == true);
    CHECK(parse_npy(read_file(folder / "y.npy")).get(7) == 15);

    parameters = "{block: [8192, 8]}";
    CHECK(hone_json(folder, {"run", campaign()}, 1)["results"][0]["status"] == "over_limits");
    CHECK(tune()["best"]["config"]["block"] == 8);
    CHECK(hone_json(folder, {"run", campaign()})["results"][0]["config"]["block"] == 8);
}

TEST_CASE_FIXTURE(Affine, "Oclgrind finds what the comparison cannot, at a smaller size")
{
    parameters = "{block: [4]}";
    const auto clean = tune({"--sanitize", "--set", "n=65536"})["sanitized"];
    CHECK(clean["clean"] == true);
    CHECK(clean["variables"]["n"] == 8192);
    body = "volatile float next = x[i + 1];" + body;
    CHECK_CONTAINS(tune({"--sanitize"}, 1)["sanitized"]["message"].dump(), "Invalid read");
    body = "local volatile int last; last = i; y[i] = 2 * x[i] + 1;";
    CHECK_CONTAINS(tune({"--sanitize"}, 1)["sanitized"]["message"].dump(), "data race");
}

TEST_CASE_FIXTURE(Affine, "--fraction and --target replace the campaign's bounds")
{
    parameters = "{block: [4], score: range(200)}";
    rest += "metrics: {gain: score}\nobjective: {maximize: gain}\nmeasure: {iterations: 1}\n"
            "search: {strategy: brute_force, max_evals: 2, target: 1000}\n";
    CHECK(tune({"--fraction=0.021"})["evaluated"] == 5);
    const auto reached = tune({"--fraction=1", "--target=9", "--jobs=1"});
    CHECK(reached["best"]["config"]["score"] >= 9);
    CHECK(reached["results"].size() < 200);
}

TEST_CASE_FIXTURE(Affine, "bad input exits 2 with its cause, and prints no JSON")
{
    const auto refusal = [&](const std::string& command, const std::string& flag) {
        const CommandResult result = run_hone(folder, {command, campaign(), flag, "--json"});
        CHECK(result.exit.code == 2);
        CHECK(result.out.empty());
        return result.err;
    };
    CHECK_CONTAINS(refusal("tune", "--max-eval=3"), "did you mean '--max-evals'");
    CHECK_CONTAINS(refusal("tune", "--max-evals=0"), "at least 1");
    CHECK_CONTAINS(refusal("tune", "--fraction=1.5"), "above 0 and at most 1");
    CHECK_CONTAINS(refusal("tune", "--target=low"), "takes a number");
    CHECK_CONTAINS(refusal("tune", "--time-limit=-1"), "above zero");
    CHECK_CONTAINS(refusal("tune", "--strategy=brute"), "brute_force");
    CHECK_CONTAINS(refusal("tune", "--device=abacus"), "no device matches 'abacus'");
    CHECK_CONTAINS(refusal("tune", "--set=n"), "NAME=VALUE");
    CHECK_CONTAINS(refusal("run", "--config=block=5"), "5 is not a value of 'block'");
    CHECK_CONTAINS(refusal("run", "--output=x=x.npy"), "'x' is not an output");
    CHECK_FALSE(std::filesystem::exists(folder / "hone.db"));

    args = "[y]";
    rest = "";
    CHECK_CONTAINS(refusal("tune", "-q"), "affine.yaml:7:");
    CHECK_CONTAINS(refusal("run", "-q"), "'args' lists 1 arguments, but the kernel 'affine' takes 2");
    rest = "constraints: [block > 1, block > 100]\n";
    CHECK_CONTAINS(refusal("check", "-q"), "block > 100");
}

TEST_CASE_FIXTURE(Affine, "a space of 10^12 points is estimated and sampled without being listed")
{
    parameters = "{block: [4], a: range(1000), b: range(1000), c: range(1000), d: range(1000)}";
    rest += "constraints: [(a + b + c + d) % 2 == 0]\n";
    const auto space = hone_json(folder, {"check", campaign()})["space"];
    CHECK(space["estimated"] == true);
    CHECK(space["valid"].get<double>() == doctest::Approx(5e11).epsilon(0.1));
    CHECK_CONTAINS(run_hone(folder, {"check", campaign()}).out, "estimate");
    CHECK(tune({"--max-evals=12"})["evaluated"] == 12);
}

}  // namespace
}  // namespace hone::detail
