#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "plan/compiler_input.hpp"
#include "results/report/escape.hpp"
#include "results/report/export.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view header_pattern =
    R"(/* The best configurations that Hone found. Written by `hone export`. */
#ifndef {upper}_INCLUDED
#define {upper}_INCLUDED

#include <stddef.h>
#include <string.h>
{macros}
typedef struct {{
    const char *name;
    const char *text;  /* as the compiler is given it */
    long long integer; /* 0 unless it is an integer or a boolean */
    double number;     /* 0 unless it is a finite number */
}} {prefix}_value;

/* One kernel as it was verified. Its source needs no other file. */
typedef struct {{
    const char *name;
    const char **strings; /* with `string_count`, for clCreateProgramWithSource */
    unsigned string_count;
    const char *options; /* for clBuildProgram */
    unsigned dimensions;
    size_t global_size[3];
    size_t local_size[3]; /* zeros if the driver chooses */
    size_t global_offset[3];
}} {prefix}_kernel_build;

typedef struct {{
    const char *campaign;
    const char *device;    /* CL_DEVICE_NAME */
    const char *variables; /* such as "m=512, n=64" */
    const char *defines;   /* a -D option for each parameter, without the campaign's own defines and options */
    double time_ms;
    const {prefix}_value *values; /* the parameters, the variables, and an entry without a name */
    const {prefix}_kernel_build *kernels; /* in the order of launch; NULL unless exported from the campaign file */
    unsigned kernel_count;
    const char *short_variables; /* without those that a routine has gained, where they have their defaults */
}} {prefix}_winner;

{values}
static const {prefix}_winner {prefix}_table[] = {{
{table}}};

enum {{ {prefix}_count = {count} }};

/* Moves `name` to the part of a device's name that outlasts its driver's updates, and gives that part's length. */
static inline size_t {prefix}_stable_part(const char **name)
{{
    static const char *const starts[] = {{"pthread-", "cpu-", "NVIDIA "}};
    static const char *const ends[] = {{", LLVM ", "(LLVM ", ", ACO", ", DRM ", "(DRM ", ":sramecc", ":xnack"}};
    size_t i, length;
    for (i = 0; i < sizeof starts / sizeof *starts; ++i)
        if (!strncmp(*name, starts[i], strlen(starts[i])))
            *name += strlen(starts[i]);
    length = strlen(*name);
    for (i = 0; i < sizeof ends / sizeof *ends; ++i) {{
        const char *end = strstr(*name, ends[i]);
        if (end && end < *name + length)
            length = strlen(*name) - strlen(end);
    }}
    return length;
}}

static inline int {prefix}_is_same_device(const char *left, const char *right)
{{
    const size_t length = {prefix}_stable_part(&left);
    return length == {prefix}_stable_part(&right) && !strncmp(left, right, length);
}}

/* The first winner that matches, or NULL. A NULL argument matches anything. If none has the device's exact
   name, one may have the name that another version of its driver gave it. */
static inline const {prefix}_winner *{prefix}_find(const char *campaign, const char *device,
    const char *variables)
{{
    const {prefix}_winner *renamed = NULL;
    int i;
    for (i = 0; i < {prefix}_count; ++i) {{
        const {prefix}_winner *winner = &{prefix}_table[i];
        if (campaign && strcmp(campaign, winner->campaign))
            continue;
        if (variables && strcmp(variables, winner->variables) && strcmp(variables, winner->short_variables))
            continue;
        if (!device || !strcmp(device, winner->device))
            return winner;
        if (!renamed && {prefix}_is_same_device(device, winner->device))
            renamed = winner;
    }}
    return renamed;
}}

/* A parameter or variable of a winner, or NULL. */
static inline const {prefix}_value *{prefix}_get(const {prefix}_winner *winner, const char *name)
{{
    const {prefix}_value *value;
    for (value = winner ? winner->values : NULL; value && value->name; ++value)
        if (!strcmp(name, value->name))
            return value;
    return NULL;
}}

#endif
)";

