// Making a problem's arrays. problem_data.cpp reads what they come from.

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "campaign/planner.hpp"
#include "campaign/problem_data.hpp"
#include "plan/verify/answer.hpp"

namespace hone::detail {
namespace {

/// Integers are computed in 64 bits. Unsigned ones wrap as a kernel's do, but signed overflow is undefined
/// there.
Array computed_expected(const Fill& fill, Array array, Scalar output)
{
    if (fill.kind == Fill::Kind::file || is_float(output) || array.type.scalar == output)
        return array;
    if (!holds_number(output, -1))
        return array.converted(output);
    const auto [low, high] = std::ranges::minmax(array.as<std::int64_t>());
    for (const std::int64_t end : {low, high})
        if (!holds_number(output, end))
            fail_at(fill.location,
                    fmt::format("the expected value {} does not fit the output's type, {}; only "
                                "unsigned types wrap",
                                end, DataType{output}.name()));
    return array;
}

/// Without the content of memory.
HostArgument host_argument(const Argument& argument)
{
    using Passing = HostArgument::Passing;
    const bool is_number = !argument.has_memory() && argument.type.lanes == 1;
    return {.name = argument.name,
            .data = {argument.type, argument.has_memory() ? argument.shape : Shape{argument.value.size()},
                     argument.has_memory() ? Bytes{} : argument.value},
            .passing = argument.kind == ArgumentKind::null ? Passing::null
                       : argument.is_struct                ? Passing::record
                       : is_number                         ? Passing::value
                                                           : Passing::scalars,
            .is_result = argument.is_result()};
}

/// Whether a step fills, swaps or copies to the argument, and so changes more of it than any kernel does.
bool is_written_whole(const StepList& list, std::size_t argument)
{
    return std::ranges::any_of(list.steps, [&](const StepDefinition& step) {
        const auto* copy = std::get_if<step::Copy>(&step.action);
        const bool names_all = std::holds_alternative<step::Swap>(step.action) ||
                               std::holds_alternative<step::Fill>(step.action);
        return copy != nullptr ? copy->to == argument
                               : names_all && std::ranges::count(step.arguments, argument) > 0;
    });
}

}  // namespace

Named<Array> ProblemData::make_inputs(std::uint64_t seed, const std::set<std::string>* wanted) const
{
    Named<Array> inputs;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        const std::string& name = argument.name();
        if (argument.is_input() && argument.parameter.empty() &&
            (wanted == nullptr || wanted->contains(name)))
            inputs.set(name, argument.fill->make(layouts_.at(name), random_for(seed, name), inputs));
    }
    return inputs;
}

Named<Array> ProblemData::make_other_values(std::uint64_t seed) const
{
    // A prime count, so that the rows of a matrix do not repeat.
    constexpr std::uint64_t max_other_values = 65537;
    Named<Array> others;
    std::set<std::string> sources;  // an input that is computed from one of these would no longer fit it
    for (const ArgumentDefinition& argument : definition_.arguments.all | std::views::reverse) {
        if (!argument.is_input())
            continue;
        const std::string& name = argument.name();
        std::ranges::copy(argument.fill->arrays(), std::inserter(sources, sources.end()));
        if (!argument.fill->is_wholly_random() || sources.contains(name) || !argument.parameter.empty())
            continue;
        const auto& [type, shape] = layouts_.at(name);
        const std::uint64_t width = argument.base.is_struct ? shape.back() : 1;
        Shape some{std::min(element_count(shape) / width, max_other_values)};
        if (argument.base.is_struct)
            some.push_back(width);
        others.set(name, argument.fill->make({type, some}, random_for(~seed, name), {}));
    }
    return others;
}

Named<AnswerForm> ProblemData::make_forms(const Named<Array>& inputs) const
{
    Named<AnswerForm> forms;
    for (const ArgumentDefinition& argument : definition_.arguments.all)
        if (argument.is_ignored)
            forms.set(argument.name(), {.is_ignored = true});
    for (const auto& [name, answer] : definition_.verification.answers) {
        AnswerForm form{.is_unordered = answer.is_unordered, .first = answer.first};
        if (answer.mask) {
            const Layout& layout = layouts_.at(name);
            const std::uint64_t count =
                layout.scalar_count() / (argument_named(name).base.is_struct ? layout.shape.back() : 1);
            const Fill one{.kind = FillKind::expression,
                           .operands = {{Expression(Value(1))}},
                           .location = answer.mask->location};
            form.mask = masked(one, *answer.mask).make({{Scalar::u8}, {count}}, Random(0), inputs).bytes;
            form.keeps_rest = !is_written_whole(definition_.kernels, definition_.arguments.index_of({name}));
        }
        forms.set(name, std::move(form));
    }
    return forms;
}

Argument ProblemData::passed_argument(std::size_t index, const Configuration& values) const
{
    const ArgumentDefinition& definition = definition_.arguments.all[index];
    const DataType* type = reference_types_.find(definition.name());
    return definition.resolve(values, type != nullptr ? std::optional(*type) : std::nullopt);
}

