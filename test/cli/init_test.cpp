#include "base/os/command.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

CommandResult run_init(std::vector<std::string> words)
{
    words.insert(words.begin(), {build_path("tools/hone").string(), "init"});
    return run_command({words}, 60);
}

TEST_CASE("init writes beside the kernel, and replaces a file only when forced")
{
    const ScratchFolder folder;
    const std::string kernel = folder.write("fill.cl", "kernel void fill(global int* y) {}").string();
    CHECK_CONTAINS(run_init({kernel, "--output", "-"}).out, "name: fill");
    CHECK_FALSE(exists(folder / "fill.yaml"));
    CHECK(run_init({kernel}).exit.is_success());
    CHECK_CONTAINS(read_file(folder / "fill.yaml"), "source: fill.cl");

    folder.write("fill.yaml", "edited");
    CHECK(run_init({kernel}).exit.code == 2);
    CHECK(read_file(folder / "fill.yaml") == "edited");
    CHECK(run_init({kernel, "--force"}).exit.is_success());
    CHECK_CONTAINS(read_file(folder / "fill.yaml"), "source: fill.cl");
    CHECK_CONTAINS(run_init({kernel, "--force", "--output", kernel}).err, "the kernel itself");

    const auto elsewhere = folder.write("campaigns/c.yaml", "");
    CHECK(run_init({kernel, "--force", "--output", elsewhere.string()}).exit.is_success());
    CHECK_CONTAINS(read_file(elsewhere), "source: '../fill.cl'");
}

}  // namespace
}  // namespace hone::detail
