#include "campaign/kernel_problem.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "space/expr/watch.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t max_array_bytes = std::uint64_t{1} << 40;

/// Past this many numbers, inputs are not made just to try an expression on them.
constexpr std::uint64_t max_trial_scalars = 1 << 26;
/// Nor does the trial go on past about a second's work, as it shows no progress.
constexpr int max_trial_reports = 100;

void check_replaced(const Named<Array>& arrays, const ArgumentTable& arguments, bool are_inputs,
                    const std::string& file)
{
    std::vector<std::string> names;
    for (const ArgumentDefinition& argument : arguments.all)
        if (are_inputs ? argument.is_input() : argument.is_output())
            names.push_back(argument.name());
    for (const auto& [name, array] : arrays)
        if (std::ranges::count(names, name) == 0)
            fail_at({.file = file}, fmt::format("there is no {0} array '{1}'; the {0}s are {2}",
                                                are_inputs ? "input" : "output", name,
                                                names.empty() ? "none" : join(names, ", ")));
}

void check_outputs(const SetupDefinition& setup, const Overrides& overrides)
{
    for (std::size_t i = 0; i < setup.arguments.all.size(); ++i) {
        const ArgumentDefinition& argument = setup.arguments.all[i];
        const auto takes_it = [&](const auto& kernel) { return std::ranges::count(kernel.arguments, i) > 0; };
        if (!argument.is_output())
            continue;
        if (std::ranges::none_of(setup.kernels, takes_it))
            fail_at(argument.location,
                    fmt::format("the output '{}' is in no kernel's args", argument.name()));
        if (!overrides.expected.empty() && !overrides.reference &&
            !overrides.expected.contains(argument.name()))
            fail_at(argument.location, fmt::format("the output '{}' has no expected array", argument.name()));
    }
}

/// An empty array for each argument that is filled from a file.
Named<Array> blanks_for_files(const CampaignSpec& campaign)
{
    Named<Array> blanks;
    for (const spec::Argument& argument : campaign.arguments)
        if (argument.fill && argument.fill->kind && argument.fill->kind->text == "file")
            blanks.set(argument.name.text, {});
    return blanks;
}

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

}  // namespace

SetupDefinition read_setup(const CampaignSpec& campaign, Context& context, const Overrides& overrides)
{
    const Named<Array> blanks = blanks_for_files(campaign);
    SetupDefinition setup{
        .arguments = read_arguments(campaign, context, overrides.is_launch_only ? blanks : overrides.inputs)};
    check_replaced(overrides.inputs, setup.arguments, true, campaign.file);
    check_replaced(overrides.expected, setup.arguments, false, campaign.file);
    if (campaign.kernels.empty()) {
        if (campaign.verify)
            fail_at(campaign.verify->location, "there is nothing to verify: the campaign has no 'kernels'");
        return setup;
    }
    SourceCache sources;
    const std::size_t first = context.mark();
    setup.kernels = read_kernels(campaign.kernels, setup.arguments, context, sources, false);
    setup.kernel_variables = context.reads_since(first);
    if (campaign.verify)
        setup.verification =
            read_verification(*campaign.verify, setup.arguments, context, sources,
                              overrides.reference || !overrides.expected.empty() || overrides.is_launch_only);
    check_outputs(setup, overrides);
    if (context.has_device && !overrides.is_launch_only)
        std::ranges::move(describe_unused_parameters(setup.kernels, setup.arguments, context),
                          std::back_inserter(context.notices));
    return setup;
}

KernelProblem::KernelProblem(SetupDefinition definition, Setting setting)
    : definition_(std::move(definition)), setting_(std::move(setting)),
      tolerances_(definition_.verification.tolerances())
{
    if (!setting_.has_data)
        return;
    for (ArgumentDefinition& argument : definition_.arguments.all) {
        if (argument.is_input() || argument.is_output())
            lay_out(argument);
        else if (argument.has_type())
            (void)argument.type.choices(space().parameters());
        if (argument.is_input())
            load_input(argument);
    }
    for (const auto& [name, location] : definition_.verification.pairs)
        require_pairs(name, layouts_.at(name), location);
    load_expected();
    plan_reference();
    try_fills();
}

