#include "campaign/reference.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/sections.hpp"
#include "campaign/source/signature.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

void require_output(const Yaml& name, const ArgumentTable& arguments)
{
    if (!arguments.all[arguments.index_of(name)].is_output())
        name.fail(fmt::format("'{}' is not checked; give it 'role: output' or 'role: inout'", name.scalar));
}

void require_all_outputs(const Yaml& where, const ArgumentTable& arguments,
                         const std::vector<std::size_t>& covered)
{
    for (std::size_t i = 0; i < arguments.all.size(); ++i)
        if (arguments.all[i].is_output() && std::ranges::count(covered, i) == 0)
            where.fail(
                fmt::format("this reference leaves out the output '{}'; if that needs no check, give it "
                            "'role: scratch'",
                            arguments.all[i].name()));
}

void check_reference_arguments(const Yaml& where, const ArgumentTable& arguments, const Context& context,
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
void refuse_outputs_in(const Yaml& node, const ArgumentTable& arguments)
{
    if (!node.is_scalar() || node.scalar.ends_with(".npy"))
        return;
    for (const std::string& name : parse_formula(node).names())
        if (arguments.element_scope.find(name) == nullptr && std::ranges::count(arguments.names(), name) > 0)
            node.fail(
                fmt::format("an expected value can read inputs and numbers, and '{}' is neither", name));
}

Named<Fill> read_expected_values(const YamlEntry& entry, const ArgumentTable& arguments, Context& context)
{
    Named<Fill> expected;
    std::vector<std::size_t> covered;
    for (const auto& [key, node] : entry.value.map("expected")) {
        require_output(key, arguments);
        const Yaml* expression = node.find("expression");
        refuse_outputs_in(expression != nullptr ? *expression : node, arguments);
        covered.push_back(arguments.index_of(key));
        expected.set(key.scalar, read_expected(node, context, arguments.element_scope));
    }
    require_all_outputs(entry.key, arguments, covered);
    return expected;
}

std::vector<Pin> read_reference_configuration(const Yaml& node, Context& context)
{
    std::vector<Pin> pins;
    if (node.scalar == "default")
        return pins;
    std::vector<std::string> names;
    names.reserve(context.parameters.size());
    for (const Parameter& parameter : context.parameters)
        names.push_back(parameter.name);
    for (const auto& [key, value] : node.map("configuration"))
        pins.push_back(read_pin(value, key.choice("parameter", names), context));
    return pins;
}

/// The one function that the code defines, apart from `main` and static helpers.
std::string only_function(const Yaml& node, const std::vector<std::string>& tokens)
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
            node.fail("host needs the function's name: {source: ..., name: space::function}");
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
        node.fail(fmt::format("host needs the function's name: {{source: ..., name: ...}}{}",
                              all.empty() ? "" : "; the source has " + join(all, ", ")));
    return all.size() == 1 ? all[0] : visible[0];
}

HostFunction read_host_function(const Yaml& node, Context& context)
{
    node.allow_keys("host", {"source", "code", "name", "args", "language", "options", "timeout_seconds"});
    const BuildOptions options = read_options(node, context);
    context.require_fixed(options.expressions(), "a reference");
    SourceRequest request = read_source_request(node, "host", context.folder);
    request.include_folders = options.include_folders;
    request.has_system_headers = true;

    const Yaml* name = node.find("name");
    HostFunction host{.source = expand_source(request, {}),
                      .options = split(options.evaluate({}), ' '),
                      .location = (name != nullptr ? *name : node).location()};
    const std::vector<std::string> tokens = code_tokens(*host.source.text);
    host.name = name != nullptr ? name->text("a function's name") : only_function(node, tokens);
    std::erase(host.options, "");
    if (!host.source.mentions.has(split(host.name, ':').back()))
        fail_at(host.location, fmt::format("the source has no function '{}'", host.name));

    if (const Yaml* language = node.find("language")) {
        host.is_cpp = language->choice("language", {"c", "c++"}) == 1;
    } else if (request.is_inline) {
        host.is_cpp = std::ranges::count(tokens, "restrict") == 0;
        host.may_be_c = host.is_cpp;
    } else {
        host.is_cpp = !request.parts.back().scalar.ends_with(".c");
    }
    host.timeout_seconds = read_seconds(node, "timeout_seconds").value_or(host.timeout_seconds);
    return host;
}

void read_reference(const YamlEntry& entry, const ArgumentTable& arguments, Context& context,
                    SourceCache& sources, Verification& verification)
{
    const auto& [key, node] = entry;
    if (key.scalar == "expected") {
        verification.expected = read_expected_values(entry, arguments, context);
    } else if (key.scalar == "configuration") {
        verification.configuration = read_reference_configuration(node, context);
    } else if (key.scalar == "kernels") {
        verification.kernels = read_kernels(node, arguments, context, sources, true);
        std::vector<std::size_t> passed;
        for (const KernelDefinition& kernel : verification.kernels)
            std::ranges::copy(kernel.arguments, std::back_inserter(passed));
        check_reference_arguments(key, arguments, context, passed);
    } else {
        const Yaml host = respelt_host(node);
        verification.host = read_host_function(host, context);
        verification.host_arguments = arguments.read_args(host);
        check_reference_arguments(key, arguments, context, verification.host_arguments);
        for (const std::size_t index : verification.host_arguments)
            if (const Argument& base = arguments.all[index].base;
                base.kind == ArgumentKind::local || base.kind == ArgumentKind::sampler)
                key.fail(fmt::format("a host function cannot take '{}'; leave it out of 'args'", base.name));
    }
}

