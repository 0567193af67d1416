#include "campaign/init/survey.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/campaign.hpp"
#include "campaign/init/guessed_arguments.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

/// Of each of the two searches through other values. A build takes up to a second.
constexpr std::size_t max_changes_tried = 24;

struct MissedName {
    std::string name;
    bool is_type = false;
};

/// In the words of clang, on which every known OpenCL compiler is built.
std::vector<MissedName> missed_names_in(const std::string& log)
{
    std::vector<MissedName> names;
    for (const std::string& line : split(log, '\n'))
        for (const std::string_view words : {"undeclared identifier '", "unknown type name '"})
            if (const std::size_t at = line.find(words); at != std::string::npos)
                names.push_back({split(line.substr(at + words.size()), '\'')[0], contains(words, "type")});
    return names;
}

/// Whether arguments that fit one kernel fit the other.
bool have_alike_parameters(const ProgramDescription& left, const ProgramDescription& right)
{
    const auto form = [](const ParameterDescription& parameter) {
        const ArgumentKind kind =
            parameter.kind == ArgumentKind::constant ? ArgumentKind::buffer : parameter.kind;
        return std::tuple(kind, parameter.type ? std::optional(parameter.type->scalar) : std::nullopt,
                          kind == ArgumentKind::value ? parameter.type_bytes : 0);
    };
    return std::ranges::equal(left.parameters, right.parameters, {}, form, form);
}

/// The size that a campaign gives this value. Zero if it is not valid.
std::size_t bytes_of_value(const std::string& definition, const Sketch& sketch, const GuessedSpace& space)
{
    std::string variables = sketch.size_name() + ": 1";
    for (const GuessedParameter& parameter : space.parameters())
        variables += fmt::format(", {}: {}", parameter.name, parameter.usual().to_string());
    try {
        const auto problem =
            CampaignFile::parse(fmt::format("variables: {{{}}}\narguments: {{value: {}}}\n"
                                            "kernels: [{{code: kernel k, name: k, global: 1}}]",
                                            variables, definition),
                                "")
                .bind({}, {}, 0);
        return problem->plan(problem->default_config()).arguments.at(0).value.size();
    } catch (const InputError&) {
        return 0;
    }
}

/// A number times some parameters and over others.
struct Monomial {
    std::uint64_t numerator = 1;
    std::uint64_t denominator = 1;
    std::vector<std::string> factors;
    std::vector<std::string> divisors;

    [[nodiscard]] std::string text() const
    {
        const std::uint64_t common = std::gcd(numerator, denominator);
        std::vector<std::string> above = factors, below = divisors;
        if (numerator > common || above.empty())
            above.insert(above.begin(), std::to_string(numerator / common));
        if (denominator > common)
            below.push_back(std::to_string(denominator / common));
        below.insert(below.begin(), join(above, " * "));
        return join(below, " // ");
    }
};

}  // namespace

SourceSurvey::SourceSurvey(Sketch& sketch, std::shared_ptr<const std::string> source, AskCompiler ask)
    : sketch_(sketch), source_(std::move(source)), tokens_(code_tokens(*source_)), ask_(std::move(ask)),
      suspects_(sketch.outline.open_macros)
{
    // What the preprocessor itself tests is certain.
    std::erase_if(sketch.outline.open_macros,
                  [](const OpenMacro& macro) { return !macro.is_tested && macro.fallback.empty(); });
}

ProgramDescription SourceSurvey::describe(const Configuration& changes)
{
    const GuessedSpace space(sketch_);
    Program program{.source = source_, .options = "-w"};
    for (const auto& [name, text] : space.defines())
        program.defines.set(name, text == sketch_.size_name() ? std::to_string(sketch_.size()) : text);
    for (const GuessedParameter& parameter : space.parameters())
        if (const std::string& name = parameter.name;
            std::ranges::count(sketch_.outline.open_macros, name, &OpenMacro::name) > 0)
            program.defines.set(name,
                                define_text(changes.contains(name) ? changes.at(name) : parameter.usual()));
    const std::string key = program.key() + sketch_.kernel.name;
    if (!answers_.contains(key))
        answers_[key] = ask_(program, sketch_.kernel.name);
    return answers_[key];
}