void KernelProblem::lay_out(const ArgumentDefinition& argument)
{
    const Layout layout{argument.widest_type(space().parameters()), argument.shape.sizes({}, "a shape")};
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

void KernelProblem::load_input(ArgumentDefinition& argument) const
{
    const Layout& layout = layouts_.at(argument.name());
    const Scalar scalar = layout.type.scalar;
    if (const Array* given = setting_.overrides->inputs.find(argument.name())) {
        argument.fill = fill_from_array(located(argument.location, "the array given for " + argument.name(),
                                                [&] { return narrowed(reshaped(*given, layout), scalar); }));
    } else if (!argument.fill) {
        argument.fill = default_fill(scalar);
        argument.fill->location = argument.location;
    } else if (const Fill fill = *argument.fill; fill.kind == Fill::Kind::file) {
        Array array = read_array_file(fill.path, layout, fill.location);
        argument.fill = fill_from_array(
            located(fill.location, fill.path.string(), [&] { return narrowed(std::move(array), scalar); }));
    }
}

Layout KernelProblem::expected_layout(const std::string& name) const
{
    Layout layout = layouts_.at(name);
    Scalar& scalar = layout.type.scalar;
    scalar = is_float(scalar) ? Scalar::f64 : scalar == Scalar::u64 ? scalar : Scalar::i64;
    return layout;
}

Array KernelProblem::fitted_expected(const std::string& name, Array array) const
{
    const Layout& layout = layouts_.at(name);
    array = reshaped(std::move(array), layout);
    if (!is_float(layout.type.scalar))
        return narrowed(std::move(array), layout.type.scalar);
    return array.type.scalar >= layout.type.scalar ? std::move(array) : array.converted(Scalar::f64);
}

void KernelProblem::load_expected()
{
    Named<Fill>& expected = definition_.verification.expected;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        const std::string& name = argument.name();
        const Fill* fill = expected.find(name);
        if (const Array* given = setting_.overrides->expected.find(name)) {
            expected.set(name, fill_from_array(located(argument.location, "the array expected in " + name,
                                                       [&] { return fitted_expected(name, *given); })));
        } else if (fill != nullptr && fill->kind == Fill::Kind::file) {
            Array array = read_array_file(fill->path, layouts_.at(name), fill->location);
            expected.set(name, fill_from_array(located(fill->location, fill->path.string(), [&] {
                             return fitted_expected(name, std::move(array));
                         })));
        }
    }
}

