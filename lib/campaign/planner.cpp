#include "campaign/planner.hpp"

#include <fmt/format.h>

#include "plan/rehearsal.hpp"

namespace hone::detail {
namespace {

std::string describe_memory(const Argument& argument)
{
    Shape shape = argument.shape;
    if (!argument.fields.empty())
        shape.pop_back();
    const std::string sides = Value(Value::List(shape.begin(), shape.end())).to_string();
    return fmt::format("'{}' is {}{}{}", argument.name,
                       argument.kind == ArgumentKind::image      ? "an image of "
                       : argument.kind == ArgumentKind::constant ? "constant "
                                                                 : "",
                       argument.fields.empty() ? argument.type.name() : "struct", sides);
}

class Planner {
public:
    Planner(const StepList& list, const ArgumentTable& arguments, const Configuration& values)
        : list_(list), arguments_(arguments), values_(values)
    {
    }

    Plan make(const Named<DataType>& types)
    {
        for (std::size_t index = 0; index < list_.steps.size();)
            index = outline(index);
        if (plan_.steps.empty())
            fail_at(list_.steps[last_skipped_].when->location(),
                    fmt::format("no kernel's 'when' holds{}{}", values_.empty() ? "" : " for ",
                                to_string(values_)));
        const auto loop = std::ranges::find_if(sources_, [](const StepDefinition* step) {
            return std::holds_alternative<LoopDefinition>(step->action);
        });
        const std::optional<Location> first_loop =
            loop != sources_.end() ? std::optional((*loop)->location) : std::nullopt;
        if (first_loop)
            keep_reached(*first_loop);
        add_arguments(types);
        for (std::size_t index = 0; index < plan_.steps.size(); ++index)
            std::visit([&](const auto& action) { complete(action, *sources_[index], plan_.steps[index]); },
                       sources_[index]->action);
        add_spares();
        if (first_loop)
            take_first_sizes(plan_);
        if (std::ranges::all_of(plan_.steps, [](const Step& step) {
                return step.is_timed && std::holds_alternative<step::Launch>(step.action);
            }))
            plan_.steps.clear();
        return std::move(plan_);
    }

private:
    [[nodiscard]] Deferred deferred(const Expression& expression, const StepDefinition& step) const
    {
        return defer(expression, arguments_.scope, values_, step.loops);
    }

    [[nodiscard]] DeferredList deferred(const ExpressionList& list, const StepDefinition& step) const
    {
        return vector_of(list.items, [&](const Expression& item) { return deferred(item, step); });
    }

    [[nodiscard]] Deferred until_of(const LoopDefinition& loop, const StepDefinition& step) const
    {
        std::vector<std::string> slots = step.loops;
        slots.push_back(loop.variable);
        return defer(loop.until.value(), loop.until_scope->scope, values_, slots, loop.until_scope->buffers);
    }

    /// Adds a step with its loop and its condition alone, unless that is false in every round. Returns the
    /// index of the next.
    std::size_t outline(std::size_t index)
    {
        const StepDefinition& source = list_.steps[index];
        const auto* loop = std::get_if<LoopDefinition>(&source.action);
        const std::size_t end = index + 1 + (loop != nullptr ? loop->body_size : 0);
        Step step{.is_timed = source.is_timed};
        if (source.when && !source.loops.empty())
            step.when = deferred(*source.when, source);
        if (const auto when = step.when ? step.when->bind() : source.when;
            when && (!step.when || when->is_constant())) {
            step.when.reset();
            if (!when->evaluate(values_).as_bool()) {
                last_skipped_ = index;
                return end;
            }
        }
        const std::size_t place = plan_.steps.size();
        plan_.steps.push_back(std::move(step));
        sources_.push_back(&source);
        if (loop == nullptr)
            return end;
        for (++index; index < end;)
            index = outline(index);
        plan_.steps[place].action =
            step::Loop{loop->variable, deferred(loop->items, source),
                       loop->until ? std::optional(until_of(*loop, source)) : std::nullopt,
                       plan_.steps.size() - place - 1};
        return end;
    }

