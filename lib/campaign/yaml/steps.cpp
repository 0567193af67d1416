#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/yaml/parts.hpp"
#include "campaign/yaml/spelling.hpp"

namespace hone::detail {
namespace {

/// An item of `args`. A value that is written in place joins the function's own.
Term passed_from(const Yaml& item, spec::Function& function)
{
    // YAML also takes a comma too many for a null.
    const std::string written = to_lower(item.document->text.substr(item.position, spec::null_word.size()));
    if (item.kind == Yaml::Kind::nothing && (written == spec::null_word || written.starts_with('~')))
        return Text{spec::null_word, true, item.document, item.position};
    if (!item.is_map())
        return item.word("an argument's name");
    const Text name{fmt::format("#{}", function.values.size()), true, item.document, item.position};
    std::vector<std::string> notices;
    if (function.values.emplace_back(argument_from(name, respelt_argument(item, notices))).kind !=
        ArgumentKind::value)
        item.fail("only a value can be written in 'args'; declare this under 'arguments'");
    return name;
}

spec::Kernel kernel_from(const Yaml& node)
{
    node.allow_keys("a kernel",
                    {"source",  "code",    "name", "args",    "global",   "groups",   "local",
                     "options", "defines", "when", "virtual", "limits",   "offset",   "timed",
                     "for",     "swap",    "fill", "copy",    "language", "compiler", "returns_time"});
    spec::Kernel kernel{function_from(node, "a kernel's name")};
    kernel.language = word_under(node, "language", "language");
    kernel.compiler = word_under(node, "compiler", "compiler");
    kernel.returns_time = flag_under(node, "returns_time").value_or(kernel.returns_time);
    kernel.defines = entries_under(node, "defines", "a define (text needs quotes of its own)", "1");
    if (const YamlEntry* size = node.one_of({"global", "groups"});
        size != nullptr && size->key.text == "groups")
        kernel.groups = {size->value.terms("groups"), size->key.location()};
    kernel.global = terms_under(node, "global", "global");
    if (const Yaml* local = node.find("local"); local != nullptr && local->kind != Yaml::Kind::nothing)
        kernel.local = local->terms("local");
    kernel.offset = terms_under(node, "offset", "offset");
    kernel.is_virtual = flag_under(node, "virtual").value_or(kernel.is_virtual);
    if (const YamlEntry* limits = node.one_of({"limits"})) {
        limits->value.allow_keys("limits", {"max_groups", "max_work_item_sizes", "max_work_group_size"});
        kernel.limits = {{}, limits->key.location()};
        for (const auto& [key, value] : limits->value.entries)
            kernel.limits->value.push_back({key, value.terms(key.text)});
    }
    return kernel;
}

spec::Loop loop_from(const Yaml& node)
{
    node.allow_keys("a loop", {"for", "kernels", "until", "when", "timed"});
    if (const Yaml& head = *node.find("for"); head.entries.size() != 1)
        head.fail(head.entries.empty() ? "a loop is written as for: {step: range(10)}"
                                       : "a loop has one variable; put another loop in its 'kernels'");
    return {entries_under(node, "for", "the list of '{}'")[0], word_under(node, "until", "until"),
            steps_from(node.require("a loop", "kernels"))};
}

spec::Step step_from(const Yaml& node)
{
    const YamlEntry* kind = node.one_of({"for", "swap", "fill", "copy"});
    const std::string word = kind != nullptr ? kind->key.text : "";
    if (kind != nullptr && word != "for")
        node.allow_keys("a " + word, {word, "when", "timed"});
    spec::Step step{.when = word_under(node, "when", "when"),
                    .is_timed = flag_under(node, "timed").value_or(spec::Placed<bool>{true}).value,
                    .location = kind != nullptr ? kind->key.location() : node.location()};
    if (word == "for") {
        step.action = loop_from(node);
    } else if (word == "swap") {
        const std::vector<Yaml>& names = kind->value.items;
        if (names.size() != 2)
            kind->value.fail("a swap names two buffers: swap: [a, b]");
        step.action = spec::Swap{names[0].word("a buffer's name"), names[1].word("a buffer's name")};
    } else if (word == "fill") {
        if (kind->value.entries.empty())
            kind->value.fail("a fill gives buffers their values: fill: {total: 0}");
        step.action = entries_under(node, "fill", "the value that fills '{}'");
    } else if (word == "copy") {
        const Yaml& ends = kind->value;
        if (!ends.is_map())
            ends.fail("a copy is written as copy: {from: a, to: b}");
        ends.allow_keys("a copy", {"from", "to"});
        step.action =
            spec::Copy{ends.require("a copy", "from").word("from"), ends.require("a copy", "to").word("to")};
    } else if (node.find("kernels") != nullptr || node.find("until") != nullptr) {
        node.fail("a loop needs 'for', as in for: {round: range(1000)}");
    } else {
        step.action = kernel_from(node);
    }
    return step;
}

}  // namespace

spec::Function function_from(const Yaml& node, std::string_view its_name)
{
    if (const Yaml* options = node.find("options"); options != nullptr && options->is_map())
        options->fail("options that start with '{' need quotes");
    if (const YamlEntry* text = node.one_of({"source", "code"});
        text != nullptr && !text->value.is_scalar() && !text->value.is_map() && text->value.items.empty())
        text->key.fail(fmt::format("{} has no value", text->key.text));
    spec::Function function{.location = node.location(),
                            .name = word_under(node, "name", its_name),
                            .source = words_under(node, "source", "source"),
                            .code = words_under(node, "code", "code"),
                            .options = words_under(node, "options", "an option")};
    if (const Yaml* args = node.find("args"); args != nullptr && args->is_list())
        function.args = {
            *args, vector_of(args->items, [&](const Yaml& item) { return passed_from(item, function); })};
    else
        function.args = words_under(node, "args", "an argument's name");
    return function;
}

std::vector<spec::Step> steps_from(const Yaml& list)
{
    if (list.is_map() || list.is_scalar())
        return {step_from(list)};
    if (list.items.empty())
        list.fail("kernels is empty");
    return vector_of(list.items, step_from);
}

}  // namespace hone::detail
