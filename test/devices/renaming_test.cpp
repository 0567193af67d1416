#include "devices/posing.hpp"
#include "plan/likeness.hpp"
#include "routines/registry.hpp"
#include "runtime/dispatcher.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {
namespace {

using NamePairs = std::vector<std::pair<std::string, std::string>>;

constexpr const char* updated_radeon =
    "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7, DRM 3.64, 6.18.2-1)";

Likeness likeness_of_names(const std::string& left, const std::string& right)
{
    return likeness({.name = left, .driver = "1"}, {.name = right, .driver = "2"});
}

TEST_CASE("a device stays the same model when its driver renames it")
{
    for (const auto& names : NamePairs{
             {listed_device("radeonsi").name,
              "AMD Radeon RX 7900 XTX (radeonsi, navi31, ACO, DRM 3.64, 7.0.10)"},
             {listed_device("radeonsi").name,
              "AMD Radeon RX 7900 XTX (gfx1100, LLVM 15.0.6, DRM 3.49, 6.1.0-9)"},
             {"Radeon (TM) RX 480 (POLARIS10, DRM 3.40.0, 5.10.0-8-amd64, LLVM 11.0.1)",
              "Radeon (TM) RX 480 (radeonsi, polaris10, ACO, DRM 3.64)"},
             {"AMD TAHITI (DRM 2.50.0 / 4.15.0, LLVM 6.0.0)", "AMD TAHITI (DRM 2.50.0, 4.19.0, LLVM 7.0.1)"},
             {"llvmpipe (LLVM 15.0.6, 256 bits)", "llvmpipe (LLVM 19.1.7, 256 bits)"},
             {"pthread-skylake-avx512-AMD EPYC", "cpu-skylake-avx512-AMD EPYC"},
             {"basic-haswell-Xeon", "cpu-minimal-haswell-Xeon"},
             {"gfx906+sram-ecc", "gfx906:sramecc+:xnack-"},
             {"gfx90a", "gfx90a:sramecc+:xnack+"},
             {"GeForce RTX 3090", "NVIDIA GeForce RTX 3090"},
             {"Intel(R) UHD Graphics 620 [0x5917]", "Intel(R) UHD Graphics 620"}}) {
        INFO(names.first, " and ", names.second);
        CHECK(likeness_of_names(names.first, names.second) == Likeness::same_model);
    }
}

TEST_CASE("other hardware stays another model, however alike the names")
{
    for (const auto& names :
         NamePairs{{"AMD Radeon Graphics (radeonsi, rembrandt, ACO, DRM 3.64)",
                    "AMD Radeon Graphics (radeonsi, phoenix, ACO, DRM 3.64)"},
                   {listed_device("radeonsi").name,
                    "AMD Radeon RX 7900 XT (radeonsi, navi31, ACO, DRM 3.64, 7.0.10)"},
                   {"llvmpipe (LLVM 19.1.7, 128 bits)", "llvmpipe (LLVM 19.1.7, 256 bits)"},
                   {"pthread-haswell-AMD EPYC", "cpu-skylake-avx512-AMD EPYC"},
                   {"cpu-Xeon(R) @ 2.00GHz", "cpu-Xeon(R) @ 2.20GHz"},
                   {"basic-haswell-Xeon", "pthread-haswell-Xeon"},
                   {"gfx908:xnack-", "gfx90a:xnack-"},
                   {"Intel(R) Graphics [0x56a0]", "Intel(R) Graphics [0x56a1]"},
                   {"Mali-G52 (Panfrost)", "Mali-G57 (Panfrost)"}}) {
        INFO(names.first, " and ", names.second);
        CHECK(likeness_of_names(names.first, names.second) == Likeness::same_type);
    }
}

TEST_CASE("builds are not shared between platforms or ROCm's modes")
{
    CHECK(likeness({.name = "Radeon", .platform = "Clover"}, {.name = "Radeon", .platform = "rusticl"}) ==
          Likeness::same_model);
    CHECK(likeness({.name = "gfx90a:xnack-"}, {.name = "gfx90a:xnack+"}) == Likeness::same_model);
}

TEST_CASE("the winners that ship for PoCL 3 serve the same processor under PoCL 7")
{
    const RoutineKind& kind = routine_kinds().at("sum");
    const std::vector<WinnerEntry> entries = parse_winners(kind.winners, "sum_winners.json");
    const auto tuned =
        std::ranges::find(entries, "cpu", [](const auto& entry) { return entry.problem.device.type; });
    REQUIRE(tuned != entries.end());
    Device device = tuned->problem.device;
    REQUIRE(device.name.starts_with("pthread-"));
    device.name.replace(0, 7, "cpu");
    device.driver = "7.1";
    const Choice choice = Dispatcher(entries, &kind)
                              .dispatch(request_for(kind, tuned->problem.variables, device, {}),
                                        [](const Configuration&, const Plan&) {});
    CHECK(choice.match == Match::exact);
    CHECK(choice.config == tuned->winner->config);
}

TEST_CASE("a stored problem follows its device through several names, and keeps what was wrong there")
{
    Store store(":memory:", Store::Access::write);
    ProblemInfo info = example_problem();
    info.device = listed_device("radeonsi");
    const ProblemId first = add_run(store, info, {timed(1), {.status = Status::incorrect}}).problem;
    for (const char* name : {updated_radeon, "AMD Radeon RX 7900 XTX (radeonsi, navi31, ACO, DRM 3.64)"}) {
        info.device.name = name;
        CHECK(store.find(info) == first);
        CHECK(store.begin_run(info, {}, "", 1).problem == first);
    }
    info.device = listed_device("radeonsi");
    CHECK(store.find(info) == first);

    ProblemInfo reseeded = info;
    reseeded.identity.set("inputs", "other");
    CHECK(store.has_failed(store.begin_run(reseeded, {}, "", 2).problem, {{"block", 2}}));

    info.device.driver = "26.0";
    CHECK_FALSE(store.find(info));
    CHECK_CONTAINS(store.explain_miss(info).value_or(""), "with driver 25.0.7-2, not 26.0");
}

TEST_CASE("results and winners outlive an update of Linux under Mesa")
{
    const ScratchFolder folder;
    const std::string campaign = write_reversal(folder), header = folder / "tuned.h";
    const Pose before{"radeonsi"}, after{"radeonsi", {{"name", updated_radeon}}};
    const Json first = before.document(folder, {"tune", campaign, "--max-evals", "1"});
    CHECK(before.run(folder, {"export", "-o", header}).exit.is_success());

    for (const std::string device : {"0", "amd", updated_radeon})
        CHECK(after.document(folder, {"best", campaign, "--device", device})["best"]["config"] ==
              first["best"]["config"]);
    CHECK_CONTAINS(after.run(folder, {"run", campaign}).err, "running the best stored configuration");
    CHECK(after.document(folder, {"tune", campaign, "--max-evals", "1"})["reused"] == 1);
    CHECK(after.document(folder, {"best"})["device"]["name"] == updated_radeon);

    const std::string lookup = folder.write("lookup.c", R"(#include "tuned.h"
int main(int count, char **words) { return !hone_reverse_find(NULL, words[count - 1], NULL); })");
    const std::string program = folder / "lookup";
    REQUIRE(
        run_command({{"cc", "-std=c99", "-Wall", "-Werror", lookup, "-o", program}}, 60).exit.is_success());
    CHECK(run_command({{program, updated_radeon}}, 60).exit.code == 0);
    CHECK(run_command({{program, "AMD Radeon RX 7900 XT (radeonsi, navi31, ACO, DRM 3.64)"}}, 60).exit.code ==
          1);
}

TEST_CASE("stored results are chosen by a vendor's name as devices are")
{
    const ScratchFolder folder;
    for (const char* entry : {"epyc", "gfx90a", "arc"}) {
        Store store(folder / "hone.db", Store::Access::write);
        ProblemInfo info = example_problem();
        info.device = listed_device(entry);
        add_run(store, info, {timed(1)});
    }
    const Pose any{"arc"};
    CHECK(any.document(folder, {"best", "--device", "amd"})["device"]["name"] ==
          listed_device("gfx90a").name);
    CHECK(any.document(folder, {"best", "--device", "epyc"})["device"]["name"] == listed_device("epyc").name);
}

}  // namespace
}  // namespace hone::detail