void SourceSurvey::add_macro(const std::string& name, bool is_type)
{
    if (std::ranges::count(suspects_, name, &OpenMacro::name) == 0)
        suspects_.push_back({.name = name, .is_in_code = true});
    OpenMacro macro = *std::ranges::find(suspects_, name, &OpenMacro::name);
    macro.is_type |= is_type;
    // What stands before a type is a qualifier, and that of a pointer is most likely its address space.
    for (std::size_t at = 0; at + 3 < tokens_.size(); ++at) {
        const std::size_t type = at + (tokens_[at + 1] == "const" ? 2 : 1);
        if (tokens_[at] == name &&
            (tokens_[type] == "void" || parse_opencl_type(sketch_.resolved(tokens_[type]))))
            sketch_.qualifiers.set(name, tokens_[type + 1] == "*" ? "global" : "");
    }
    std::vector<OpenMacro>& macros = sketch_.outline.open_macros;
    macros.push_back(std::move(macro));
    std::ranges::stable_sort(macros, {}, [&](const OpenMacro& each) {
        return std::ranges::find(suspects_, each.name, &OpenMacro::name);
    });
}

bool SourceSurvey::add_missed_macros(const std::string& log)
{
    const std::vector<OpenMacro>& macros = sketch_.outline.open_macros;
    const std::size_t known = macros.size();
    const auto is_new = [&](const std::string& name) {
        return std::ranges::count(macros, name, &OpenMacro::name) == 0;
    };
    const auto is_used_bare = [&](const std::string& name) {
        return std::ranges::adjacent_find(tokens_, [&](const std::string& token, const std::string& next) {
                   return token == name && next != "(";
               }) != tokens_.end();
    };
    // After a declaration whose type it misses, the compiler also misses what that would have declared.
    const std::vector<MissedName> missed = missed_names_in(log);
    for (const auto& [name, is_type] : missed) {
        const auto suspect = std::ranges::find(suspects_, name, &OpenMacro::name);
        const bool is_suspect = suspect != suspects_.end();
        const bool is_pasted = !is_suspect && std::ranges::count(tokens_, name) == 0;
        const bool may_declare = is_type || is_pasted || (is_suspect && suspect->is_type);
        if (is_new(name) && (is_suspect || (&name == &missed[0].name && is_used_bare(name))))
            add_macro(name, is_type);
        // As in `floatWIDTH`.
        for (const OpenMacro& part : is_pasted ? suspects_ : std::vector<OpenMacro>{})
            if (is_new(part.name) && name.ends_with(part.name))
                add_macro(part.name, false);
        if (may_declare)
            break;
    }
    return macros.size() > known;
}

ProgramDescription SourceSurvey::describe_with_macros(const Configuration& changes)
{
    for (;;)
        if (ProgramDescription build = describe(changes);
            !build.build_error || !add_missed_macros(*build.build_error))
            return build;
}

std::vector<Configuration> SourceSurvey::single_changes() const
{
    std::vector<Configuration> changes;
    for (const GuessedSpace space(sketch_); const GuessedParameter& parameter : space.parameters())
        for (const Value& value : parameter.values)
            if (value != parameter.usual())
                changes.push_back({{parameter.name, value}});
    return changes;
}

const ProgramDescription& SourceSurvey::find_build()
{
    usual_ = describe_with_macros({});
    const std::vector<Configuration> changes = single_changes();
    for (std::size_t i = 0; usual_.build_error && i < std::min(changes.size(), max_changes_tried); ++i) {
        if (ProgramDescription other = describe_with_macros(changes[i]); !other.build_error) {
            const auto& [name, value] = *changes[i].begin();
            sketch_.defaults.set(name, value);
            usual_ = std::move(other);
        }
    }
    return usual_;
}

void SourceSurvey::read_signature()
{
    const GuessedSpace space(sketch_);
    std::vector<DeclaredArgument> arguments;
    for (const ParameterDescription& parameter : usual_.parameters) {
        const ArgumentKind kind = parameter.kind;
        DeclaredArgument argument{.name = parameter.name,
                                  .type = parameter.type_name,
                                  .space = kind == ArgumentKind::buffer     ? "global"
                                           : kind == ArgumentKind::constant ? "constant"
                                           : kind == ArgumentKind::local    ? "local"
                                                                            : "",
                                  .is_const = parameter.is_const,
                                  .is_write_only = parameter.is_write_only};
        argument.is_pointer = !argument.space.empty();
        // A type that is a parameter stays one.
        const auto written =
            std::ranges::find(sketch_.kernel.arguments, parameter.name, &DeclaredArgument::name);
        if (written != sketch_.kernel.arguments.end() && space.has_parameter(sketch_.resolved(written->type)))
            argument.type = written->type;
        else if (parameter.type && parameter.type->name() != parameter.type_name)
            sketch_.outline.aliases[parameter.type_name] = {parameter.type->name()};
        else if (!parameter.type)
            sketch_.type_bytes[parameter.type_name] = parameter.type_bytes;
        arguments.push_back(std::move(argument));
    }
    sketch_.kernel.arguments = std::move(arguments);
    // Unions, attributes and the branches of an #if can all make a struct other than it reads.
    for (const DeclaredArgument& argument : sketch_.kernel.arguments) {
        const auto bytes = sketch_.type_bytes.find(argument.type);
        if (!argument.is_pointer && bytes != sketch_.type_bytes.end() && bytes->second > 0 &&
            bytes->second != bytes_of_value(guess_argument(sketch_, space, argument), sketch_, space)) {
            sketch_.outline.aliases.erase(argument.type);
            sketch_.outline.structs.erase(argument.type);
        }
    }
}

