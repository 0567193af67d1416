#include "cli/command_line.hpp"

#include <charconv>
#include <cmath>
#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/terminal.hpp"
#include "hone/error.hpp"

namespace hone::cli {
namespace {

template <class Number>
std::optional<Number> read_number(const std::string& text)
{
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// CLI11 would only say that a word was not expected.
void refuse_unknown_words(const CLI::App& app)
{
    const auto chosen = app.get_subcommands();
    if (const auto words = app.remaining(); !words.empty()) {
        const auto any = [](const auto*) { return true; };
        std::vector<std::string> known;
        for (const CLI::App* command : app.get_subcommands(any))
            known.push_back(command->get_name());
        for (const CLI::Option* option : app.get_options(any))
            if (!option->get_group().empty())
                known.push_back(option->get_name());
        throw InputError(fmt::format("unknown {} '{}'{}", words[0].starts_with('-') ? "flag" : "word",
                                     words[0], detail::did_you_mean(words[0], known)));
    }
    for (const CLI::App* command : chosen)
        refuse_unknown_words(*command);
}

int report(std::string_view message, int status)
{
    std::fputs(fmt::format("hone: {}\n", message).c_str(), stderr);
    return status;
}

}  // namespace

Subcommand Subcommand::add(const std::string& name, const std::string& help)
{
    return {*app_->add_subcommand(name, help), *exit_status_};
}

void Subcommand::flag(const std::string& name, bool& target, const std::string& help)
{
    app_->add_flag_callback(name, [&target] { target = true; }, help);
}

void Subcommand::option(const std::string& name, const std::string& hint, std::string& target,
                        const std::string& help)
{
    app_->add_option_function<std::string>(
            name, [&target](const std::string& text) { target = text; }, help)
        ->type_name(hint);
}

void Subcommand::option(const std::string& name, const std::string& hint, std::optional<std::string>& target,
                        const std::string& help)
{
    app_->add_option_function<std::string>(
            name, [&target](const std::string& text) { target = text; }, help)
        ->type_name(hint);
}

void Subcommand::option(const std::string& name, const std::string& hint, std::vector<std::string>& target,
                        const std::string& help)
{
    app_->add_option(name, target, help)->type_name(hint)->allow_extra_args(!name.starts_with('-'));
}

void Subcommand::option(const std::string& name, const std::string& hint,
                        std::optional<std::uint64_t>& target, const std::string& help, std::uint64_t least)
{
    const auto read = [&target, name, least](const std::string& text) {
        target = read_number<std::uint64_t>(text);
        if (!target || *target < least)
            throw InputError(
                fmt::format("{} takes a whole number of at least {}, not '{}'", name, least, text));
    };
    app_->add_option_function<std::string>(name, read, help)->type_name(hint);
}

void Subcommand::option(const std::string& name, const std::string& hint, std::optional<double>& target,
                        const std::string& help)
{
    const auto read = [&target, name](const std::string& text) {
        target = read_number<double>(text);
        if (!target || !std::isfinite(*target))
            throw InputError(fmt::format("{} takes a number, not '{}'", name, text));
    };
    app_->add_option_function<std::string>(name, read, help)->type_name(hint);
}

void Subcommand::time_limit(std::optional<double>& target, const std::string& help)
{
    const auto read = [&target](const std::string& text) {
        target = read_number<double>(text);
        if (!target || !std::isfinite(*target) || *target <= 0)
            throw InputError(
                fmt::format("--time-limit takes a number of seconds above zero, not '{}'", text));
    };
    app_->add_option_function<std::string>("--time-limit", read, help)->type_name("SECONDS");
}

void Subcommand::refuse(const std::string& name, const std::string& reason)
{
    const auto fail = [message = fmt::format("{} takes no {}: {}", app_->get_name(), name, reason)](
                          const std::string&) { throw InputError(message); };
    app_->add_option_function<std::string>(name, fail)->take_last()->group("");
}

void Subcommand::option_or(const std::string& name, const std::string& hint, std::string& target,
                           const std::string& bare, const std::string& help)
{
    const auto read = [&target, bare](const CLI::results_t& words) {
        target = words.empty() || words.back().empty() ? bare : words.back();
        return true;
    };
    app_->add_option(name, read, help)->type_name(hint)->expected(0, 1);
}

void Subcommand::require(const std::string& name)
{
    app_->get_option(name)->required();
}

/// Where the values go that are checked and then ignored.
struct Subcommand::UnusedFlags {
    std::vector<std::string> names;
    std::vector<std::string> texts;
    std::optional<std::uint64_t> number;
    std::optional<double> seconds;
    bool quiet = false;
};

void Subcommand::add_unused_flags(UnusedFlags& unused)
{
    const auto lacks = [&](const std::string& name) {
        const bool is_missing = app_->get_option_no_throw(name) == nullptr;
        if (is_missing)
            unused.names.push_back(name);
        return is_missing;
    };
    for (const char* name : {"--db", "--set", "--device", "--strategy"})
        if (lacks(name))
            option(name, "", unused.texts, "");
    if (lacks("--seed"))
        option("--seed", "", unused.number, "");
    if (lacks("--jobs"))
        option("-j,--jobs", "", unused.number, "", 1);
    if (lacks("--max-evals"))
        option("--max-evals", "", unused.number, "", 1);
    if (lacks("--time-limit"))
        time_limit(unused.seconds, "");
    if (lacks("--quiet"))
        flag("-q,--quiet", unused.quiet, "");
    for (const std::string& name : unused.names)
        app_->get_option(name)->group("");
}

void Subcommand::on_run(std::function<int()> action)
{
    const auto unused = std::make_shared<UnusedFlags>();
    add_unused_flags(*unused);
    app_->callback([app = app_, status = exit_status_, unused, run = std::move(action)] {
        const CLI::App* root = app;
        while (root->get_parent() != nullptr)
            root = root->get_parent();
        refuse_unknown_words(*root);
        for (const std::string& name : unused->names)
            if (app->count(name) > 0 && app->count("--quiet") == 0)
                print_note(fmt::format("{} has no effect on {}", name, app->get_name()));
        *status = run();
    });
}

int run_command_line(int argc, char** argv, const std::function<void(Subcommand&)>& add_commands)
{
    CLI::App app("Hone tunes kernels in OpenCL, CUDA and C.", "hone");
    app.set_version_flag("--version", "hone " HONE_VERSION);
    app.allow_extras()->require_subcommand(0, 1);
    int status = -1;
    try {
        Subcommand root(app, status);
        add_commands(root);
        app.parse(argc, argv);
        if (status < 0) {
            refuse_unknown_words(app);
            std::fputs(app.help().c_str(), stderr);
            return exit_bad_input;
        }
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
            return report("cannot write to standard output", exit_failed);
        return status;
    } catch (const CLI::ParseError& error) {
        return error.get_exit_code() == 0
                   ? app.exit(error)
                   : report(std::string(error.what()) + "; see --help", exit_bad_input);
    } catch (const InputError& error) {
        return report(error.what(), exit_bad_input);
    } catch (const std::bad_alloc&) {
        return report("out of memory", exit_failed);
    } catch (const std::exception& error) {
        return report(error.what(), exit_failed);
    }
}

}  // namespace hone::cli
