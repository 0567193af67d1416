#include "campaign/host.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "campaign/options.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

/// Valid as C and as C++. The pragmas follow the user's code so that they judge the call alone.
constexpr std::string_view host_driver = R"(
#undef main
#line 1 "<the call made from args>"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* It must not outlive a tuner that is killed. */
__attribute__((constructor)) static void hone_die_with_parent(void) { prctl(PR_SET_PDEATHSIG, 9); }

static void* hone_transfer(const char* path, void* data, size_t size)
{
    FILE* file = fopen(path, data ? "wb" : "rb");
    const int is_writing = data != NULL;
    if (!data)
        data = malloc(size);
    if (!file || !data || (is_writing ? fwrite(data, 1, size, file) : fread(data, 1, size, file)) != size ||
        fclose(file) != 0) {
        perror(path);
        exit(75);
    }
    return data;
}

#pragma GCC diagnostic error "-Wconversion"
#pragma GCC diagnostic error "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#ifdef __cplusplus
template <size_t Size>
struct hone_record {
    void* data;
    template <class T>
    operator T*() const
    {
        static_assert(sizeof(T) == Size, "this struct's size differs from the argument's");
        return static_cast<T*>(data);
    }
};
#define HONE_RECORD(data, size) hone_record<size>{data}
#else
#define HONE_RECORD(data, size) data
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#endif
)";

static_assert(CheckProgram::machine_failed == 75, "the driver's text has this exit code");

std::string_view c_type(Scalar scalar)
{
    constexpr std::array<std::string_view, 11> names{"int8_t",  "uint8_t",  "int16_t", "uint16_t",
                                                     "int32_t", "uint32_t", "int64_t", "uint64_t",
                                                     "",        "float",    "double"};
    return names[static_cast<std::size_t>(scalar)];
}

/// The program takes two words for each argument: a path to read, and a path to write or, for a check, its
/// size.
std::string host_program(const HostFunction& function, const std::vector<HostArgument>& arguments)
{
    using Passing = HostArgument::Passing;
    std::string before, after;
    std::vector<std::string> passed;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const HostArgument& argument = arguments[i];
        if (argument.passing == Passing::null) {
            passed.emplace_back("NULL");
            continue;
        }
        const auto name_of = [&](std::size_t index) {
            return fmt::format("hone_{}_{}", index + 1,
                               is_identifier(argument.name) ? argument.name : "value");
        };
        const std::string name = name_of(i);
        const std::string size = function.is_check
                                     ? fmt::format("strtoull(hone_paths[{}], NULL, 10)", 2 * i + 2)
                                     : std::to_string(argument.data.bytes.size());
        // An argument that is passed twice is one array, as it is on the device.
        const std::size_t first =
            std::ranges::find(arguments, argument.name, &HostArgument::name) - arguments.begin();
        const std::string data =
            first < i && is_identifier(argument.name)
                ? name_of(first)
                : fmt::format("hone_transfer(hone_paths[{}], NULL, {})", 2 * i + 1, size);
        before += fmt::format(
            "    {0}* {1} = ({0}*){2};\n",
            argument.passing == Passing::record ? "void" : c_type(argument.data.type.scalar), name, data);
        if (argument.is_result && !function.is_check)
            after += fmt::format("    hone_transfer(hone_paths[{}], {}, {});\n", 2 * i + 2, name, size);
        if (argument.passing == Passing::record)
            passed.push_back(fmt::format("HONE_RECORD({}, {})", name, argument.data.shape.back()));
        else
            passed.push_back(argument.passing == Passing::value ? "*" + name : name);
    }
    std::string call = fmt::format("{}({});\n", function.name, join(passed, ", "));
    if (function.is_check)
        call = fmt::format("const long long hone_verdict = {}    if (hone_verdict != 0)\n"
                           "        fprintf(stderr, \"it returned %lld\\n\", hone_verdict);\n",
                           call);
    const std::string code = function.is_check ? fmt::format("hone_verdict == 0 ? {} : {}",
                                                             CheckProgram::accepted, CheckProgram::rejected)
                                               : "0";
    return fmt::format("#define main hone_replaced_main\n{}{}\nint main(int hone_count, char** hone_paths)\n"
                       "{{\n    (void)hone_count;\n{}    {}{}    return {};\n}}\n",
                       *function.source.text, host_driver, before, call, after, code);
}