void read_reference_types(const Yaml& map, const ArgumentTable& arguments, Context& context,
                          Verification& verification)
{
    if (verification.kernels.empty() && !verification.host)
        map.fail("'types' is for a reference made of 'kernels' or a 'host' function");
    for (const auto& [key, node] : map.map("types")) {
        if (!arguments.all[arguments.index_of(key)].has_type())
            key.fail("a struct or a sampler keeps its type");
        const auto is_among = [index = arguments.index_of(key)](const std::vector<std::size_t>& passed) {
            return std::ranges::count(passed, index) > 0;
        };
        if (!is_among(verification.host_arguments) &&
            std::ranges::none_of(verification.kernels, is_among, &KernelDefinition::arguments))
            context.note_unused(key, "this type",
                                fmt::format("the reference does not take '{}'", key.scalar));
        const TypeExpression type = read_type(node, context);
        context.require_fixed(type.name, "a reference");
        verification.types.set(key.scalar, type);
    }
}

const std::vector<std::string>& verify_keys()
{
    static const std::vector<std::string> keys{"expected", "kernels", "configuration", "host",      "types",
                                               "rtol",     "atol",    "max_ulp",       "norm_rtol", "pairs"};
    return keys;
}

/// The map of `y: {atol: ...}`, or null.
const Yaml* limits_under_name(const Yaml& section, const std::string& output)
{
    return std::ranges::count(verify_keys(), output) == 0 ? section.find(output) : nullptr;
}

void check_verify_keys(const Yaml& section, const ArgumentTable& arguments)
{
    std::vector<std::string> keys = verify_keys();
    for (const ArgumentDefinition& argument : arguments.all) {
        if (!argument.is_output())
            continue;
        keys.push_back(argument.name());
        if (const Yaml* own = limits_under_name(section, argument.name())) {
            if (!own->is_map())
                own->fail(fmt::format("an output's values go under 'expected': expected: {{{}: ...}}",
                                      argument.name()));
            own->allow_keys("an output's tolerances", {"rtol", "atol", "max_ulp", "norm_rtol"});
        }
    }
    section.allow_keys("verify", keys);
}

/// An output's own limit, in any of its three places, or else the one for all. Null if there is none.
const Yaml* find_limit(const Yaml& section, const std::string& output, std::string_view key)
{
    const auto inside = [](const Yaml* map, std::string_view name) {
        return map != nullptr ? map->find(name) : nullptr;
    };
    const Yaml* general = section.find(key);
    const Yaml* found = nullptr;
    for (const Yaml* own : {inside(general, output), inside(limits_under_name(section, output), key),
                            inside(inside(section.find("expected"), output), key)}) {
        if (own != nullptr && found != nullptr)
            own->fail(fmt::format("'{}' has its {} twice", output, key));
        found = own != nullptr ? own : found;
    }
    return found == nullptr && general != nullptr && !general->is_map() ? general : found;
}

Named<Named<Expression>> read_limits(const Yaml& section, const ArgumentTable& arguments, Context& context)
{
    Named<Named<Expression>> limits;
    for (const std::string_view key : {"rtol", "atol", "max_ulp", "norm_rtol"}) {
        if (const Yaml* node = section.find(key))
            for (const auto& [name, value] : node->entries)
                require_output(name, arguments);
        for (const ArgumentDefinition& argument : arguments.all) {
            const Yaml* given = find_limit(section, argument.name(), key);
            if (given == nullptr || !argument.is_output())
                continue;
            const Named<Expression>* earlier = limits.find(argument.name());
            Named<Expression> own = earlier != nullptr ? *earlier : Named<Expression>{};
            own.set(key, context.expression(*given, key));
            context.require_fixed(own.at(key), "a tolerance");
            limits.set(argument.name(), std::move(own));
        }
    }
    return limits;
}

Named<Location> read_pairs(const Yaml& section, const ArgumentTable& arguments)
{
    Named<Location> pairs;
    if (const Yaml* node = section.find("pairs")) {
        for (const Yaml& name : node->list("pairs")) {
            require_output(name, arguments);
            pairs.set(name.scalar, name.location());
        }
    }
    return pairs;
}

}  // namespace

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

Verification read_verification(const Yaml& root, const ArgumentTable& arguments, Context& context,
                               SourceCache& sources, bool is_replaced)
{
    Verification verification;
    const YamlEntry* entry = root.one_of({"verify"});
    if (entry == nullptr)
        return verification;
    const Yaml& section = entry->value;
    check_verify_keys(section, arguments);
    if (std::ranges::none_of(arguments.all, &ArgumentDefinition::is_output))
        entry->key.fail("there is nothing to verify: no argument has 'role: output' or 'role: inout'");
    verification.limits = read_limits(section, arguments, context);
    verification.pairs = read_pairs(section, arguments);
    if (is_replaced)
        return verification;

    const YamlEntry* reference = section.one_of({"expected", "kernels", "configuration", "host"});
    if (reference == nullptr)
        entry->key.fail("verify needs a reference: 'expected', 'kernels', 'configuration' or 'host'");
    read_reference(*reference, arguments, context, sources, verification);
    if (const Yaml* types = section.find("types"))
        read_reference_types(*types, arguments, context, verification);
    return verification;
}

}  // namespace hone::detail