void KernelProblem::plan_reference()
{
    const Verification& verification = definition_.verification;
    if (setting_.reference)
        reference_ = make_plan(definition_.kernels, definition_.arguments, *setting_.reference);
    for (const std::size_t index : verification.passed) {
        const ArgumentDefinition& argument = definition_.arguments.all[index];
        if (!argument.has_type())
            continue;
        DataType type = argument.widest_type(space().parameters());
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
    if (!verification.kernels.empty())
        reference_ = make_plan(verification.kernels, definition_.arguments, {}, reference_types_);
}

void KernelProblem::try_fills() const
{
    std::vector<std::pair<const Fill*, Layout>> fills;
    for (const ArgumentDefinition& argument : definition_.arguments.all)
        if (argument.is_input())
            fills.emplace_back(&*argument.fill, layouts_.at(argument.name()));
    for (const auto& [name, fill] : definition_.verification.expected)
        fills.emplace_back(&fill, expected_layout(name));

    std::set<std::string> read;
    for (const auto& [fill, layout] : fills) {
        const std::vector<std::string> arrays = fill->arrays();
        read.insert(arrays.begin(), arrays.end());
        if (arrays.empty())
            fill->check(layout, {});
    }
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

Plan KernelProblem::plan(const ValueIndices& config) const
{
    return make_plan(definition_.kernels, definition_.arguments, space().values(config));
}

std::vector<Argument> KernelProblem::open_arguments(const ValueIndices& config) const
{
    const Configuration values = space().values(config);
    std::vector<Argument> open;
    for (std::size_t i = 0; i < definition_.arguments.all.size(); ++i) {
        const ArgumentDefinition& argument = definition_.arguments.all[i];
        const auto takes_it = [&](const auto& kernel) { return std::ranges::count(kernel.arguments, i) > 0; };
        const bool is_fixed_value =
            argument.base.kind == ArgumentKind::value &&
            std::ranges::all_of(argument.value.expressions().items, &Expression::is_constant);
        if ((argument.is_input() || argument.is_output() || is_fixed_value) &&
            std::ranges::any_of(definition_.kernels, takes_it))
            open.push_back(argument.resolve(values));
    }
    return open;
}

Named<Array> KernelProblem::make_inputs(std::uint64_t seed, const std::set<std::string>* wanted) const
{
    Named<Array> inputs;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        const std::string& name = argument.name();
        // Each name has its own stream, so that adding an argument changes no other.
        if (argument.is_input() && (wanted == nullptr || wanted->contains(name)))
            inputs.set(name, argument.fill->make(layouts_.at(name), Random(seed, hash_text(name)), inputs));
    }
    return inputs;
}

std::vector<HostArgument> KernelProblem::host_arguments(const Named<Array>& inputs) const
{
    using Passing = HostArgument::Passing;
    std::vector<HostArgument> passed;
    for (const std::size_t index : definition_.verification.passed) {
        const ArgumentDefinition& definition = definition_.arguments.all[index];
        const DataType* type = reference_types_.find(definition.name());
        const Argument argument = definition.resolve({}, type != nullptr ? *type : DataType{});
        HostArgument& host = passed.emplace_back();
        host.name = argument.name;
        host.is_result = definition.is_output();
        if (!argument.has_memory()) {
            host.data = {argument.type, {1}, argument.value};
            if (argument.is_struct || argument.type.lanes == 1)
                host.passing = argument.is_struct ? Passing::record : Passing::value;
        } else if (definition.is_input()) {
            host.data = inputs.at(argument.name).converted(argument.type.scalar);
        } else {
            Fill start = definition.fill.value_or(Fill{.operands = {{Expression(Value(0))}}});
            start.location = definition.location;
            host.data = start.make({argument.type, argument.shape}, Random(0), {});
        }
    }
    return passed;
}

Named<Array> KernelProblem::call_program_reference(const Named<Array>& inputs) const
{
    Named<Array> outputs;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        if (!argument.is_output())
            continue;
        const auto& [type, shape] = layouts_.at(argument.name());
        outputs.set(argument.name(),
                    argument.is_input() ? inputs.at(argument.name()) : Array::zeros(type, shape));
    }
    const Named<Array> results = setting_.overrides->reference(inputs, std::move(outputs));
    Named<Array> expected;
    for (const ArgumentDefinition& argument : definition_.arguments.all) {
        const std::string& name = argument.name();
        if (argument.is_output() && !setting_.overrides->expected.contains(name))
            expected.set(name, located(argument.location, "the reference's array for " + name,
                                       [&] { return fitted_expected(name, results.at(name)); }));
    }
    return expected;
}

Workload KernelProblem::workload(std::uint64_t seed) const
{
    if (!setting_.has_data)
        throw Error("a problem that was bound for launching has no workload");
    const Verification& verification = definition_.verification;
    // A stored answer is right for one set of inputs only.
    if (std::ranges::any_of(verification.expected,
                            [](const auto& entry) { return entry.second.data != nullptr; }))
        seed = setting_.seed;
    Workload workload{.seed = seed,
                      .inputs = make_inputs(seed, nullptr),
                      .reference = reference_,
                      .tolerances = tolerances_};
    // A prime count, so that the rows of a matrix do not repeat.
    constexpr std::uint64_t max_other_values = 65537;
    std::set<std::string> sources;  // an input that is computed from one of these would no longer fit it
    for (const ArgumentDefinition& argument : definition_.arguments.all | std::views::reverse) {
        if (!argument.is_input())
            continue;
        std::ranges::copy(argument.fill->arrays(), std::inserter(sources, sources.end()));
        const auto& [type, shape] = layouts_.at(argument.name());
        if (argument.fill->is_random() && !sources.contains(argument.name()))
            workload.other_values.set(
                argument.name(),
                argument.fill->make({type, {std::min(element_count(shape), max_other_values)}},
                                    Random(~seed, hash_text(argument.name())), {}));
    }

    if (setting_.overrides->reference)
        workload.expected = call_program_reference(workload.inputs);
    for (const auto& [name, fill] : verification.expected)
        workload.expected.set(
            name, computed_expected(fill, fill.make(expected_layout(name), Random(0), workload.inputs),
                                    layouts_.at(name).type.scalar));
    if (verification.host) {
        std::vector<HostArgument> arguments = host_arguments(workload.inputs);
        call_host_function(*verification.host, arguments);
        for (HostArgument& argument : arguments)
            if (argument.is_result)
                workload.expected.set(argument.name, std::move(argument.data));
    }
    return workload;
}

}  // namespace hone::detail
