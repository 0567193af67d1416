#include "cli/commands.hpp"

int main(int argc, char** argv)
{
    using namespace hone::cli;
    return run_command_line(argc, argv, []([[maybe_unused]] Subcommand& hone) {});
}
