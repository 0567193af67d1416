#include "cli/commands.hpp"
#include "cli/ranks.hpp"

namespace hone::cli {
namespace {

void add_commands(Subcommand& hone)
{
    add_devices(hone);
    add_init(hone);
    add_check(hone);
    add_tune(hone);
    add_run(hone);
    add_replay(hone);
    add_best(hone);
    add_export(hone);
    add_embed(hone);
    add_report(hone);
    add_runs(hone);
    add_compare(hone);
    add_import(hone);
    add_profile(hone);
    add_selftest(hone);
}

}  // namespace
}  // namespace hone::cli

// NOLINTNEXTLINE(bugprone-exception-escape): add_commands runs inside run_command_line's handler
int main(int argc, char** argv)
{
    using namespace hone::cli;
    return run_on_rank_zero(argc, argv, [&] { return run_command_line(argc, argv, add_commands); });
}
