#include <atomic>

#include "api/campaign_state.hpp"
#include "hone/hone.hpp"
#include "search/tuner/trial_log.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone {
namespace {

/// The campaign of test/release/client.cpp, whose reference multiplies by what `factor` gives.
Campaign twice_checked_against(const std::function<float()>& factor)
{
    const auto reference = [factor](const Arrays& inputs, Arrays& outputs) {
        const float by = factor();
        for (std::size_t i = 0; i < 64; ++i)
            outputs.at("y").as<float>()[i] = by * inputs.at("x").as<float>()[i];
    };
    return CampaignBuilder("twice")
        .variable("n", 64)
        .parameter("block", {8, 16, 128}, 16)
        .derived("groups", "n // block")
        .constraint("groups > 0")
        .buffer("y", {.shape = {"n"}, .role = ArgumentRole::output})
        .buffer("x", {.shape = {"n"}, .fill = {"uniform", {-1, 1}}})
        .scalar("count", "int", "n")
        .kernel({.name = "twice",
                 .code = "kernel void twice(global float* y, global float* x, int count)"
                         "{ int i = get_global_id(0); if (i < count) y[i] = 2 * x[i]; }",
                 .groups = {"groups"},
                 .local = {"block"}})
        .tolerance({.rtol = 1e-6})
        .metric("rate", "n / time")
        .maximize("rate")
        .measure({.iterations = 3})
        .build({.reference = reference});
}

TEST_CASE("results that the first release stored under a reference function's output are adopted")
{
    using namespace detail;
    const ScratchFolder scratch;
    std::filesystem::copy_file(source_path("test/release/recorded/first-hone.db"), scratch / "hone.db");
    Store store(scratch / "hone.db", Store::Access::write);
    const std::vector<StoredProblem> problems = store.problems();
    const auto old = std::ranges::find(problems, "twice", [](const auto& each) { return each.info.name; });
    REQUIRE(old != problems.end());
    TunerOptions options;
    options.store = &store;
    const auto bound = [&](float factor) {
        return CampaignState::of(twice_checked_against([=] { return factor; }))
            .file.bind({}, old->info.device, old->seed);
    };

    SUBCASE("by that function")
    {
        const auto problem = bound(2);
        CHECK_FALSE(store.find(problem->info()));
        CHECK(TrialLog(*problem, options).trials().size() == 2);
        CHECK(store.find(problem->info()) == old->id);
        CHECK(store.problems().size() == problems.size());
        CHECK(store.problems().back().info.identity == problem->info().identity);
    }
    SUBCASE("but not by another")
    {
        CHECK(TrialLog(*bound(3), options).trials().empty());
    }
}

TEST_CASE("a reference function that is not reproducible resumes, and a changed one judges the winner again")
{
    const detail::ScratchFolder scratch;
    const TuneOptions options{.database = scratch / "hone.db", .jobs = 1};
    std::atomic<int> calls = 0;
    const Campaign drifting =
        twice_checked_against([&] { return 2 + 0x1p-22F * static_cast<float>(calls++ % 3); });
    const Campaign wrong = twice_checked_against([] { return 3.0F; });

    CHECK_FALSE(tune(wrong, options).best);
    const Tuning corrected = tune(drifting, options);
    CHECK((corrected.reused == 0 && corrected.best && corrected.best->verified));
    const Tuning resumed = tune(drifting, options);
    CHECK((resumed.reused == 2 && resumed.best && resumed.best->verified));
    CHECK_FALSE(tune(wrong, options).best);
}

}  // namespace
}  // namespace hone
