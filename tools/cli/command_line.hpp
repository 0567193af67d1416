#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace hone::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;  ///< it ran, and nothing was good or a check failed
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_interrupted = 130;

/// One command's flags. It keeps CLI11, which is slow to compile, in a single file.
///
/// A name with dashes is a flag, and one without is positional. Targets must outlive the parse.
class Subcommand {
public:
    Subcommand(CLI::App& app, int& exit_status) : app_(&app), exit_status_(&exit_status) {}

    [[nodiscard]] Subcommand add(const std::string& name, const std::string& help);

    void flag(const std::string& name, bool& target, const std::string& help);

    /// `hint` stands for the value in the help: "FILE", "N".
    void option(const std::string& name, const std::string& hint, std::string& target,
                const std::string& help);
    void option(const std::string& name, const std::string& hint, std::optional<std::string>& target,
                const std::string& help);
    /// A repeatable flag, or a positional that takes the rest.
    void option(const std::string& name, const std::string& hint, std::vector<std::string>& target,
                const std::string& help);
    /// Refuses a value below `least`.
    void option(const std::string& name, const std::string& hint, std::optional<std::uint64_t>& target,
                const std::string& help, std::uint64_t least = 0);
    /// Refuses a value that is not finite.
    void option(const std::string& name, const std::string& hint, std::optional<double>& target,
                const std::string& help);

    /// `--time-limit SECONDS`, which must be above zero.
    void time_limit(std::optional<double>& target, const std::string& help);

    /// Makes it an error to give a common flag that the user would expect to change what this command writes.
    void refuse(const std::string& name, const std::string& reason);

    /// A flag whose value may be left out, and is then `bare`.
    void option_or(const std::string& name, const std::string& hint, std::string& target,
                   const std::string& bare, const std::string& help);

    void require(const std::string& name);

    /// What to do once the command is parsed. It returns the exit status, or throws a hone::Error.
    /// Call it last: the common flags that the command lacks by then are accepted, with a note, and hidden.
    void on_run(std::function<int()> action);

private:
    struct UnusedFlags;
    void add_unused_flags(UnusedFlags& unused);

    CLI::App* app_;
    int* exit_status_;
};

/// Parses the command line, runs the command that `add_commands` added under that name, and reports errors.
[[nodiscard]] int run_command_line(int argc, char** argv,
                                   const std::function<void(Subcommand&)>& add_commands);

}  // namespace hone::cli