    /// What never runs is not built, and its sizes need make no sense.
    void keep_reached(const Location& first_loop)
    {
        const Rehearsal rehearsal = rehearse(plan_.steps, max_commands);
        if (rehearsal.is_too_long)
            fail_at(first_loop,
                    fmt::format("the steps make more than {} launches, fills and copies in one run{}{}; "
                                "tune a shorter loop",
                                max_commands, values_.empty() ? "" : " with ", to_string(values_)));
        const std::vector<bool>& is_kept = rehearsal.may_run;
        std::vector<Step> steps;
        std::vector<const StepDefinition*> sources;
        for (std::size_t index = 0; index < is_kept.size(); ++index) {
            if (!is_kept[index])
                continue;
            sources.push_back(sources_[index]);
            if (auto* loop =
                    std::get_if<step::Loop>(&steps.emplace_back(std::move(plan_.steps[index])).action)) {
                const auto body = is_kept.begin() + static_cast<std::ptrdiff_t>(index) + 1;
                loop->body_size = std::count(body, body + static_cast<std::ptrdiff_t>(loop->body_size), true);
            }
        }
        plan_.steps = std::move(steps);
        sources_ = std::move(sources);
    }

    void add_arguments(const Named<DataType>& types)
    {
        std::vector<bool> is_named(arguments_.all.size());
        for (const StepDefinition* step : sources_)
            for (const std::size_t index : step->arguments)
                is_named[index] = true;
        for (std::size_t i = 0; i < arguments_.all.size(); ++i) {
            const ArgumentDefinition& argument = arguments_.all[i];
            const DataType* type = types.find(argument.name());
            places_.push_back(plan_.arguments.size());
            if (is_named[i] || (argument.is_output() && !argument.is_ignored))
                plan_.arguments.push_back(
                    argument.resolve(values_, type ? std::optional(*type) : std::nullopt));
        }
    }

    void add_loop_values(const StepDefinition& source, Step& step) const
    {
        for (const std::size_t index : source.arguments) {
            const ArgumentDefinition& argument = arguments_.all[index];
            if (argument.base.kind != ArgumentKind::value || source.loops.empty())
                continue;
            // A reference may have given it another type.
            ByValue value = argument.value;
            value.type.fixed = plan_.arguments[places_[index]].type;
            const ByValue* latest = nullptr;
            for (const auto& [field, offset, scalar] : value.encode(values_).places) {
                if (field->follows_loop && std::exchange(latest, field) != field)
                    step.values.push_back({places_[index], scalar, {}, deferred(field->numbers, source)});
                if (field->follows_loop)
                    step.values.back().offsets.push_back(offset);
            }
        }
    }

    void complete(const step::Launch& given, const StepDefinition& source, Step& step)
    {
        const KernelDefinition& kernel = list_.kernels[given.launch];
        step::Launch action{plan_.launches.size()};
        Program program = kernel.program(values_);
        Launch& launch = plan_.launches.emplace_back(kernel.launch(values_, program));
        launch.arguments = vector_of(kernel.arguments, [&](std::size_t index) { return places_[index]; });
        if (kernel.language != Language::opencl)
            program.entry_points.emplace_back(entry_point_of(plan_, launch)).returns_time =
                kernel.returns_time;
        launch.program = plan_.add_program(std::move(program));
        if (kernel.sizes_follow_loop)
            action.geometry = {deferred(kernel.size, source), kernel.size_counts_groups,
                               deferred(kernel.local, source), deferred(kernel.offset, source)};
        step.action = std::move(action);
        add_loop_values(source, step);
    }

    static void complete(const LoopDefinition& /*loop*/, const StepDefinition& /*source*/, Step& /*step*/) {}

