#include "campaign/answers.hpp"

#include <fmt/format.h>

#include "campaign/literal.hpp"
#include "campaign/planner.hpp"

namespace hone::detail {
namespace {

void require_shared(const Expression& expression, const ArgumentTable& arguments, const Context& context,
                    std::string_view what)
{
    context.require_fixed(expression, what);
    for (const std::string& array : expression.arrays())
        if (const ArgumentDefinition& read = arguments.all[arguments.index_of({buffer_behind(array)})];
            !read.parameter.empty())
            fail_at(expression.location(),
                    fmt::format(
                        "{} must be the same for every configuration, and '{}' depends on the parameter '{}'",
                        what, read.name(), read.parameter));
}

void read_first(const Term& count, const spec::Verify& verify, const ArgumentTable& arguments,
                Context& context, AnswerDefinition& answer)
{
    ElementScope readable = arguments.inputs;
    for (const ArgumentDefinition& argument : arguments.all)
        if (argument.is_output())
            readable.add_buffer(argument.name(), argument.base.fields);
    const Expression expression = context.expression(count, "first", &readable.scope);
    require_shared(expression, arguments, context, "first");
    answer.first = defer(expression, readable.scope, {}, {}, readable.buffers);
    answer.canonical_first = expression.canonical();
    for (const auto& [name, fields] : answer.first->buffers)
        if (arguments.all[arguments.index_of({name})].is_ignored || spec::find(verify.first, name) != nullptr)
            count.fail(fmt::format("this reads the reference's '{}', so all of that must be checked", name));
}

}  // namespace

std::string AnswerDefinition::canonical() const
{
    return fmt::format("{} {} {}", is_unordered, canonical_first, mask ? mask->canonical() : "");
}

Named<AnswerDefinition> read_answers(const spec::Verify& verify, ArgumentTable& arguments, Context& context)
{
    for (const Term& name : verify.ignore)
        arguments.all[arguments.index_of_output(name)].is_ignored = true;
    Named<AnswerDefinition> answers;
    const auto answer_for = [&](const Text& name) -> AnswerDefinition& {
        if (arguments.all[arguments.index_of_output(name)].is_ignored)
            name.fail(fmt::format("'{}' is listed under 'ignore', so nothing of it is compared", name.text));
        if (std::ranges::count(verify.pairs, name.text, &Term::text) > 0)
            name.fail(fmt::format("'{}' holds pairs, which are compared whole and in order", name.text));
        if (!answers.contains(name.text))
            answers.set(name.text, {});
        return answers.at(name.text);
    };
    for (const Term& name : verify.unordered)
        answer_for(name).is_unordered = true;
    for (const auto& [name, count] : verify.first)
        read_first(count, verify, arguments, context, answer_for(name));
    for (const auto& [name, condition] : verify.mask) {
        AnswerDefinition& answer = answer_for(name);
        if (answer.first)
            name.fail(fmt::format("give '{}' either 'first' or 'mask', not both", name.text));
        answer.mask = fill_from_expression(condition, context, arguments.elements, "a mask");
        require_shared(answer.mask->operands.items[0], arguments, context, "a mask");
    }
    return answers;
}

std::vector<spec::Placed<Variables>> read_other_sizes(const spec::Verify& verify, Context& context)
{
    return vector_of(verify.also, [&](const spec::Entries& entries) {
        spec::Placed<Variables> size{.location = entries.at(0).name.location()};
        for (const auto& [name, value] : entries)
            size.value.set(context.variables.at(name.choice("variable", context.variables)),
                           read_literal(value, context, "a variable", {.exponent_is_integer = true}));
        return size;
    });
}

void refuse_comparisons(const spec::Verify& verify, Context& context)
{
    const auto refuse = [](const Text& name, std::string_view key) {
        name.fail(fmt::format("'{}' is for a reference; a check decides itself what counts of '{}'", key,
                              name.text));
    };
    for (const Term& name : verify.unordered)
        refuse(name, "unordered");
    for (const Term& name : verify.pairs)
        refuse(name, "pairs");
    for (const spec::Entry& entry : verify.first)
        refuse(entry.name, "first");
    for (const spec::Entry& entry : verify.mask)
        refuse(entry.name, "mask");
    for (const spec::Limit& limit : verify.limits)
        context.notices.push_back(
            describe_ignored(limit.value.location(), "this tolerance", "a check has its own"));
}

Fill masked(Fill fill, const Fill& mask)
{
    for (std::size_t i = 0; i < fill.parts.size(); ++i)
        if (fill.fields[i].count * fill.fields[i].type.lanes == 1)
            fill.parts[i] = masked(std::move(fill.parts[i]), mask);
    if (fill.kind != FillKind::expression)
        return fill;
    Scope parts;
    parts.set_expression("value", fill.operands.items[0]);
    parts.set_expression("counts", mask.operands.items[0]);
    fill.operands.items[0] = Formula::parse("value if counts else 0", fill.location).bind(parts);
    fill.structs = mask.structs;
    return fill;
}

}  // namespace hone::detail