void SourceSurvey::try_switches()
{
    std::size_t tried = 0;
    for (const Configuration& change : single_changes()) {
        const auto& [name, value] = *change.begin();
        const auto macro = std::ranges::find(suspects_, name, &OpenMacro::name);
        if (macro == suspects_.end() || !macro->is_tested || ++tried > max_changes_tried)
            continue;
        // A value that does not build may do so beside other values.
        const ProgramDescription other = describe_with_macros(change);
        if (!other.build_error && !have_alike_parameters(usual_, other))
            sketch_.unfit_values[name].push_back(value);
        else if (std::ranges::count(other.parameters, ArgumentKind::constant, &ParameterDescription::kind) >
                 0)
            sketch_.may_take_constant = true;
    }
}

bool SourceSurvey::has_right_local() const
{
    const GuessedSpace space(sketch_);
    const std::vector<std::string>& sides = sketch_.kernel.required_local_size;
    Scope scope;
    for (const GuessedParameter& parameter : space.parameters())
        scope.set_constant(parameter.name, parameter.usual());
    try {
        return std::ranges::equal(
            sides, usual_.required_local, [&](const std::string& side, std::uint64_t size) {
                return Formula::parse(space.as_expression(split(side, ' '))).bind(scope).evaluate() ==
                       Value(size);
            });
    } catch (const InputError&) {
        return false;
    }
}

void SourceSurvey::read_required_group()
{
    const Shape& required = usual_.required_local;
    if (required.empty())
        sketch_.kernel.required_local_size.clear();
    // The text is not enough where an #if chooses among definitions, so it must be the only one.
    const bool has_switches = std::ranges::any_of(sketch_.outline.open_macros, &OpenMacro::is_tested);
    if (required.empty() ||
        (has_right_local() && !has_switches &&
         std::ranges::all_of(required.begin() + std::min<std::ptrdiff_t>(sketch_.dimensions(), 3),
                             required.end(), [](std::uint64_t side) { return side == 1; })))
        return;

    std::vector<Monomial> sides = vector_of(required, [](std::uint64_t side) { return Monomial{side}; });
    for (const GuessedSpace space(sketch_); const GuessedParameter& parameter : space.parameters()) {
        // The last value that builds stands for all.
        Shape changed;
        Value value;
        for (auto other = parameter.values.rbegin(); other != parameter.values.rend() && changed.empty();
             ++other)
            if (value = *other; value != parameter.usual())
                changed = describe({{parameter.name, value}}).required_local;
        if (changed.empty() || changed == required)
            continue;
        const std::uint64_t from = parameter.usual().as_int(), to = value.as_int();
        std::vector<Monomial> extended = sides;
        bool is_product = from > 0 && to > 0;
        for (std::size_t axis = 0; axis < sides.size(); ++axis) {
            if (changed[axis] * from == required[axis] * to) {
                extended[axis].factors.push_back(parameter.name);
                extended[axis].denominator *= from;
            } else if (changed[axis] * to == required[axis] * from) {
                extended[axis].divisors.push_back(parameter.name);
                extended[axis].numerator *= from;
            } else {
                is_product &= changed[axis] == required[axis];
            }
        }
        if (is_product)
            sides = std::move(extended);
        else
            sketch_.unfit_values[parameter.name] = parameter.values;
    }
    sketch_.required_local = vector_of(sides, &Monomial::text);
}

void SourceSurvey::read_kernel()
{
    try_switches();
    read_signature();
    read_required_group();
}

}  // namespace hone::detail
