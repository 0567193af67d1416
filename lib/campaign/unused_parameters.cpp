#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/init/outline.hpp"
#include "campaign/steps.hpp"

namespace hone::detail {
namespace {

/// How a source treats the macros that it is given.
struct MacroUse {
    Mentions used;                   ///< to give a macro a default is not to use it
    std::set<std::string> replaced;  ///< defined or undefined, under no #if, before any use

    explicit MacroUse(std::string_view source)
    {
        std::vector<CLine> lines = split_c_lines(source);
        std::erase_if(lines, [](const CLine& line) { return trim(line.code).empty(); });
        int depth = 0;
        for (std::size_t i = 0; i < lines.size(); ++i) {
            const CLine& line = lines[i];
            depth += line.opens_condition() ? 1 : line.directive == "endif" ? -1 : 0;
            const bool is_default = line.directive == "ifndef" && i + 2 < lines.size() &&
                                    lines[i + 1].directive == "define" &&
                                    lines[i + 1].macro() == line.operand && lines[i + 2].directive == "endif";
            if (line.directive == "define" || line.directive == "undef") {
                if (depth == 0 && !used.has(line.macro()))
                    replaced.insert(line.macro());
                used.add(line.operand.substr(line.macro().size()));
            } else if (line.directive != "line" && !is_default) {
                used.add(line.directive.empty() ? line.code : line.operand);
            }
        }
    }
};

/// Collects the names that bear on a campaign's builds and launches.
class ReadNames {
public:
    explicit ReadNames(const Context& context) : context_(context) {}

    [[nodiscard]] bool has(const std::string& name) const { return names_.contains(name); }

    void add(const ArgumentDefinition& argument)
    {
        add({{argument.type.name, argument.value.type.name}});
        add(argument.shape);
        add(argument.value.expressions());
        if (argument.fill)
            add(argument.fill->expressions());
        // What its fill reads may depend on a parameter.
        names_.insert(argument.parameter);
    }

    void add(const StepDefinition& step)
    {
        add({{step.when.value_or(Expression())}});
        if (const auto* loop = std::get_if<LoopDefinition>(&step.action))
            add({{loop->items, loop->until.value_or(Expression())}});
    }

    void add(const KernelDefinition& kernel, const MacroUse& source)
    {
        for (const ExpressionList& list :
             {kernel.size, kernel.local, kernel.offset, kernel.options.expressions()})
            add(list);
        if (kernel.virtual_size)
            for (const auto& [name, list] : kernel.virtual_size->limits)
                add(list);

        // An option or the text of one define can bring another into view.
        Mentions indirect;
        indirect.add(kernel.options.canonical() + " " + join(option_operands(kernel.driver, "-D"), " "));
        if (kernel.language != Language::opencl)
            indirect.add(kernel.name);
        for (const Expression& expression : kernel.options.expressions().items)
            add_texts(expression, indirect);
        std::set<std::string> seen;
        for (bool has_grown = true; std::exchange(has_grown, false);) {
            for (const auto& [macro, expression] : kernel.defines) {
                const bool is_used =
                    kernel.source->selected.contains(macro) || indirect.has(macro, source.used.pastes()) ||
                    (source.used.has(macro, indirect.pastes()) && !source.replaced.contains(macro));
                if (!is_used || !seen.insert(macro).second)
                    continue;
                add({{expression}});
                add_texts(expression, indirect);
                has_grown = true;
            }
        }
    }

private:
    /// Reads the text as written, since folding drops a name that counts for other values of the variables.
    void add(const ExpressionList& list)
    {
        for (const Expression& expression : list.items) {
            names_.insert(expression.slots().begin(), expression.slots().end());
            const std::string text = expression.text();
            for (const std::string_view token : split_c_tokens(text)) {
                const auto* derived = std::get_if<Expression>(context_.scope.find(token));
                if (names_.emplace(token).second && derived != nullptr)
                    add({{*derived}});
            }
        }
    }

    void add_texts(const Expression& expression, Mentions& mentions) const
    {
        const auto add_text = [&](const Configuration& values) {
            mentions.add(define_text(expression.evaluate(values)));
        };
        if (!for_each_combination({{expression}}, context_.parameters, add_text))
            mentions.add(expression.canonical());
    }

    const Context& context_;
    std::set<std::string> names_;
};

std::string why_unused(const std::string& name, const std::vector<KernelDefinition>& kernels,
                       const std::map<const Source*, MacroUse>& sources)
{
    std::vector<std::string> open;
    for (const KernelDefinition& kernel : kernels) {
        if (kernel.defines.at(name).text() != name)
            return "'defines' gives that macro another value";
        if (sources.at(kernel.source.get()).replaced.contains(name))
            return "the source sets that macro itself; put its #define under #ifndef";
        for (const OpenMacro& macro : outline_of(*kernel.source->text).open_macros)
            if (!kernel.defines.contains(macro.name))
                open.push_back(macro.name);
    }
    return "no kernel's source, options, sizes or arguments use it" + did_you_mean(name, open);
}

}  // namespace

std::vector<std::string> describe_unused_parameters(const StepList& list, const ArgumentTable& arguments,
                                                    const Context& context)
{
    ReadNames read(context);
    std::map<const Source*, MacroUse> sources;
    for (const KernelDefinition& kernel : list.kernels)
        read.add(kernel, sources.try_emplace(kernel.source.get(), *kernel.source->text).first->second);
    for (const StepDefinition& step : list.steps)
        read.add(step);
    for (const std::size_t index : list.arguments())
        read.add(arguments.all[index]);
    std::vector<std::string> sentences;
    for (const Parameter& parameter : context.parameters)
        if (!read.has(parameter.name))
            sentences.push_back(
                fmt::format("the parameter '{}' has no effect on what is built or launched: {}",
                            parameter.name, why_unused(parameter.name, list.kernels, sources)));
    return sentences;
}

}  // namespace hone::detail