std::vector<HostArgument> ProblemData::host_arguments(const Named<Array>& inputs) const
{
    std::vector<HostArgument> passed;
    for (const std::size_t index : definition_.verification.passed) {
        const ArgumentDefinition& definition = definition_.arguments.all[index];
        const Argument argument = passed_argument(index, {});
        HostArgument& host = passed.emplace_back(host_argument(argument));
        if (definition.is_input()) {
            host.data = inputs.at(argument.name).converted(argument.type.scalar);
        } else if (argument.has_memory()) {
            Fill start = definition.fill.value_or(Fill{.operands = {{Expression(Value(0))}}});
            start.location = definition.location;
            host.data = start.make({argument.type, argument.shape}, Random(0), {});
        }
    }
    return passed;
}

Named<Array> ProblemData::call_program_reference(const Named<Array>& inputs) const
{
    Named<Array> outputs;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        if (!argument.is_output() || !layouts_.contains(argument.name()) || !argument.parameter.empty())
            continue;
        const auto& [type, shape] = layouts_.at(argument.name());
        outputs.set(argument.name(),
                    argument.is_input() ? inputs.at(argument.name()) : Array::zeros(type, shape));
    }
    const Named<Array> results = setting_.overrides->reference(inputs, std::move(outputs));
    Named<Array> expected;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        const std::string& name = argument.name();
        if (argument.is_output() && !argument.is_ignored && !setting_.overrides->expected.contains(name))
            expected.set(name, located(argument.location, "the reference's array for " + name,
                                       [&] { return fitted_expected(name, results.at(name)); }));
    }
    return expected;
}

void ProblemData::add_expected(const std::string& name, const Fill& fill, Workload& workload) const
{
    const Layout whole = expected_layout(name);
    Layout made = whole;
    const ArgumentDefinition& output = argument_named(name);
    // Past the count, an expression need have no value.
    if (is_counted(name) && fill.kind != FillKind::file && fill.start.empty() &&
        std::ranges::count(fill.parts, FillKind::file, &Fill::kind) == 0) {
        const auto buffer = [&](const std::string& read) -> const Array& {
            return workload.expected.contains(read) ? workload.expected.at(read) : workload.inputs.at(read);
        };
        made.shape = {count_of_first(*workload.forms.at(name).first, output.resolve({}, whole.type), buffer)};
        if (output.base.is_struct)
            made.shape.push_back(whole.shape.back());
    }
    Array array =
        element_count(made.shape) == 0 ? Array{made.type} : fill.make(made, Random(0), workload.inputs);
    array.shape = whole.shape;
    array.bytes.resize(element_count(whole.shape) * array.type.size_bytes());
    workload.expected.set(name, computed_expected(fill, std::move(array), layouts_.at(name).type.scalar));
}

Workload ProblemData::workload(std::uint64_t seed) const
{
    const Verification& verification = definition_.verification;
    // A stored answer is right for one set of inputs only.
    const auto is_stored = [](const Fill& fill) { return fill.data != nullptr; };
    for (const auto& [name, fill] : verification.expected)
        if (is_stored(fill) || std::ranges::any_of(fill.parts, is_stored))
            seed = setting_.seed;
    Workload workload{.seed = seed,
                      .inputs = make_inputs(seed, nullptr),
                      .reference = reference_,
                      .tolerances = tolerances_,
                      .other_values = make_other_values(seed)};
    workload.forms = make_forms(workload.inputs);

    if (setting_.overrides->reference)
        workload.expected = call_program_reference(workload.inputs);
    for (const bool wants_counted : {false, true})
        for (const auto& [name, fill] : verification.expected)
            if (is_counted(name) == wants_counted)
                add_expected(name, fill, workload);
    if (verification.has_check()) {
        workload.check =
            build_check(*verification.host, vector_of(verification.passed, [&](std::size_t index) {
                return host_argument(passed_argument(index, setting_.default_values));
            }));
    } else if (verification.host) {
        std::vector<HostArgument> arguments = host_arguments(workload.inputs);
        call_host_function(*verification.host, arguments);
        for (HostArgument& argument : arguments)
            if (argument.is_result)
                workload.expected.set(argument.name, std::move(argument.data));
    }
    return workload;
}

void ProblemData::complete(Plan& plan, const Configuration& values) const
{
    if (definition_.verification.has_check())
        for (const std::size_t index : definition_.verification.passed)
            plan.checked.push_back(passed_argument(index, values));
    std::set<std::string> needed;
    for (const auto* arguments : {&plan.arguments, &plan.checked})
        for (const Argument& argument : *arguments)
            needed.insert(argument.name);
    for (const ArgumentDefinition& input : definition_.arguments.all | std::views::reverse) {
        if (input.parameter.empty() || !needed.contains(input.name()))
            continue;
        const Fill& whole = *input.fill;
        std::ranges::copy(whole.arrays(), std::inserter(needed, needed.end()));
        OwnInput own{input.resolve(values)};
        for (const Fill& fill : whole.parts.empty() ? std::vector{whole} : whole.parts) {
            const bool reads_elements = fill.kind == FillKind::expression;
            own.fills.push_back({fill.kind, vector_of(fill.operands.items, [&](const Expression& operand) {
                                     return reads_elements
                                                ? defer(operand, input.fill_scope->scope, values, {{"i"}},
                                                        input.fill_scope->buffers)
                                                : defer(operand, definition_.arguments.scope, values, {});
                                 })});
        }
        plan.own_inputs.insert(plan.own_inputs.begin(), std::move(own));
    }
}

}  // namespace hone::detail
