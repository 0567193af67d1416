#include "campaign/fixture.hpp"
#include "routines/sum/device.hpp"

namespace hone::detail {
namespace {

nlohmann::json tune_accuracy(const ScratchFolder& folder, const std::string& max_error)
{
    return hone_json(folder, {"tune", source_path("configs/accuracy.yaml"), "--set", "twins=2**14", "--set",
                              "max_error=" + max_error});
}

TEST_CASE("the shipped campaign trades time for error, down to an error of zero")
{
    const ScratchFolder folder;
    const auto tuning = tune_accuracy(folder, "1");
    std::map<std::string, double> errors;
    for (const auto& result : tuning.at("results")) {
        const auto& config = result.at("config");
        REQUIRE(result.at("status") == "ok");
        errors[config.at("T").get<std::string>() + " " + config.at("METHOD").get<std::string>() +
               (config.at("fast_math") == true ? " fast" : "")] = result.at("observed").at("error_rel");
    }
    CHECK(errors.size() == 12);
    CHECK(errors.at("float naive") > 1e-5);
    CHECK(errors.at("float double_word") < 1e-9);
    // The order that fast math adds in, and with it this error, differs between processors.
    CHECK(errors.at("float double_word fast") > 1000 * errors.at("float double_word"));
    CHECK(errors.at("double naive") < 1e-10);
    CHECK(errors.at("double double_word") == 0);

    const auto& front = tuning.at("pareto_front");
    CHECK(front.back().at("observed").at("error_rel") == 0);
    for (std::size_t i = 1; i < front.size(); ++i) {
        CHECK(front[i].at("time_ms") >= front[i - 1].at("time_ms"));
        CHECK(front[i].at("observed").at("error_rel") <= front[i - 1].at("observed").at("error_rel"));
    }

    const auto stored = hone_json(folder, {"best"}).at("pareto_front");
    REQUIRE(stored.size() == front.size());
    for (std::size_t i = 0; i < front.size(); ++i)
        for (const char* field : {"config", "time_ms", "observed"})
            CHECK(stored[i].at(field) == front[i].at(field));
    CHECK_CONTAINS(run_hone(folder, {"best"}).out, " 0  T=double, METHOD=");
}

TEST_CASE("under an error bound, the tuner rejects a compensated sum that fast math has undone")
{
    const ScratchFolder folder;
    const auto tuning = tune_accuracy(folder, "1e-8");
    CHECK(tuning.at("results").size() == 12);
    for (const auto& result : tuning.at("results")) {
        const auto& config = result.at("config");
        const bool is_compensated = config.at("METHOD") == "double_word" && config.at("fast_math") == false;
        INFO(config.dump());
        CHECK(result.at("status") == (config.at("T") == "double" || is_compensated ? "ok" : "incorrect"));
    }
    CHECK(tuning.at("best").at("observed").at("error_rel") <= 1e-8);
}

TEST_CASE("a parameter's value does not become a compiler option")
{
    const CampaignFolder folder;
    const std::string campaign = folder.write("smuggle.yaml", R"(
parameters:
  V: [-cl-fast-relaxed-math, "'1 -cl-fast-relaxed-math'"]
arguments:
  y: {type: int, shape: [1], role: output}
kernels:
  - name: k
    global: [1]
    code: |
      #if defined(V) && !defined(__FAST_RELAXED_MATH__)
      kernel void k(global int* y) { *y = 1; }
      #endif
verify: {expected: {y: 1}}
)");
    const auto results = hone_json(folder, {"tune", campaign}).at("results");
    REQUIRE(results.size() == 2);
    for (const auto& result : results)
        CHECK(result.at("status") == "ok");

    const std::string inside = edited(sample_with("  tile:", "  V: [-cl-fast-relaxed-math]\n  tile:"),
                                      "    name: k\n", "    name: k\n    options: -DW={V}\n");
    CHECK_CONTAINS(error_of([&] { (void)folder.plan(inside); }), "may find another option inside");
}

}  // namespace
}  // namespace hone::detail
