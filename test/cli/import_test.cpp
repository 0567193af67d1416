#include "base/os/command.hpp"
#include "results/store/store.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

TEST_CASE("import stores each result once, and nothing if a file is bad")
{
    const ScratchFolder folder;
    const std::string cache = folder.write("cut.json", R"({"device_name": "Acme G1", "kernel_name": "blur",
        "tune_params_keys": ["block"], "cache": {"8": {"block": 8, "time": 2}, "16": {"block": 16, "ti)");
    const std::string t4 = folder.write("sharpen.json", R"({"results": [
        {"configuration": {"x": 1}, "invalidity": "correct", "times": {"runtimes": [3]}}]})");
    const auto import_with = [&](const std::string& other) {
        return run_command(
            {{build_path("tools/hone"), "import", cache, other, "--db", folder / "results.db", "--json"}},
            60);
    };

    const CommandResult refused = import_with(folder.write("notes.txt", "hello"));
    CHECK(refused.exit.code == 2);
    CHECK_CONTAINS(refused.err, "notes.txt");
    CHECK_FALSE(std::filesystem::exists(folder / "results.db"));

    const CommandResult first = import_with(t4);
    CHECK(first.exit.is_success());
    CHECK_CONTAINS(first.err, "interrupted: read 1 whole records");
    CHECK_CONTAINS(first.out, R"("added":1,"already_stored":0)");
    CHECK_CONTAINS(import_with(t4).out, R"("added":0,"already_stored":1)");

    const Store store(folder / "results.db", Store::Access::read);
    const std::vector<StoredProblem> problems = store.problems();
    REQUIRE(problems.size() == 2);
    CHECK(problems[0].info.device.name == "Acme G1");
    CHECK(problems[1].info.name == "sharpen");
    CHECK(store.results(problems[1].id).at(0).outcome.time_ms == 3);
}

}  // namespace
}  // namespace hone::detail
