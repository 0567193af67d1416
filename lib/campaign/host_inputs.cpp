#include <algorithm>

#include "base/hash.hpp"
#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "campaign/host.hpp"
#include "campaign/source/given_macros.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

std::string digest_if_file(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) ? digest(read_file(path)) + "\n" : "";
}

/// Nothing for the system's own compiler without flags, by whatever name.
std::string describe_host_compiler(bool is_cpp)
{
    const auto path_of = [](const std::string& name) {
        std::error_code ignored;
        return fs::canonical(contains(name, "/") ? fs::path(name) : find_program(name).value_or(""), ignored);
    };
    const std::vector<std::string> words = host_compiler(is_cpp);
    if (words.size() == 1 && path_of(words[0]) == path_of(is_cpp ? "c++" : "cc"))
        return "";
    return join(words, " ") + "\n" + digest_if_file(path_of(words[0]));
}

/// The files of a rule that `cc -MM` wrote.
std::vector<std::string> prerequisites(std::string_view rule)
{
    std::vector<std::string> names(1);
    for (std::size_t i = 0; i < rule.size(); ++i) {
        const bool is_escaped = (rule[i] == '\\' || rule[i] == '$') && i + 1 < rule.size();
        i += is_escaped ? 1 : 0;
        if (rule[i] == '\n' || (rule[i] == ' ' && !is_escaped))
            names.emplace_back();
        else
            names.back() += rule[i];
    }
    return names;
}

/// The headers that the compiler reads from outside its own folders.
std::vector<std::string> host_headers(const HostFunction& function, bool is_cpp)
{
    // The compiler does not list what it finds in a system folder, so the user's become plain ones.
    std::vector<std::string> folders;
    for (const char* variable : {"CPATH", is_cpp ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH"})
        if (const auto list = environment_variable(variable))
            folders.push_back(*list);
    Command command{host_compiler(is_cpp),
                    {{"CPATH", join(folders, ":")}, {"C_INCLUDE_PATH", ""}, {"CPLUS_INCLUDE_PATH", ""}}};
    std::vector<std::string>& words = command.arguments;
    words.insert(words.end(), function.options.begin(), function.options.end());
    if (words.size() == 1 && folders.empty())
        return {};
    for (std::string& word : words)
        for (const std::string_view option : {"-isystem", "-idirafter"})
            if (word.starts_with(option))
                word.replace(0, option.size(), "-I");

    const TemporaryFolder folder("hone-reference");
    const std::string source = folder.path() / (is_cpp ? "reference.cpp" : "reference.c");
    write_file(source, *function.source.text);
    words.insert(words.begin() + std::ssize(host_compiler(is_cpp)), {"-O2", "-MM", "-MG", source});
    try {
        std::vector<std::string> names = prerequisites(run_command(command, 60).out);
        // The source has a digest already, and files of the system's are the compiler's own.
        std::erase_if(names, [&](const std::string& name) {
            return name == source || name.starts_with("/usr/include/") || name.starts_with("/usr/lib/");
        });
        std::erase_if(names, [](const std::string& name) { return name.empty() || name.ends_with(':'); });
        for (std::string& name : names)
            name = digest_if_file(name);
        return names;
    } catch (const MachineError&) {
        // Whoever needs the reference's answer reports the missing compiler.
        return {};
    }
}

/// Sources, objects, libraries and files of options that the command line names.
std::vector<std::string> host_operands(const HostFunction& function, bool is_cpp)
{
    std::string line = join(std::span<const std::string>(host_compiler(is_cpp)).subspan(1), " ") + " " +
                       join(function.options, " ");
    std::ranges::replace_if(line, [](char letter) { return letter == ',' || letter == '@'; }, ' ');
    std::vector<std::string> names = split(line, ' '), folders = option_operands(line, "-L");
    if (const auto list = environment_variable("LIBRARY_PATH"))
        std::ranges::copy(split(*list, ':'), std::back_inserter(folders));
    for (const std::string& library : option_operands(line, "-l"))
        for (const fs::path folder : folders)
            for (const char* ending : {".so", ".a"})
                names.push_back(folder /
                                (library.starts_with(':') ? library.substr(1) : "lib" + library + ending));
    for (std::string& name : names)
        name = digest_if_file(name);
    return names;
}

}  // namespace

std::string describe_host_inputs(const HostFunction& function)
{
    std::string text;
    for (const bool is_cpp : {false, true})
        if (is_cpp == function.is_cpp || (!is_cpp && function.may_be_c))
            text += describe_host_compiler(is_cpp) + join(host_headers(function, is_cpp), "") +
                    join(host_operands(function, is_cpp), "");
    return text;
}

}  // namespace hone::detail
