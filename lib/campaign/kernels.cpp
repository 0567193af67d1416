#include "campaign/kernels.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/source/signature.hpp"

namespace hone::detail {
namespace {

/// A driver looks in the working folder too, and options can name further folders and files.
void add_compiler_paths(const KernelDefinition& kernel, SourceRequest& request)
{
    std::string options = kernel.driver;
    for (const BuildOptions::Word& word : kernel.options.words)
        if (word.size() == 1)
            options += " " + std::get<std::string>(word[0]);
    request.compiler_folders = {"."};
    for (const char* option : {"-I", "-iquote", "-isystem", "-idirafter"})
        std::ranges::copy(option_operands(options, option), std::back_inserter(request.compiler_folders));
    for (const char* option : {"-include", "--include=", "--include", "-imacros"})
        std::ranges::copy(option_operands(options, option), std::back_inserter(request.forced_files));
}

std::shared_ptr<const Source> read_source(const spec::Kernel& given, const KernelDefinition& kernel,
                                          const std::vector<Parameter>& parameters, const Context& context,
                                          SourceCache& sources)
{
    SourceRequest request = read_source_request(given, "a kernel", context.files ? "" : context.folder);
    request.files = context.files.get();
    request.include_folders = kernel.options.include_folders;
    request.has_system_headers = kernel.language != Language::opencl;
    request.given_macros = [&](const std::string& macro) {
        return GivenMacros{kernel.defines, kernel.options, kernel.driver}.texts(macro, parameters);
    };
    add_compiler_paths(kernel, request);
    Value::List key{request.is_inline};
    for (const auto& paths : {request.include_folders, request.compiler_folders, request.forced_files})
        key.emplace_back(Value::List(paths.begin(), paths.end()));
    for (const Term& part : request.parts)
        key.emplace_back(part.text);

    std::shared_ptr<const Source>& source = sources[literal_of(key)];
    if (!source || source->has_macro_includes)
        source = std::make_shared<const Source>(expand_source(request, parameters));
    return source;
}

void read_defines(const spec::Entries& defines, Context& context, KernelDefinition& kernel, bool is_reference)
{
    for (const auto& [key, node] : defines) {
        if (!is_identifier(key.text))
            key.fail(fmt::format("'{}' cannot name a macro", key.text));
        // Types are the usual text here, and no expression could mean anything else by them.
        const bool is_type =
            !node.is_list && context.scope.find(node.text) == nullptr && parse_opencl_type(node.text);
        const Expression value = is_type
                                     ? Expression(node.text, node.location())
                                     : context.expression(node, "a define (text needs quotes of its own)");
        if (is_reference)
            context.require_fixed(value, "a reference");
        context.require_no_loop({{value}}, "a define");
        kernel.defines.set(key.text, value);
    }
}

void read_geometry(const spec::Kernel& given, Context& context, KernelDefinition& kernel)
{
    if (kernel.language == Language::c && !given.global && !given.groups && !given.local) {
        kernel.size = {{Expression(Value(1))}, given.location};
        return;
    }
    if (given.global.has_value() == given.groups.has_value())
        fail_at(given.location,
                given.global ? "give 'global' or 'groups', not both" : "a kernel needs 'global' or 'groups'");
    kernel.size_counts_groups = given.groups.has_value();
    kernel.size = given.groups ? context.expressions(given.groups->value, "groups")
                               : context.expressions(*given.global, "global");
    if (given.local)
        kernel.local = context.expressions(*given.local, "local");
    else if (given.groups)
        fail_at(given.groups->location, "'groups' needs 'local', the size of each");
    if (given.offset)
        kernel.offset = context.expressions(*given.offset, "offset");
    if (given.offset && given.is_virtual.value)
        given.offset->fail("a virtual kernel takes no offset; pass it as a value");
    for (const ExpressionList& list : {kernel.size, kernel.local, kernel.offset}) {
        kernel.sizes_follow_loop |= context.loop_read_by(list) != nullptr;
        if (given.is_virtual.value)
            context.require_no_loop(list, "the size of a virtual kernel");
    }
}

/// Macros can build a kernel's name, so this refuses only one that nothing could give.
void check_kernel_name(const Text& node, const KernelDefinition& kernel, const Context& context)
{
    // In C++ a name can be any expression, which is for the compiler to judge.
    if (kernel.language != Language::opencl && !is_identifier(kernel.name) && !contains(kernel.name, "\n"))
        return;
    if (!is_identifier(kernel.name))
        node.fail(fmt::format("'{}' cannot name a kernel", kernel.name));
    const auto could_give_it = [&](const auto& define) {
        return contains(define.second.canonical(), kernel.name);
    };
    const auto has_it = [&](const Parameter& parameter) {
        return parameter.values.empty() || std::ranges::count(parameter.values, Value(kernel.name)) > 0;
    };
    if (kernel.source->mentions.has(kernel.name) || contains(kernel.options.canonical(), kernel.name) ||
        std::ranges::any_of(kernel.defines, could_give_it) || std::ranges::any_of(context.parameters, has_it))
        return;
    const auto names = vector_of(find_kernels(*kernel.source->text), &KernelSignature::name);
    node.fail(fmt::format("the source has no kernel '{}'{}", kernel.name,
                          names.empty() ? "" : "; it has " + join(names, ", ")));
}

}  // namespace

KernelDefinition read_kernel(const spec::Kernel& given, ArgumentTable& arguments, Context& context,
                             SourceCache& sources, bool is_reference)
{
    const std::size_t first = context.mark();
    KernelDefinition kernel{.options = read_options(given, context), .driver = context.device.driver};
    context.require_no_loop(kernel.options.expressions(), "an option");
    kernel.language = language_of(given, context.folder, context.files != nullptr);
    kernel.compiler = given.compiler ? given.compiler->text : "";
    kernel.returns_time = given.returns_time.value;
    if (kernel.language == Language::c && given.source && !given.source->list().empty() &&
        given.source->list().back().text.ends_with(".c"))
        kernel.options.words.insert(kernel.options.words.begin(), {std::string("-xc")});
    if (!is_reference)
        for (const Parameter& parameter : context.parameters)
            kernel.defines.set(parameter.name, Formula::parse(parameter.name).bind(context.scope));
    read_defines(given.defines, context, kernel, is_reference);
    kernel.source = read_source(given, kernel, is_reference ? std::vector<Parameter>{} : context.parameters,
                                context, sources);
    if (kernel.source->has_macro_includes)
        context.keep_structural_since(first);
    if (!given.name)
        fail_at(given.location, "a kernel needs 'name'");
    const Text& name = *given.name;
    kernel.name = name.text;
    kernel.arguments = arguments.read_args(given, context);
    kernel.origin = given.args ? given.args->location() : name.location();
    if (given.args && given.args->is_list)
        kernel.origin.length = static_cast<int>(kernel.origin.line_text.find(']', kernel.origin.column) + 2) -
                               kernel.origin.column;
    kernel.origin.length = std::max(kernel.origin.length, 1);
    check_language_fits(kernel.language, given, arguments, kernel.arguments);
    read_geometry(given, context, kernel);

    check_kernel_name(name, kernel, context);
    kernel.virtual_size = read_virtual(given, kernel, context);
    kernel.code = kernel.virtual_size || kernel.language != Language::opencl
                      ? kernel.source->text
                      : ordinary_source(kernel, name.location());

    if (is_reference)
        for (const ExpressionList& list :
             {kernel.size, kernel.local, kernel.offset, kernel.options.expressions()})
            context.require_fixed(list, "a reference");
    for (const auto& [key, list] :
         kernel.virtual_size ? kernel.virtual_size->limits : Named<ExpressionList>{}) {
        context.require_no_loop(list, "a limit");
        if (is_reference)
            context.require_fixed(list, "a reference");
    }
    return kernel;
}

Program KernelDefinition::program(const Configuration& values) const
{
    Program result{.source = code, .options = options.evaluate(values), .compiler = compiler};

    // An option or the text of one define can bring another into view.
    Mentions indirect;
    indirect.add(result.options);
    if (language != Language::opencl)
        indirect.add(name);
    for (const std::string& define : option_operands(driver, "-D"))
        indirect.add(define);
    std::vector<std::optional<std::string>> texts(defines.size());
    for (bool has_grown = true; std::exchange(has_grown, false);) {
        auto text = texts.begin();
        for (const auto& [macro, expression] : defines) {
            if (!*text && (source->mentions.has(macro, indirect.pastes()) ||
                           indirect.has(macro, source->mentions.pastes()))) {
                const Value value = expression.evaluate(values);
                *text = define_text(value);
                if (!value.is_number()) {
                    indirect.add(**text);
                    has_grown = true;
                }
                if (contains(**text, "\n"))
                    fail_at(expression.location(), "a define must fit on one line");
            }
            ++text;
        }
    }
    auto text = texts.begin();
    for (const auto& [macro, expression] : defines)
        if (std::optional<std::string>& seen = *text++)
            result.defines.set(macro, std::move(*seen));

    for (const auto& [macro, choices] : source->selected) {
        const auto chosen =
            std::ranges::find(choices, GivenMacros{defines, options, driver}.text(macro, values));
        result.defines.set(include_selector(macro), std::to_string(chosen - choices.begin()));
    }
    return result;
}

std::pair<Shape, Shape> KernelDefinition::logical_sizes(const Configuration& values) const
{
    Shape items = size.sizes(values, size_counts_groups ? "groups" : "global", SizeRule::rounds_up);
    const bool is_left_to_driver =
        local.items.empty() || (!size_counts_groups && local.evaluate(values).empty());
    const Shape group = is_left_to_driver ? Shape{} : local.sizes(values, "local");
    count_work_items(items, group, size_counts_groups, size.location, local.location);
    return {items, group};
}

Launch KernelDefinition::launch(const Configuration& values, Program& built) const
{
    if (virtual_size) {
        const Folding folding = virtual_size->folding(*this, values);
        built.source = std::make_shared<const std::string>(virtual_functions(folding) + *built.source);
        return {
            .kernel = name, .global = folding.real_global(), .local = folding.real_local, .origin = origin};
    }
    Launch made{.kernel = name, .global = {1}, .origin = origin};
    if (sizes_follow_loop)
        return made;
    std::tie(made.global, made.local) = logical_sizes(values);
    if (!offset.items.empty())
        made.offset = offset.sizes(values, "offset", SizeRule::offset);
    round_to_groups(made, size.location);
    return made;
}

}  // namespace hone::detail
