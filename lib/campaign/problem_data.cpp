// Reading a problem's data. problem_workload.cpp makes the arrays.

#include "campaign/problem_data.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/planner.hpp"
#include "space/expr/watch.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t max_array_bytes = std::uint64_t{1} << 40;

/// Past this many numbers, inputs are not made just to try an expression on them.
constexpr std::uint64_t max_trial_scalars = 1 << 26;
/// Nor does the trial go on past about a second's work, as it shows no progress.
constexpr int max_trial_reports = 100;

void require_pairs(const std::string& name, const Layout& layout, const Location& where)
{
    const std::uint64_t last = layout.type.lanes > 1  ? layout.type.lanes
                               : layout.shape.empty() ? 1
                                                      : layout.shape.back();
    if (!is_float(layout.type.scalar) || last % 2 != 0)
        fail_at(where,
                fmt::format("'{}' cannot hold pairs; it needs a type such as float2, or a floating-point "
                            "type and an even last dimension",
                            name));
}

Fill fill_from_array(Array array)
{
    return {.kind = Fill::Kind::file, .data = std::make_shared<const Array>(std::move(array))};
}

}  // namespace

ProblemData::ProblemData(SetupDefinition& definition, Setting setting)
    : definition_(definition), setting_(std::move(setting)), tolerances_(definition.verification.tolerances())
{
    for (ArgumentDefinition& argument : definition.arguments.all) {
        if ((argument.is_input() || argument.is_output()) && argument.has_fixed_shape())
            lay_out(argument);
        else if (argument.has_type())
            (void)argument.type.choices(setting_.parameters);
        if (argument.is_input())
            load_input(argument);
    }
    for (const auto& [name, location] : definition.verification.pairs)
        if (layouts_.contains(name))
            require_pairs(name, layouts_.at(name), location);
    load_expected(definition.verification.expected);
    plan_reference();
    try_fills();
}

const ArgumentDefinition& ProblemData::argument_named(const std::string& name) const
{
    return definition_.arguments.all[definition_.arguments.index_of({name})];
}

bool ProblemData::is_counted(const std::string& output) const
{
    const AnswerDefinition* answer = definition_.verification.answers.find(output);
    return answer != nullptr && answer->first;
}

void ProblemData::lay_out(const ArgumentDefinition& argument)
{
    const Layout layout = argument.base.is_struct ? Layout{argument.base.type, argument.resolve({}).shape}
                                                  : Layout{argument.widest_type(setting_.parameters),
                                                           argument.shape.sizes({}, "a shape")};
    const auto check_size = [&](DataType type, std::uint64_t limit, std::string_view whose) {
        if (const std::uint64_t size = element_count(layout.shape) * type.size_bytes(); size > limit)
            throw NothingFits(argument.shape.location,
                              fmt::format("'{}' takes {}, and {} at most {} in one buffer", argument.name(),
                                          format_bytes(static_cast<double>(size)), whose,
                                          format_bytes(static_cast<double>(limit))));
    };
    check_size(layout.type, max_array_bytes, "a campaign may have");
    // Where the type is a parameter, a narrower one may still fit.
    if (setting_.max_buffer_bytes > 0 && argument.type.name.is_constant())
        check_size(layout.type, setting_.max_buffer_bytes, "the device holds");
    layouts_.set(argument.name(), layout);
}

void ProblemData::load_input(ArgumentDefinition& argument) const
{
    if (!argument.fill) {
        argument.fill = default_fill(argument.widest_type(setting_.parameters).scalar);
        argument.fill->location = argument.location;
    }
    Fill& fill = *argument.fill;
    const auto is_given = [&](const auto& entry) { return buffer_behind(entry.first) == argument.name(); };
    if (!argument.parameter.empty()) {
        if (std::ranges::any_of(setting_.overrides->inputs, is_given) || fill.kind == FillKind::file ||
            std::ranges::count(fill.parts, FillKind::file, &Fill::kind) > 0)
            fail_at(
                argument.location,
                fmt::format(
                    "'{}' depends on the parameter '{}', so it cannot take one array or file; give that to "
                    "another input, and let this one's fill read it",
                    argument.name(), argument.parameter));
        return;
    }
    const Layout& layout = layouts_.at(argument.name());
    load_fill(fill, argument.name(), layout, argument.location, argument.base.fields);
    if (fill.data && !setting_.overrides->inputs.contains(argument.name()) &&
        std::ranges::any_of(setting_.overrides->inputs, is_given))
        fail_at(argument.location,
                fmt::format("'{}' comes from one file, so give all of its fields or none", argument.name()));
    for (std::size_t i = 0; i < fill.parts.size(); ++i)
        load_fill(fill.parts[i], argument.name() + "." + fill.fields[i].name,
                  {fill.fields[i].type, field_shape(layout.shape, fill.fields[i])}, argument.location, {});
}