    void complete(const step::Swap& swap, const StepDefinition& source, Step& step) const
    {
        const Argument &first = plan_.arguments[places_[swap.first]],
                       &second = plan_.arguments[places_[swap.second]];
        if (!has_same_layout(first, second))
            fail_at(source.location, fmt::format("a swap needs buffers of one type and shape, but {} and {}",
                                                 describe_memory(first), describe_memory(second)));
        step.action = step::Swap{places_[swap.first], places_[swap.second]};
    }

    void complete(const step::Copy& copy, const StepDefinition& source, Step& step) const
    {
        const Argument &from = plan_.arguments[places_[copy.from]], &to = plan_.arguments[places_[copy.to]];
        const bool has_image = from.kind == ArgumentKind::image || to.kind == ArgumentKind::image;
        if (has_image
                ? !has_same_layout(from, to)
                : from.type != to.type || from.fields != to.fields || from.size_bytes() != to.size_bytes())
            fail_at(source.location, fmt::format("a copy needs buffers of one type and size, but {} and {}",
                                                 describe_memory(from), describe_memory(to)));
        step.action = step::Copy{places_[copy.from], places_[copy.to]};
    }

    void complete(const step::Fill& fill, const StepDefinition& source, Step& step)
    {
        // A reference may have given the buffer another type.
        plan_.arguments[places_[fill.value]] =
            arguments_.all[fill.value].resolve(values_, plan_.arguments[places_[fill.buffer]].type);
        step.action = step::Fill{places_[fill.buffer], places_[fill.value]};
        add_loop_values(source, step);
    }

    /// Results that have only each other's memory need a third to get their own back.
    void add_spares()
    {
        std::set<std::size_t> swapped;
        for (const Step& step : plan_.steps)
            if (const auto* swap = std::get_if<step::Swap>(&step.action))
                swapped.insert({swap->first, swap->second});
        std::erase_if(swapped, [&](std::size_t index) { return !plan_.arguments[index].is_result(); });
        while (!swapped.empty()) {
            Argument spare = plan_.arguments[*swapped.begin()];
            const auto is_alike = [&](std::size_t index) {
                return has_same_layout(plan_.arguments[index], spare);
            };
            if (std::erase_if(swapped, is_alike) < 2)
                continue;
            spare.name = "the spare of " + spare.name;
            spare.role = Role::scratch;
            plan_.spares.push_back(plan_.add_argument(std::move(spare)));
        }
    }

    const StepList& list_;
    const ArgumentTable& arguments_;
    const Configuration& values_;
    Plan plan_;
    std::vector<const StepDefinition*> sources_;  ///< of the plan's steps
    std::vector<std::size_t> places_;             ///< of each of the table's arguments in the plan
    std::size_t last_skipped_ = 0;
};

}  // namespace

Plan make_plan(const StepList& list, const ArgumentTable& arguments, const Configuration& values,
               const Named<DataType>& types)
{
    return Planner(list, arguments, values).make(types);
}

Deferred defer(const Expression& expression, const Scope& scope, const Configuration& values,
               std::span<const std::string> slots, const Named<Fields>& buffers)
{
    Deferred deferred{expression.text(), expression.location()};
    for (std::string name : Formula::parse(deferred.text).names()) {
        if (std::ranges::count(slots, name) > 0) {
            deferred.slots.push_back(name);
            continue;
        }
        if (scope.find(name) == nullptr)
            name = Scope::length_name(name);
        const Scope::Meaning* meaning = scope.find(name);
        if (const auto* known = std::get_if<Expression>(meaning))
            deferred.constants.set(name, literal_of(known->evaluate(values)));
        else if (std::get_if<Scope::Slot>(meaning) != nullptr)
            deferred.constants.set(name, literal_of(values.at(name)));
        else if (meaning != nullptr)
            deferred.buffers.set(buffer_behind(name), buffers.at(buffer_behind(name)));
    }
    return deferred;
}

}  // namespace hone::detail
