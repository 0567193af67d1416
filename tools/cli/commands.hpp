#pragma once

#include "cli/command_line.hpp"

namespace hone::cli {

// Each is defined in the file of its name.
void add_devices(Subcommand& hone);
void add_init(Subcommand& hone);
void add_check(Subcommand& hone);
void add_tune(Subcommand& hone);
void add_run(Subcommand& hone);
void add_replay(Subcommand& hone);
void add_best(Subcommand& hone);
void add_embed(Subcommand& hone);
void add_export(Subcommand& hone);
void add_report(Subcommand& hone);
void add_runs(Subcommand& hone);
void add_compare(Subcommand& hone);
void add_import(Subcommand& hone);
void add_profile(Subcommand& hone);
void add_selftest(Subcommand& hone);

}  // namespace hone::cli