/// Upper or lower case, without the doubled underscores that C++ reserves.
std::string c_name(std::string_view text, bool is_upper)
{
    std::string name;
    for (const char c : to_lower(text)) {
        if (c >= 'a' && c <= 'z')
            name += is_upper ? static_cast<char>(c - 'a' + 'A') : c;
        else if (c >= '0' && c <= '9')
            name += c;
        else if (!name.empty() && name.back() != '_')
            name += '_';
    }
    return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

bool is_finite_number(const Value& value)
{
    return value.is_number() && std::isfinite(value.as_float());
}

std::string c_literal(const Value& value)
{
    if (!is_finite_number(value))
        return c_string(define_text(value));
    // C has no negative literals, and 2^63 does not fit.
    if (value.is_int() && value.as_int() == std::numeric_limits<std::int64_t>::min())
        return "(-9223372036854775807LL - 1)";
    const std::string text = define_text(value);
    return text.starts_with('-') ? "(" + text + ")" : text;
}

std::string build_options(const Configuration& config)
{
    std::vector<std::string> flags;
    for (const auto& [name, value] : config) {
        const std::string text = define_text(value);
        flags.push_back(fmt::format("-D{0}={1}{2}{1}", name, contains(text, " ") ? "\"" : "", text));
    }
    return join(flags, " ");
}

std::string plain_macros(const Winner& winner, const std::string& upper)
{
    std::set<std::string> taken{"", "INCLUDED", "DEFINES"};
    std::string text =
        fmt::format("\n#define {}_DEFINES {}\n", upper, c_string(build_options(winner.config)));
    for (const auto& [name, value] : winner.config) {
        std::string macro = c_name(name, true);
        for (int copy = 2; !taken.insert(macro).second; ++copy)
            macro = c_name(fmt::format("{}_{}", name, copy), true);
        text += fmt::format("#define {}_{} {}\n", upper, macro, c_literal(value));
    }
    return text;
}

std::string value_rows(const Named<Value>& values)
{
    std::string rows;
    for (const auto& [name, value] : values)
        rows += fmt::format("    {{{}, {}, {}, {}}},\n", c_string(name), c_string(define_text(value)),
                            value.is_int() || value.is_bool() ? c_literal(value) : "0",
                            c_literal(is_finite_number(value) ? value.as_float() : 0.0));
    return rows;
}

/// What a program asks for that was written before a routine gained variables. A campaign need not have its
/// routine's name, so the routine is known by its variables.
Variables short_variables(const Variables& variables, const Named<RoutineKind>& routines)
{
    const auto routine = std::ranges::find_if(routines, [&](const auto& kind) {
        return std::ranges::all_of(kind.second.defaults,
                                   [&](const auto& read) { return variables.contains(read.first); });
    });
    if (routine == routines.end())
        return variables;
    const RoutineKind& kind = routine->second;
    Variables kept;
    for (const auto& [name, value] : variables)
        if (std::ranges::count(kind.later_variables, name) == 0 || value != kind.defaults.at(name))
            kept.set(name, value);
    return kept;
}

/// Writes the tables of kernels. A text that several share is written once.
class KernelTables {
public:
    explicit KernelTables(std::string prefix) : prefix_(std::move(prefix)) {}

    [[nodiscard]] const std::string& text() const { return text_; }

    /// Returns the fields `kernels` and `kernel_count`.
    std::string add(const Plan& plan)
    {
        std::string rows;
        for (const Launch& launch : plan.launches) {
            const Program& program = plan.programs[launch.program];
            const CompilerInput input = compiler_input(program);
            std::vector<std::string> strings;
            add_strings(input.prologue, strings);
            add_strings(*program.source, strings);
            Shape global = launch.global, local = launch.local, offset = launch.offset;
            offset.resize(3);
            global.resize(3, 1);
            local.resize(3, local.empty() ? 0 : 1);
            rows += fmt::format("    {{{}, {}, {}, {}, {}, {{{}u}}, {{{}u}}, {{{}u}}}},\n",
                                c_string(launch.kernel),
                                define("char *", "strings", fmt::format("{{{}}}", join(strings, ", "))),
                                strings.size(), c_string(input.options), launch.global.size(),
                                fmt::join(global, "u, "), fmt::join(local, "u, "), fmt::join(offset, "u, "));
        }
        if (rows.empty())
            return "NULL, 0";
        if (!plan.steps.empty())
            rows.insert(0, fmt::format("    /* Note: {}. */\n", steps_left_out));
        return fmt::format("{}, {}", define(prefix_ + "_kernel_build", "kernels", "{\n" + rows + "}"),
                           plan.launches.size());
    }

private:
    /// Returns the name of an array with this content.
    std::string define(std::string_view type, std::string_view kind, const std::string& content)
    {
        const auto [place, is_new] =
            names_.try_emplace(content, fmt::format("{}_{}_{}", prefix_, kind, names_.size()));
        if (is_new)
            text_ += fmt::format("static const {} {}[] = {};\n", type, place->second, content);
        return place->second;
    }

    void add_strings(std::string_view source, std::vector<std::string>& strings)
    {
        constexpr std::size_t longest_c99_string = 4095;
        for (std::size_t at = 0; at < source.size(); at += longest_c99_string) {
            std::string literals;
            for (std::string_view rest = source.substr(at, longest_c99_string); !rest.empty();) {
                const std::size_t size = std::min(rest.find('\n'), rest.size() - 1) + 1;
                literals += "\n    " + c_string(rest.substr(0, size));
                rest.remove_prefix(size);
            }
            strings.push_back(define("char", "text", literals));
        }
    }

    std::string prefix_;
    std::map<std::string, std::string> names_;
    std::string text_;
};

}  // namespace

