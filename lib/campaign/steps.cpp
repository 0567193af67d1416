#include "campaign/steps.hpp"

#include <fmt/format.h>

#include "campaign/struct_fill.hpp"

namespace hone::detail {
namespace {

class StepReader {
public:
    StepReader(ArgumentTable& arguments, Context& context, SourceCache& sources, bool is_reference)
        : arguments_(arguments), context_(context), sources_(sources), is_reference_(is_reference)
    {
    }

    [[nodiscard]] StepList take() { return std::move(list_); }

    void read(const std::vector<spec::Step>& steps, bool is_timed)
    {
        for (const spec::Step& given : steps) {
            StepDefinition step{
                .is_timed = is_timed && given.is_timed, .loops = context_.loops, .location = given.location};
            if (given.when)
                step.when = fixed_if_reference(context_.expression(*given.when, "when"));
            std::visit([&](const auto& action) { add(action, std::move(step)); }, given.action);
        }
    }

private:
    [[nodiscard]] Expression fixed_if_reference(Expression expression) const
    {
        if (is_reference_)
            context_.require_fixed(expression, "a reference");
        return expression;
    }

    [[nodiscard]] std::size_t memory_named(const Text& name, std::string_view step) const
    {
        const std::size_t index = arguments_.index_of(name);
        if (!arguments_.all[index].base.has_memory())
            name.fail(
                fmt::format("a {} needs a buffer in the device's memory, and '{}' is none", step, name.text));
        return index;
    }

    void add(const spec::Kernel& given, StepDefinition step)
    {
        step.action = step::Launch{list_.kernels.size()};
        step.arguments =
            list_.kernels.emplace_back(read_kernel(given, arguments_, context_, sources_, is_reference_))
                .arguments;
        list_.steps.push_back(std::move(step));
    }

    void add(const spec::Loop& given, StepDefinition step)
    {
        const auto& [variable, items] = given.variable;
        if (std::ranges::count(context_.loops, variable.text) > 0)
            variable.fail(fmt::format("a loop around this one is over '{}' already", variable.text));
        context_.check_new_name(variable, "a loop's variable");
        const std::size_t first = context_.mark();
        LoopDefinition loop{variable.text, fixed_if_reference(context_.sequence(items, "a loop's list"))};
        list_.loop_variables.merge(context_.reads_since(first));

        const Scope outside = context_.scope;
        context_.scope.set_slot(variable.text);
        context_.loops.push_back(variable.text);
        if (given.until)
            read_until(*given.until, loop, step);
        const std::size_t place = list_.steps.size();
        list_.steps.push_back(step);
        read(given.steps, step.is_timed);
        loop.body_size = list_.steps.size() - place - 1;
        list_.steps[place].action = std::move(loop);
        context_.loops.pop_back();
        context_.scope = outside;
    }

    void read_until(const Text& until, LoopDefinition& loop, StepDefinition& step)
    {
        ElementScope readable = arguments_.inputs;
        for (const ArgumentDefinition& argument : arguments_.all)
            if (const Argument& base = argument.base;
                base.has_memory() && base.is_struct != base.fields.empty())
                readable.add_buffer(base.name, base.fields);
        for (const std::string& variable : context_.loops)
            readable.scope.set_slot(variable);
        loop.until = fixed_if_reference(context_.expression(until, "until", &readable.scope));
        for (const std::string& name : parse_formula(until).names()) {
            const std::string buffer = buffer_behind(name);
            if (!readable.buffers.contains(buffer) || std::ranges::count(context_.loops, buffer) > 0)
                continue;
            step.arguments.push_back(arguments_.index_of({buffer}));
            if (arguments_.all[step.arguments.back()].base.kind == ArgumentKind::image)
                until.fail(fmt::format("'until' reads buffers, and '{}' is an image", buffer));
        }
        loop.until_scope = std::make_shared<const ElementScope>(std::move(readable));
    }

    void add(const spec::Swap& given, StepDefinition step)
    {
        step.arguments = two_memories(given.first, given.second, "swap");
        step.action = step::Swap{step.arguments[0], step.arguments[1]};
        list_.steps.push_back(std::move(step));
    }

    void add(const spec::Copy& given, StepDefinition step)
    {
        step.arguments = two_memories(given.from, given.to, "copy");
        step.action = step::Copy{step.arguments[0], step.arguments[1]};
        list_.steps.push_back(std::move(step));
    }

    [[nodiscard]] std::vector<std::size_t> two_memories(const Text& first, const Text& second,
                                                        std::string_view step) const
    {
        if (first.text == second.text)
            second.fail(fmt::format("a {} needs two different buffers", step));
        return {memory_named(first, step), memory_named(second, step)};
    }

    void add(const spec::Entries& fills, StepDefinition step)
    {
        for (const auto& [name, numbers] : fills) {
            const std::size_t index = memory_named(name, "fill");
            const ArgumentDefinition& buffer = arguments_.all[index];
            if (buffer.base.kind == ArgumentKind::image)
                name.fail("an image cannot be filled in a step; copy another image to it");
            ByValue value{.type = buffer.type, .numbers = context_.expressions(numbers, "a fill")};
            value.follows_loop = context_.loop_read_by(value.numbers) != nullptr;
            if (buffer.base.is_struct) {
                require_zero_fill(value.numbers);
                value.type = {Expression(Value("uchar")), buffer.base.type};
            }
            step.arguments = {index, arguments_.add_in_place(std::move(value), numbers.location())};
            step.action = step::Fill{index, step.arguments[1]};
            list_.steps.push_back(step);
        }
    }

    ArgumentTable& arguments_;
    Context& context_;
    SourceCache& sources_;
    bool is_reference_;
    StepList list_;
};

/// Whether a swapped name stands for an input's memory only a run can tell.
void refuse_written_inputs(const StepList& list, const ArgumentTable& arguments)
{
    std::set<std::size_t> swapped;
    for (const StepDefinition& step : list.steps)
        if (std::holds_alternative<step::Swap>(step.action))
            swapped.insert(step.arguments.begin(), step.arguments.end());
    for (const StepDefinition& step : list.steps) {
        const auto* copy = std::get_if<step::Copy>(&step.action);
        if (copy == nullptr && !std::holds_alternative<step::Fill>(step.action))
            continue;
        const std::size_t written = copy != nullptr ? copy->to : step.arguments[0];
        if (arguments.all[written].base.role == Role::input && !swapped.contains(written))
            fail_at(
                step.location,
                fmt::format("this writes the input '{}'; if that is meant, give it the role inout or scratch",
                            arguments.all[written].name()));
    }
}

}  // namespace

std::vector<std::size_t> StepList::arguments() const
{
    std::vector<std::size_t> named;
    for (const StepDefinition& step : steps)
        named.insert(named.end(), step.arguments.begin(), step.arguments.end());
    return named;
}

StepList read_steps(const std::vector<spec::Step>& list, ArgumentTable& arguments, Context& context,
                    SourceCache& sources, bool is_reference)
{
    StepReader reader(arguments, context, sources, is_reference);
    reader.read(list, true);
    StepList steps = reader.take();
    refuse_written_inputs(steps, arguments);
    const auto is_timed_work = [](const StepDefinition& step) {
        return step.is_timed && !std::holds_alternative<LoopDefinition>(step.action) &&
               !std::holds_alternative<step::Swap>(step.action);
    };
    if (!is_reference && std::ranges::none_of(steps.steps, is_timed_work))
        fail_at(list.back().location, "no launch, fill or copy is timed, so there is nothing to tune");
    return steps;
}

}  // namespace hone::detail
