#include <algorithm>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "campaign/kernel_problem.hpp"
#include "plan/identity.hpp"

// Stored results are found by digests of these texts. Changing how one is spelt orphans every stored result.

namespace hone::detail {
namespace {

struct KernelTexts {
    std::string source;
    std::string options;
    std::string arguments;
    std::string geometry;
};

struct DataTexts {
    std::string inputs;
    std::string verification;
};

std::string passed_names(const std::vector<std::size_t>& passed, const ArgumentTable& arguments)
{
    std::string text;
    for (const std::size_t index : passed)
        text += (arguments.all[index].is_in_place ? arguments.all[index].canonical()
                                                  : arguments.all[index].name()) +
                ",";
    return text + "\n";
}

std::string sorted_lines(std::vector<std::string> lines)
{
    std::ranges::sort(lines);
    return join(lines, "\n") + "\n";
}

void describe_launch(const KernelDefinition& kernel, const std::string& when, KernelTexts& texts)
{
    texts.source += fmt::format("{} {}\n", kernel.source->digest, kernel.name);
    std::vector<std::string> defines;
    // A parameter's own define is a part of the configuration.
    for (const auto& [name, value] : kernel.defines)
        if (value.text() != name || value.slots() != std::vector{name})
            defines.push_back(fmt::format("{}={}", name, value.canonical()));
    texts.options += kernel.options.canonical() + "\n" + sorted_lines(defines);
    if (kernel.language != Language::opencl)
        texts.options += fmt::format("language {} {} {}\n", static_cast<int>(kernel.language),
                                     kernel.compiler, kernel.returns_time);
    texts.geometry += fmt::format("{} {} local {} when {}\n", kernel.size_counts_groups ? "groups" : "global",
                                  kernel.size.canonical(), kernel.local.canonical(), when);
    if (kernel.virtual_size)
        texts.geometry += kernel.virtual_size->canonical() + "\n";
    if (!kernel.offset.items.empty())
        texts.geometry += "offset " + kernel.offset.canonical() + "\n";
}

KernelTexts describe_kernels(const StepList& list, const ArgumentTable& arguments)
{
    KernelTexts texts;
    std::set<std::string> definitions;
    for (const StepDefinition& step : list.steps) {
        const std::string when = step.when ? step.when->canonical() : "";
        if (const auto* launch = std::get_if<step::Launch>(&step.action))
            describe_launch(list.kernels[launch->launch], when, texts);
        else if (const auto* loop = std::get_if<LoopDefinition>(&step.action))
            texts.geometry += fmt::format("for {} in {} until {} steps {} when {}\n", loop->variable,
                                          loop->items.canonical(),
                                          loop->until ? loop->until->canonical() : "", loop->body_size, when);
        else
            texts.geometry += fmt::format("{} when {}\n",
                                          std::holds_alternative<step::Swap>(step.action)   ? "swap"
                                          : std::holds_alternative<step::Fill>(step.action) ? "fill"
                                                                                            : "copy",
                                          when);
        if (!step.is_timed)
            texts.geometry += "untimed\n";
        texts.arguments += passed_names(step.arguments, arguments);
        for (const std::size_t index : step.arguments)
            definitions.insert(arguments.all[index].canonical());
    }
    texts.arguments += sorted_lines({definitions.begin(), definitions.end()});
    return texts;
}

Named<std::string> with_source_pieces(Named<std::string> parts, const std::vector<KernelDefinition>& kernels)
{
    std::map<std::string, std::string> pieces;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        const Source& source = *kernels[i].source;
        pieces[""] += fmt::format("{} {}\n", source.pieces.empty() ? source.digest : "", kernels[i].name);
        for (const auto& [name, text] : source.pieces)
            pieces[name] += fmt::format("{} {}\n", i, text);
    }
    if (pieces.size() > 1)
        for (const auto& [name, text] : pieces)
            parts.set(source_piece_name(name), text);
    return parts;
}

/// The order of the parts goes into digests too.
Named<std::string> identity_texts(const SetupDefinition& setup, const std::optional<DataTexts>& data)
{
    const KernelTexts texts = describe_kernels(setup.kernels, setup.arguments);
    Named<std::string> parts{
        {"source", texts.source}, {"options", texts.options}, {"arguments", texts.arguments}};
    if (data)
        parts.set("inputs", data->inputs);
    parts.set("geometry", texts.geometry);
    if (data)
        parts.set("verification", data->verification);
    return with_source_pieces(std::move(parts), setup.kernels.kernels);
}

std::string describe_tolerance(const Tolerance& tolerance)
{
    std::string text;
    for (const auto& limit : {tolerance.rtol, tolerance.atol, tolerance.max_ulp, tolerance.norm_rtol})
        text += limit ? fmt::format(" {}", *limit) : " -";
    return tolerance.is_pair ? text + " pairs" : text;
}

}  // namespace

