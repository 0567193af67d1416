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

void require_output(const Text& name, const ArgumentTable& arguments)
{
    if (!arguments.all[arguments.index_of(name)].is_output())
        name.fail(fmt::format("'{}' is not checked; give it 'role: output' or 'role: inout'", name.text));
}

void require_all_outputs(const Location& where, const ArgumentTable& arguments,
                         const std::vector<std::size_t>& covered)
{
    for (std::size_t i = 0; i < arguments.all.size(); ++i)
        if (arguments.all[i].is_output() && std::ranges::count(covered, i) == 0)
            fail_at(where,
                    fmt::format("this reference leaves out the output '{}'; if that needs no check, give it "
                                "'role: scratch'",
                                arguments.all[i].name()));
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
            context.require_fixed(argument.fill->operands, what);
    }
}

/// Without this, the error would be that of an unknown name.
void refuse_outputs_in(const Term& node, const ArgumentTable& arguments)
{
    if (node.is_list || node.text.ends_with(".npy"))
        return;
    for (const std::string& name : parse_formula(node).names())
        if (arguments.element_scope.find(name) == nullptr && std::ranges::count(arguments.names(), name) > 0)
            node.fail(
                fmt::format("an expected value can read inputs and numbers, and '{}' is neither", name));
}

Named<Fill> read_expected_values(const std::vector<spec::Expected>& given, const Location& where,
                                 const ArgumentTable& arguments, Context& context)
{
    Named<Fill> expected;
    std::vector<std::size_t> covered;
    for (const auto& [name, values] : given) {
        require_output(name, arguments);
        if (!values.kind || values.kind->text == "expression")
            refuse_outputs_in(values.operands, arguments);
        covered.push_back(arguments.index_of(name));
        expected.set(name.text, read_expected(values, context, arguments.element_scope));
    }
    require_all_outputs(where, arguments, covered);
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

HostFunction read_host_function(const spec::Host& given, Context& context)
{
    const BuildOptions options = read_options(given, context);
    context.require_fixed(options.expressions(), "a reference");
    SourceRequest request = read_source_request(given, "host", context.folder);
    request.include_folders = options.include_folders;
    request.has_system_headers = true;

    HostFunction host{.source = expand_source(request, {}),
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
    host.timeout_seconds =
        read_seconds(given.timeout_seconds, "timeout_seconds").value_or(host.timeout_seconds);
    return host;
}

void read_reference(const spec::Verify& verify, const ArgumentTable& arguments, Context& context,
                    SourceCache& sources, Verification& verification)
{
    const auto& [reference, where] = verify.reference;
    if (const auto* expected = std::get_if<std::vector<spec::Expected>>(&reference)) {
        verification.expected = read_expected_values(*expected, where, arguments, context);
    } else if (const auto* values = std::get_if<spec::Entries>(&reference)) {
        verification.configuration = read_reference_configuration(*values, context);
    } else if (const auto* kernels = std::get_if<std::vector<spec::Kernel>>(&reference)) {
        verification.kernels = read_kernels(*kernels, arguments, context, sources, true);
        for (const KernelDefinition& kernel : verification.kernels)
            std::ranges::copy(kernel.arguments, std::back_inserter(verification.passed));
        check_reference_arguments(where, arguments, context, verification.passed);
    } else if (const auto* host = std::get_if<spec::Host>(&reference)) {
        verification.host = read_host_function(*host, context);
        verification.passed = arguments.read_args(*host);
        check_reference_arguments(where, arguments, context, verification.passed);
        for (const std::size_t index : verification.passed)
            if (const Argument& base = arguments.all[index].base;
                base.kind == ArgumentKind::local || base.kind == ArgumentKind::sampler)
                fail_at(where,
                        fmt::format("a host function cannot take '{}'; leave it out of 'args'", base.name));
    } else {
        fail_at(verify.location,
                "verify needs a reference: 'expected', 'kernels', 'configuration' or 'host'");
    }
}

void read_reference_types(const spec::Placed<spec::Entries>& types, const ArgumentTable& arguments,
                          Context& context, Verification& verification)
{
    if (verification.kernels.empty() && !verification.host)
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
            require_output(*limit.output, arguments);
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

Verification read_verification(const spec::Verify& verify, const ArgumentTable& arguments, Context& context,
                               SourceCache& sources, bool is_replaced)
{
    if (std::ranges::none_of(arguments.all, &ArgumentDefinition::is_output))
        fail_at(verify.location,
                "there is nothing to verify: no argument has 'role: output' or 'role: inout'");
    Verification verification{.limits = read_limits(verify, arguments, context)};
    for (const Term& name : verify.pairs) {
        require_output(name, arguments);
        verification.pairs.set(name.text, name.location());
    }
    if (is_replaced)
        return verification;
    read_reference(verify, arguments, context, sources, verification);
    if (verify.types)
        read_reference_types(*verify.types, arguments, context, verification);
    return verification;
}

}  // namespace hone::detail
