#include "base/npy.hpp"
#include "campaign/campaign.hpp"
#include "routines/expdist/expdist_trial.hpp"
#include "routines/registry.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

std::shared_ptr<const Problem> bind_expdist(const std::string& variables, const Device& device)
{
    const auto file = CampaignFile::parse("name: expdist\nroutine: expdist\nvariables: {" + variables + "}",
                                          "mine.yaml", {.routines = routine_kinds()});
    return file.bind(file.combinations()[0], device, 1);
}

/// `hone run` on these arrays, which writes cost.npy.
CommandResult run_expdist(const ScratchFolder& folder, const Named<Array>& arrays,
                          const std::vector<std::string>& settings)
{
    std::vector<std::string> arguments{"run", source_path("configs/expdist.yaml"), "--output",
                                       "cost=" + (folder / "cost.npy").string()};
    for (const std::string& setting : settings)
        arguments.insert(arguments.end(), {"--set", setting});
    for (const auto& [name, array] : arrays)
        arguments.insert(arguments.end(),
                         {"--input", name + "=" + folder.write(name + ".npy", format_npy(array)).string()});
    return run_hone(folder, arguments);
}

TEST_CASE("the default configuration is in the space on every kind of device")
{
    for (const char* type : {"cpu", "gpu"}) {
        for (const std::uint64_t items : {1, 48, 1024}) {
            const Device device{.name = "Acme",
                                .type = type,
                                .max_work_group_size = items,
                                .max_work_item_sizes = {items, items, 1},
                                .local_mem_size = 16 << 10,
                                .compute_capability = items == 1024 ? 90 : 0,
                                .has_double = true};
            for (const char* variables : {"", "dim: 3, covariances: true", "dim: 3, precision: single"}) {
                const auto problem = bind_expdist(variables, device);
                CHECK(to_string(problem->space().values(problem->default_config())) ==
                      to_string(
                          routine_kinds().at("expdist").make(problem->info().variables, device)->defaults()));
            }
        }
    }
}

TEST_CASE("mistakes in the campaign's variables are named")
{
    const Named<std::string> cases{{"precision: half", "single or double, not 'half'"},
                                   {"dim: 4", "'dim' is 2 or 3, not 4"},
                                   {"n: -1", "'n' must be a whole number from 0 up"},
                                   {"normalized: true", "did you mean 'normalised'"},
                                   {"covariances: true", "are for 3D"},
                                   {"m: 5", "Acme has no double precision"}};
    for (const auto& entry : cases)
        CHECK_CONTAINS(error_of([&] { bind_expdist(entry.first, {.name = "Acme"}); }), entry.second);
}

TEST_CASE("hone run gives the cost of the user's arrays with either kernel, and 0 for an empty cloud")
{
    const ScratchFolder folder;
    const auto cost_of = [&](const Named<Array>& arrays, const std::vector<std::string>& settings) {
        const CommandResult result = run_expdist(folder, arrays, settings);
        REQUIRE_MESSAGE(result.exit.is_success(), (result.out + result.err));
        return parse_npy(read_file(folder / "cost.npy")).get(0);
    };
    check_close(cost_of(CloudPair::ragged(2).arrays(), {"m=103", "n=59", "capacity=0"}), ragged_costs[0][0]);
    check_close(cost_of(CloudPair::ragged(3).arrays(), {"m=103", "n=59", "dim=3", "normalised=true"}),
                ragged_costs[1][1]);
    CHECK(cost_of({}, {"m=0"}) == 0);
}

TEST_CASE("the user's clouds are not rotated unless a rotation is given, and random clouds are")
{
    const ScratchFolder folder;
    const CloudPair ragged = CloudPair::ragged(3), upright{ragged.a, ragged.b};
    Named<Array> clouds;
    for (const auto& [name, array] : ragged.arrays())
        if (name != "rotation")
            clouds.set(name, array);
    REQUIRE(run_expdist(folder, clouds, {"m=103", "n=59", "dim=3"}).exit.is_success());
    check_close(parse_npy(read_file(folder / "cost.npy")).get(0), upright.expected({.dim = 3}));

    CHECK(bind_expdist("m: 2, n: 2, dim: 3", {})->workload(1).inputs.at("rotation").get(1) != 0);
}

TEST_CASE("hone run refuses a variance that is not positive, and a shape that does not match")
{
    const ScratchFolder folder;
    CloudPair pair = CloudPair::ragged(2);
    CommandResult result = run_expdist(folder, pair.arrays(), {"m=103", "n=60"});
    CHECK(result.exit.code == 2);
    CHECK_CONTAINS(result.err, "the argument is double[2, 60]");
    pair.b.scales[5] = 0;
    result = run_expdist(folder, pair.arrays(), {"m=103", "n=59"});
    CHECK(result.exit.code == 2);
    CHECK_CONTAINS(result.err, "scale_b: point 5 has the variance 0, which must be positive");
}

TEST_CASE("hone tunes the campaign, and the object takes the winner at another size")
{
    const ScratchFolder folder;
    Command command = hone_command(folder, {"tune", source_path("configs/expdist.yaml"), "--set", "m=90",
                                            "--set", "n=50", "--set", "dim=3", "--max-evals", "1"});
    command.environment.set("HONE_DEVICE", std::to_string(tested_device().info.index));
    const CommandResult tuned = run_command(command, 300);
    REQUIRE_MESSAGE(tuned.exit.is_success(), tuned.err);

    ExpDist expdist(expdist_queue(), {.dim = 3, .database = folder / "hone.db"});
    check_close(CloudPair::ragged(3).cost(expdist), ragged_costs[1][0]);
    CHECK(expdist.choice().match == Match::nearest_size);
    CHECK_CONTAINS(tuned.out, "Best: " + to_string(expdist.choice().config));
}

}  // namespace
}  // namespace hone::detail