std::string ProblemData::verification_identity(Identity kind) const
{
    const ArgumentTable& arguments = definition_.arguments;
    const Verification& verification = definition_.verification;
    std::vector<std::string> lines;
    for (const auto& [name, tolerance] : tolerances_)
        lines.push_back("tolerance " + name + describe_tolerance(tolerance));
    for (const auto& [name, fill] : verification.expected)
        lines.push_back(fmt::format("expected {} {}", name, fill.canonical()));
    for (const auto& [name, type] : reference_types_)
        if (is_identifier(name))
            lines.push_back(fmt::format("type {} {}", name, type.name()));
    for (const auto& [name, answer] : verification.answers)
        lines.push_back(fmt::format("answer {} {}", name, answer.canonical()));
    for (const ArgumentDefinition& argument : arguments.all)
        if (argument.is_ignored)
            lines.push_back("ignore " + argument.name());
    for (const auto& [changes, location] : verification.also)
        lines.push_back("also " + sorted_lines(vector_of(changes, [](const auto& change) {
                            return change.first + "=" + literal_of(change.second);
                        })));
    if (verification.has_check())
        lines.emplace_back("check");
    if (setting_.reference) {
        lines.emplace_back("configuration");
        for (const auto& [name, value] : *setting_.reference)
            lines.push_back(fmt::format("configuration {} {}", name, literal_of(value)));
    }
    if (!verification.kernels.steps.empty()) {
        const KernelTexts texts = describe_kernels(verification.kernels, arguments);
        lines.push_back("kernels " + texts.source + texts.options + texts.arguments + texts.geometry);
    }
    if (const auto& host = verification.host) {
        lines.push_back(fmt::format("host {} {} {} {} {}", host->source.digest, host->name, host->is_cpp,
                                    join(host->options, " "), passed_names(verification.passed, arguments)));
        if (const std::string inputs = describe_host_inputs(*host); !inputs.empty())
            lines.push_back("host inputs " + inputs);
        for (const std::size_t index : verification.passed)
            lines.push_back("host " + arguments.all[index].canonical());
    }
    // A program's function has no text, and its answer may differ in the last bits from call to call.
    if (setting_.overrides->reference && kind == Identity::present)
        lines.emplace_back("function");
    if (setting_.overrides->reference && kind == Identity::former)
        for (const auto& [name, array] : call_program_reference(make_inputs(setting_.seed, nullptr)))
            lines.push_back(fmt::format("expected {} {}", name, digest_of(array)));
    return sorted_lines(lines);
}

std::string ProblemData::inputs_identity(Identity kind) const
{
    std::vector<std::string> inputs;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        if (!argument.is_input())
            continue;
        inputs.push_back(fmt::format(
            "{} {} {} {} {}", argument.name(),
            argument.base.is_struct ? argument.value.canonical()
                                    : argument.widest_type(setting_.parameters).name(),
            argument.shape.canonical(), argument.fill->canonical(),
            kind != Identity::family && argument.fill->is_random() ? std::to_string(setting_.seed) : ""));
    }
    return sorted_lines(inputs);
}

Named<std::string> launch_texts(const SetupDefinition& setup)
{
    return identity_texts(setup, std::nullopt);
}

Named<std::string> KernelProblem::identity(Identity kind) const
{
    return identity_texts(definition_, DataTexts{.inputs = data_.inputs_identity(kind),
                                                 .verification = data_.verification_identity(kind)});
}

Named<std::string> KernelProblem::former_identity() const
{
    Named<std::string> parts = info_.identity;
    parts.set("verification", digest(identity(Identity::former).at("verification")));
    return parts;
}

}  // namespace hone::detail