void ProblemData::load_fill(Fill& fill, const std::string& name, const Layout& layout, const Location& where,
                            const Fields& fields) const
{
    const Scalar scalar = layout.type.scalar;
    if (const Array* given = setting_.overrides->inputs.find(name)) {
        fill = fill_from_array(located(where, "the array given for " + name,
                                       [&] { return narrowed(reshaped(*given, layout), scalar); }));
    } else if (fill.kind == Fill::Kind::file) {
        Array array = read_array_file(fill.path, layout, fill.location, fields);
        fill = fill_from_array(
            located(fill.location, fill.path.string(), [&] { return narrowed(std::move(array), scalar); }));
    }
}

Layout ProblemData::expected_layout(const std::string& name) const
{
    Layout layout = layouts_.at(name);
    if (argument_named(name).base.is_struct)
        return layout;
    Scalar& scalar = layout.type.scalar;
    scalar = is_float(scalar) ? Scalar::f64 : scalar == Scalar::u64 ? scalar : Scalar::i64;
    return layout;
}

Array ProblemData::fitted_expected(const std::string& name, Array array) const
{
    const Layout& layout = layouts_.at(name);
    array = reshaped(is_counted(name) ? padded(std::move(array), layout) : std::move(array), layout);
    if (!is_float(layout.type.scalar))
        return narrowed(std::move(array), layout.type.scalar);
    return array.type.scalar >= layout.type.scalar ? std::move(array) : array.converted(Scalar::f64);
}

void ProblemData::load_expected(Named<Fill>& expected) const
{
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        const std::string& name = argument.name();
        const Array* given = setting_.overrides->expected.find(name);
        if (given != nullptr && !argument.is_ignored)
            expected.set(name, fill_from_array(located(argument.location, "the array expected in " + name,
                                                       [&] { return fitted_expected(name, *given); })));
        if (given != nullptr || !expected.contains(name))
            continue;
        Fill& fill = expected.at(name);
        const Layout& layout = layouts_.at(name);
        if (fill.kind == Fill::Kind::file) {
            Array array =
                read_array_file(fill.path, layout, fill.location, argument.base.fields, is_counted(name));
            fill = fill_from_array(located(fill.location, fill.path.string(),
                                           [&] { return fitted_expected(name, std::move(array)); }));
        }
        for (std::size_t i = 0; i < fill.parts.size(); ++i)
            load_fill(fill.parts[i], "", {fill.fields[i].type, field_shape(layout.shape, fill.fields[i])}, {},
                      {});
        // Outside its mask, an expression may read past an input's end.
        if (const AnswerDefinition* answer = definition_.verification.answers.find(name);
            answer != nullptr && answer->mask)
            fill = masked(std::move(fill), *answer->mask);
    }
}

void ProblemData::plan_reference()
{
    const Verification& verification = definition_.verification;
    if (setting_.reference) {
        reference_ = make_plan(definition_.kernels, definition_.arguments, *setting_.reference);
        complete(*reference_, *setting_.reference);
    }
    for (const std::size_t index : verification.passed) {
        const ArgumentDefinition& argument = definition_.arguments.all[index];
        if (!argument.has_type())
            continue;
        DataType type = argument.widest_type(setting_.parameters);
        if (const TypeExpression* given = verification.types.find(argument.name())) {
            if (given->evaluate({}).lanes != type.lanes)
                fail_at(given->name.location(),
                        fmt::format("this type needs as many lanes as {}", type.name()));
            type = given->evaluate({});
        }
        if (verification.host && type.scalar == Scalar::f16)
            type.scalar = Scalar::f32;
        reference_types_.set(argument.name(), type);
    }
    if (!verification.kernels.steps.empty())
        reference_ = make_plan(verification.kernels, definition_.arguments, {}, reference_types_);
}

void ProblemData::try_fills() const
{
    std::vector<std::pair<const Fill*, Layout>> fills;
    for (const ArgumentDefinition& argument : definition_.arguments.all)
        if (argument.is_input() && argument.parameter.empty())
            fills.emplace_back(&*argument.fill, layouts_.at(argument.name()));
    for (const auto& [name, fill] : definition_.verification.expected)
        if (!is_counted(name))
            fills.emplace_back(&fill, expected_layout(name));

    std::set<std::string> read;
    for (const auto& [fill, layout] : fills) {
        const std::vector<std::string> arrays = fill->arrays();
        read.insert(arrays.begin(), arrays.end());
        if (arrays.empty())
            fill->check(layout, {});
    }
    // An input that is read may be computed from others.
    for (const ArgumentDefinition& argument : definition_.arguments.all | std::views::reverse)
        if (read.contains(argument.name()))
            std::ranges::copy(argument.fill->arrays(), std::inserter(read, read.end()));
    std::uint64_t scalars = 0;
    for (const std::string& name : read)
        scalars += layouts_.at(name).scalar_count();
    if (scalars > max_trial_scalars)
        return;
    std::atomic<int> reports = 0;
    const EvaluationWatch watch([&](double) { return ++reports <= max_trial_reports; });
    try {
        const Named<Array> inputs = make_inputs(setting_.seed, &read);
        for (const auto& [fill, layout] : fills)
            fill->check(layout, inputs);
    } catch (const EvaluationStopped&) {  // NOLINT(bugprone-empty-catch): making the workload finds the rest
    }
}

}  // namespace hone::detail