std::string shortened_log(std::string_view log)
{
    constexpr std::size_t longest = 4000;
    log = trim(log);
    return log.empty() ? ""
                       : fmt::format("\n{}{}", log.substr(0, longest), log.size() > longest ? "..." : "");
}

[[noreturn]] void fail_in_host(const HostFunction& function, std::string_view cause, std::string_view log)
{
    throw InputError(
        describe(function.location, fmt::format("the {} '{}' {}", function.is_check ? "check" : "reference",
                                                function.name, cause)) +
        shortened_log(log));
}

/// $CXX or $CC as words, else the system's compiler.
std::vector<std::string> host_compiler(bool is_cpp)
{
    std::vector<std::string> words = split(environment_variable(is_cpp ? "CXX" : "CC").value_or(""), ' ');
    std::erase(words, "");
    if (words.empty())
        words = {is_cpp ? "c++" : "cc"};
    return words;
}

CommandResult compile_host_program(const HostFunction& function, bool is_cpp, std::string_view text,
                                   const std::string& program)
{
    const std::string source = program + (is_cpp ? ".cpp" : ".c");
    write_file(source, text);
    const char* variable = is_cpp ? "CXX" : "CC";
    Command command{host_compiler(is_cpp)};
    std::vector<std::string>& words = command.arguments;
    // Without contraction, the answer is the same with and without fused multiply-add.
    words.insert(words.end(), {"-O2", "-ffp-contract=off", "-o", program, source});
    words.insert(words.end(), function.options.begin(), function.options.end());
    words.emplace_back("-lm");

    constexpr double limit_seconds = 300;
    try {
        return run_command(command, limit_seconds);
    } catch (const MachineError& error) {
        fail_in_host(function, fmt::format("needs a compiler; install one, or set {}", variable),
                     error.what());
    }
}

void build_host_program(const HostFunction& function, std::string_view text, const std::string& program)
{
    const auto is_built = [](const CommandResult& result) {
        return !result.timed_out && result.exit.is_success();
    };
    const CommandResult built = compile_host_program(function, function.is_cpp, text, program);
    if (is_built(built))
        return;
    // C cannot check a struct's size, and would hide that mistake.
    const bool tries_c =
        function.may_be_c && !built.timed_out && !contains(built.err, "struct's size differs");
    if (!tries_c || !is_built(compile_host_program(function, false, text, program)))
        fail_in_host(function,
                     fmt::format("does not compile, or does not take what 'args' lists{}",
                                 function.is_check ? " and return an integer" : ""),
                     built.err);
}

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

CheckProgram build_check(const HostFunction& function, const std::vector<HostArgument>& arguments)
{
    const TemporaryFolder folder("hone-check");
    const std::string program = folder.path() / "program";
    build_host_program(function, host_program(function, arguments), program);
    const std::string content = read_file(program);
    const auto bytes = std::as_bytes(std::span(content));
    return {function.name, {bytes.begin(), bytes.end()}, function.timeout_seconds};
}

void call_host_function(const HostFunction& function, std::vector<HostArgument>& arguments)
{
    const TemporaryFolder folder("hone-reference");
    const auto file = [&](std::string_view stem, std::size_t number) {
        return (folder.path() / fmt::format("{}{}", stem, number)).string();
    };
    build_host_program(function, host_program(function, arguments), file("program", 0));

    Command command{.arguments = {file("program", 0)}};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Bytes& bytes = arguments[i].data.bytes;
        write_file(file("in", i), {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        command.arguments.insert(command.arguments.end(), {file("in", i), file("out", i)});
    }

    const CommandResult ran = run_command(command, function.timeout_seconds);
    if (ran.timed_out)
        fail_in_host(function,
                     fmt::format("did not end within {} s; if it needs longer, raise its timeout_seconds",
                                 function.timeout_seconds),
                     ran.err);
    if (ran.exit.code == CheckProgram::machine_failed)
        throw MachineError("cannot exchange arrays with the host reference:" + shortened_log(ran.err));
    if (!ran.exit.is_success())
        fail_in_host(function, "ended with " + ran.exit.to_string(), ran.err);

    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!arguments[i].is_result)
            continue;
        std::error_code ignored;
        Bytes& bytes = arguments[i].data.bytes;
        if (std::filesystem::file_size(file("out", i), ignored) != bytes.size())
            fail_in_host(function, "ended the program instead of returning", ran.err);
        const std::string content = read_file(file("out", i));
        std::ranges::copy(std::as_bytes(std::span(content)), bytes.begin());
    }
}

}  // namespace hone::detail