std::string format_c_header(const std::vector<Winner>& winners, std::string prefix,
                            const std::vector<Plan>& plans, const Named<RoutineKind>& routines)
{
    if (winners.empty())
        throw InputError("there is no winner to write a header for");
    if (prefix.empty()) {
        const std::string& first = winners.front().problem.name;
        const bool is_one_campaign =
            std::ranges::all_of(winners, [&](const Winner& winner) { return winner.problem.name == first; });
        prefix = c_name("hone_" + (is_one_campaign ? first : "winners"), false);
    }
    if (!is_identifier(prefix) || c_name(prefix, true).empty() || !is_identifier(c_name(prefix, true)))
        throw InputError(fmt::format("the prefix '{}' is not a name that C accepts", prefix));
    const std::string upper = c_name(prefix, true);

    std::string values;
    std::string table;
    KernelTables kernels(prefix);
    for (std::size_t i = 0; i < winners.size(); ++i) {
        const Winner& winner = winners[i];
        const ProblemInfo& problem = winner.problem;
        values += fmt::format(
            "static const {0}_value {0}_values_{1}[] = {{\n{2}{3}    {{NULL, NULL, 0, 0.0}},\n}};\n", prefix,
            i, value_rows(winner.config), value_rows(problem.variables));
        if (winner.provisional)
            table += "    /* Provisional: it has not met the final checks. */\n";
        table += fmt::format("    {{{}, {}, {},\n     {}, {:.6g}, {}_values_{}, {},\n     {}}},\n",
                             c_string(problem.name), c_string(problem.device.name),
                             c_string(to_string(problem.variables)), c_string(build_options(winner.config)),
                             std::isfinite(winner.time_ms) ? winner.time_ms : 0.0, prefix, i,
                             plans.empty() ? "NULL, 0" : kernels.add(plans[i]),
                             c_string(to_string(short_variables(problem.variables, routines))));
    }
    return fmt::format(header_pattern, fmt::arg("prefix", prefix), fmt::arg("upper", upper),
                       fmt::arg("macros", winners.size() == 1 ? plain_macros(winners.front(), upper) : ""),
                       fmt::arg("values", kernels.text() + values), fmt::arg("table", table),
                       fmt::arg("count", winners.size()));
}

std::string format_defines(const Configuration& config)
{
    std::vector<std::string> flags;
    for (const auto& [name, value] : config)
        flags.push_back(shell_word(fmt::format("-D{}={}", name, define_text(value))));
    return join(flags, " ");
}

}  // namespace hone::detail
