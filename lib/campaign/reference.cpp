#include "campaign/reference.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/sections.hpp"
#include "campaign/source/signature.hpp"

namespace hone::detail {
namespace {

void require_all_outputs(const Location& where, const ArgumentTable& arguments,
                         const std::vector<std::size_t>& covered)
{
    for (std::size_t i = 0; i < arguments.all.size(); ++i)
        if (arguments.all[i].is_output() && !arguments.all[i].is_ignored &&
            std::ranges::count(covered, i) == 0)
            fail_at(where,
                    fmt::format("this reference leaves out the output '{}'; if that needs no check, give it "
                                "'role: scratch', or list it under 'ignore'",
                                arguments.all[i].name()));
}

void require_shared_input(const ArgumentDefinition& input, const Location& where)
{
    if (!input.parameter.empty())
        fail_at(
            where,
            fmt::format(
                "the reference reads '{}', which must be the same for every configuration, so it "
                "cannot depend on the parameter '{}'; let the reference read another input, or use a 'check'",
                input.name(), input.parameter));
}

void check_reference_arguments(const Location& where, const ArgumentTable& arguments, const Context& context,
                               const std::vector<std::size_t>& passed)
{
    require_all_outputs(where, arguments, passed);
    for (const std::size_t index : passed) {
        const ArgumentDefinition& argument = arguments.all[index];
        const std::string what = fmt::format("the reference takes '{}', which", argument.name());
        context.require_fixed(argument.shape, what);
        context.require_fixed(argument.value.expressions(), what);
        if (argument.fill)
            context.require_fixed(argument.fill->expressions(), what);
        require_shared_input(argument, where);
    }
}

/// Without this, the error would be that of an unknown name.
void refuse_outputs_in(const Term& node, const ArgumentTable& arguments)
{
    if (node.is_list || node.text.ends_with(".npy"))
        return;
    for (const std::string& name : parse_formula(node).names())
        if (const std::string buffer = buffer_behind(name);
            arguments.elements.scope.find(name) == nullptr && !arguments.elements.buffers.contains(buffer) &&
            std::ranges::any_of(arguments.all,
                                [&](const ArgumentDefinition& other) {
                                    return other.name() == buffer && other.base.kind != ArgumentKind::value;
                                }) &&
            !contains(node.text, Scope::length_name(name)))
            node.fail(
                fmt::format("an expected value can read inputs and numbers, and '{}' is neither", name));
}

/// Adds the expected value of one field, which `name` gives after a dot.
void add_expected_field(const Text& name, Fill values, const ArgumentDefinition& output,
                        Named<Fill>& expected)
{
    const Fields& fields = output.base.fields;
    const Text part{name.text.substr(output.name().size() + 1), name.is_plain, name.document, name.position};
    if (fields.empty())
        name.fail(fmt::format("'{}' holds no structs, so it has no fields", output.name()));
    if (!expected.contains(output.name()))
        expected.set(output.name(),
                     {.location = name.location(), .start = output.is_input() ? output.name() : ""});
    Fill& whole = expected.at(output.name());
    if (!whole.path.empty())
        name.fail(fmt::format("the file that is expected in '{}' holds every field", output.name()));
    whole.fields.push_back(fields[part.choice("field", vector_of(fields, &Field::name))]);
    whole.parts.push_back(std::move(values));
}

Named<Fill> read_expected_values(const std::vector<spec::Expected>& given, const Location& where,
                                 const ArgumentTable& arguments, Context& context)
{
    Named<Fill> expected;
    std::vector<std::size_t> covered;
    for (const auto& [name, values] : given) {
        const Text whole{buffer_behind(name.text), name.is_plain, name.document, name.position};
        const ArgumentDefinition& output =
            arguments.all[covered.emplace_back(arguments.index_of_output(whole))];
        if (!values.kind || values.kind->text == "expression")
            refuse_outputs_in(values.operands, arguments);
        Fill fill = read_expected(values, context, arguments.elements);
        for (const std::string& input : fill.arrays())
            require_shared_input(arguments.all[arguments.index_of({input})], fill.location);
        require_shared_input(output, name.location());
        if (output.is_ignored)
            continue;
        if (whole.text != name.text)
            add_expected_field(name, std::move(fill), output, expected);
        else if (output.base.is_struct && (fill.kind != FillKind::file || expected.contains(name.text)))
            name.fail(fmt::format("structs are expected from one file, or field by field: {}.{}: ...",
                                  name.text, output.base.fields[0].name));
        else
            expected.set(name.text, std::move(fill));
    }
    require_all_outputs(where, arguments, covered);
    for (const auto& [name, fill] : expected)
        for (const Field& field : arguments.all[arguments.index_of({name})].base.fields)
            if (!fill.parts.empty() && fill.start.empty() && std::ranges::count(fill.fields, field) == 0)
                fail_at(fill.location,
                        fmt::format("the field '{}.{}' has no expected value; only an inout's fields "
                                    "can be left out, which must then stay as they are",
                                    name, field.name));
    return expected;
}

std::vector<Pin> read_reference_configuration(const spec::Entries& values, Context& context)
{
    const std::vector<std::string> names = vector_of(context.parameters, &Parameter::name);
    return vector_of(values, [&](const spec::Entry& entry) {
        return read_pin(entry.value, entry.name.choice("parameter", names), context);
    });
}

/// The one function that the code defines, apart from `main` and static helpers.
std::string only_function(const Location& where, const std::vector<std::string>& tokens)
{
    std::vector<std::string> all, visible, head;
    for (std::size_t at = 0; at < tokens.size();) {
        if (tokens[at] == "__attribute__") {
            (void)take_bracketed(tokens, ++at, "");
            continue;
        }
        if (!contains("{;}", tokens[at])) {
            head.push_back(tokens[at++]);
            continue;
        }
        const auto has = [&](const char* word) { return std::ranges::count(head, word) > 0; };
        if (has("namespace") && head.size() > 1 && tokens[at] == "{")
            fail_at(where, "host needs the function's name: {source: ..., name: space::function}");
        const auto open = std::ranges::find(head, "(");
        const bool is_body = tokens[at] == "{" && head != std::vector<std::string>{"extern"};
        if (is_body && open != head.end() && open != head.begin() && *(open - 1) != "main" &&
            std::find(head.begin(), open, "=") == open) {
            all.push_back(*(open - 1));
            if (!has("static"))
                visible.push_back(all.back());
        }
        if (is_body)
            (void)take_bracketed(tokens, at, "");
        else
            ++at;
        head.clear();
    }
    if (all.size() != 1 && visible.size() != 1)
        fail_at(where, fmt::format("host needs the function's name: {{source: ..., name: ...}}{}",
                                   all.empty() ? "" : "; the source has " + join(all, ", ")));
    return all.size() == 1 ? all[0] : visible[0];
}

HostFunction read_host_function(const spec::Host& given, Context& context, bool is_check)
{
    const BuildOptions options = read_options(given, context);
    context.require_fixed(options.expressions(), "a reference");
    SourceRequest request = read_source_request(given, is_check ? "check" : "host", context.folder);
    request.include_folders = options.include_folders;
    request.has_system_headers = true;

    HostFunction host{.source = expand_source(request, {}),
                      .is_check = is_check,
                      .options = split(options.evaluate({}), ' '),
                      .location = given.name ? given.name->location() : given.location};
    const std::vector<std::string> tokens = code_tokens(*host.source.text);
    host.name = given.name ? given.name->text : only_function(given.location, tokens);
    std::erase(host.options, "");
    if (!host.source.mentions.has(split(host.name, ':').back()))
        fail_at(host.location, fmt::format("the source has no function '{}'", host.name));

    if (given.is_cpp) {
        host.is_cpp = *given.is_cpp;
    } else if (request.is_inline) {
        host.is_cpp = std::ranges::count(tokens, "restrict") == 0;
        host.may_be_c = host.is_cpp;
    } else {
        host.is_cpp = !request.parts.back().text.ends_with(".c");
    }
    // A wrong output can make a check hang, and each such configuration then takes this long.
    constexpr double check_seconds = 30;
    host.timeout_seconds = read_seconds(given.timeout_seconds, "timeout_seconds")
                               .value_or(is_check ? check_seconds : host.timeout_seconds);
    return host;
}

void read_host(const spec::Host& given, bool is_check, const Location& where, ArgumentTable& arguments,
               Context& context, Verification& verification)
{
    verification.host = read_host_function(given, context, is_check);
    verification.passed = arguments.read_args(given, context);
    if (is_check)
        require_all_outputs(where, arguments, verification.passed);
    else
        check_reference_arguments(where, arguments, context, verification.passed);
    for (const std::size_t index : verification.passed)
        if (const Argument& base = arguments.all[index].base;
            base.kind == ArgumentKind::local || base.kind == ArgumentKind::sampler)
            fail_at(where,
                    fmt::format("a host function cannot take '{}'; leave it out of 'args'", base.name));
}

void read_reference(const spec::Verify& verify, ArgumentTable& arguments, Context& context,
                    SourceCache& sources, Verification& verification)
{
    const auto& [reference, where] = verify.reference;
    if (const auto* expected = std::get_if<std::vector<spec::Expected>>(&reference)) {
        verification.expected = read_expected_values(*expected, where, arguments, context);
    } else if (const auto* values = std::get_if<spec::Entries>(&reference)) {
        verification.configuration = read_reference_configuration(*values, context);
        // Its inputs would hold other random numbers than those of the configurations that it judges.
        for (const ArgumentDefinition& input : arguments.all)
            if (input.is_input() && (!input.fill || input.fill->is_random()))
                require_shared_input(input, where);
    } else if (const auto* kernels = std::get_if<std::vector<spec::Step>>(&reference)) {
        verification.kernels = read_steps(*kernels, arguments, context, sources, true);
        verification.passed = verification.kernels.arguments();
        check_reference_arguments(where, arguments, context, verification.passed);
    } else if (const auto* host = std::get_if<spec::Host>(&reference)) {
        read_host(*host, false, where, arguments, context, verification);
    } else if (const auto* check = std::get_if<spec::Check>(&reference)) {
        read_host(*check, true, where, arguments, context, verification);
    } else {
        fail_at(
            verify.location,
            "verify needs a reference: 'expected', 'kernels', 'configuration' or 'host'; or else a 'check'");
    }
}

void read_reference_types(const spec::Placed<spec::Entries>& types, const ArgumentTable& arguments,
                          Context& context, Verification& verification)
{
    if (verification.kernels.steps.empty() && !verification.host)
        fail_at(types.location, "'types' is for a reference made of 'kernels' or a 'host' function");
    for (const auto& [key, node] : types.value) {
        if (!arguments.all[arguments.index_of(key)].has_type())
            key.fail("a struct or a sampler keeps its type");
        if (std::ranges::count(verification.passed, arguments.index_of(key)) == 0)
            context.notices.push_back(describe_ignored(
                key.location(), "this type", fmt::format("the reference does not take '{}'", key.text)));
        const TypeExpression type = read_type(node, context);
        context.require_fixed(type.name, "a reference");
        verification.types.set(key.text, type);
    }
}

Named<Named<Expression>> read_limits(const spec::Verify& verify, const ArgumentTable& arguments,
                                     Context& context)
{
    for (const spec::Limit& limit : verify.limits)
        if (limit.output)
            std::ignore = arguments.index_of_output(*limit.output);
    Named<Named<Expression>> limits;
    for (const ArgumentDefinition& argument : arguments.all) {
        Named<Expression> own;
        for (const std::string& key : spec::limit_keys) {
            if (const Term* value = verify.limit(argument.name(), key);
                value != nullptr && argument.is_output()) {
                own.set(key, context.expression(*value, key));
                context.require_fixed(own.at(key), "a tolerance");
            }
        }
        if (!own.empty())
            limits.set(argument.name(), std::move(own));
    }
    return limits;
}

}  // namespace

const Term* spec::Verify::limit(const std::string& output, const std::string& key) const
{
    const Term *own = nullptr, *general = nullptr;
    for (const Limit& each : limits) {
        if (each.key != key || (each.output && each.output->text != output))
            continue;
        if (std::exchange(each.output ? own : general, &each.value) != nullptr)
            each.value.fail(fmt::format("'{}' has its {} twice", output, key));
    }
    return own != nullptr ? own : general;
}

Named<Tolerance> Verification::tolerances() const
{
    Named<Tolerance> all;
    for (const auto& entry : limits) {
        const auto value = [&](std::string_view key) -> std::optional<double> {
            const Expression* limit = entry.second.find(key);
            if (limit == nullptr)
                return std::nullopt;
            const double number = number_from(limit->evaluate(), *limit, key);
            if (!std::isfinite(number) || number < 0)
                fail_at(limit->location(), fmt::format("{} must be finite, and 0 or more", key));
            return number;
        };
        all.set(entry.first, {value("rtol"), value("atol"), value("max_ulp"), value("norm_rtol")});
    }
    for (const auto& [name, location] : pairs) {
        Tolerance tolerance = all.contains(name) ? all.at(name) : Tolerance{};
        tolerance.is_pair = true;
        all.set(name, tolerance);
    }
    return all;
}

Verification read_verification(const spec::Verify& verify, ArgumentTable& arguments, Context& context,
                               SourceCache& sources, bool is_replaced)
{
    if (std::ranges::none_of(arguments.all, &ArgumentDefinition::is_output))
        fail_at(verify.location,
                "there is nothing to verify: no argument has 'role: output' or 'role: inout'");
    Verification verification{.limits = read_limits(verify, arguments, context)};
    for (const Term& name : verify.pairs) {
        std::ignore = arguments.index_of_output(name);
        verification.pairs.set(name.text, name.location());
    }
    verification.answers = read_answers(verify, arguments, context);
    verification.also = read_other_sizes(verify, context);
    if (is_replaced)
        return verification;
    read_reference(verify, arguments, context, sources, verification);
    if (verification.has_check())
        refuse_comparisons(verify, context);
    if (verify.types)
        read_reference_types(*verify.types, arguments, context, verification);
    return verification;
}

}  // namespace hone::detail
