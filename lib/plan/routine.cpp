#include "plan/routine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// What plans build and launch, by the parts of an identity. Stored results are found by digests of these.
struct PlanTexts {
    std::string source, options, arguments, geometry;

    void add(const Plan& plan)
    {
        for (const Program& program : plan.programs) {
            source += digest(*program.source);
            options += program.options + "\n";
            for (const auto& [name, value] : program.defines)
                options += fmt::format("{}={}\n", name, value);
        }
        for (const Argument& argument : plan.arguments)
            arguments += fmt::format("{} {} {} {}\n", argument.name, argument.type.name(),
                                     fmt::join(argument.shape, ","), digest(argument.value));
        for (const Launch& launch : plan.launches)
            geometry += fmt::format("{} {} {} {}\n", launch.kernel, fmt::join(launch.arguments, ","),
                                    fmt::join(launch.global, ","), fmt::join(launch.local, ","));
    }
};

}  // namespace

std::optional<Configuration> Dispatchable::adapt(const ProblemInfo& /*tuned*/,
                                                 const Configuration& config) const
{
    return overlaid(defaults(), config);
}

std::optional<std::string> Routine::obstacle(const Configuration& values) const
{
    if (auto reason = unknown_value(parameters(), values))
        return reason;
    for (const Rule& rule : rules())
        if (auto reason = breach_of(rule, values))
            return reason;
    return std::nullopt;
}

std::optional<std::string> breach_of(const Rule& rule, const Configuration& values)
{
    Configuration read;
    for (const std::string& name : rule.parameters)
        read.set(name, values.at(name));
    if (rule.holds(read))
        return std::nullopt;
    return fmt::format("it breaks the constraint '{}'", rule.text);
}

Array Routine::make_input(const Argument& argument, Random random) const
{
    const bool is_real = is_float(argument.type.scalar);
    return generate_array(argument.type, argument.shape, random.next(), [&](std::size_t, Random& stream) {
        return is_real ? stream.uniform(-1, 1) : static_cast<double>(stream.below(256)) - 128;
    });
}

Named<std::string> Routine::identity() const
{
    PlanTexts texts;
    for (const Configuration& probe : probes())
        texts.add(plan(probe));
    // Only "source" is compared between sizes.
    if (const std::vector<std::string_view> files = templates(); !files.empty()) {
        texts.options += std::exchange(texts.source, {});
        for (const std::string_view file : files)
            texts.source += digest(file);
    }
    return {{"source", digest(texts.source)},
            {"options", digest(texts.options)},
            {"arguments", digest(texts.arguments)},
            {"geometry", digest(texts.geometry)}};
}

KnownAnswer known_answer_of(const std::shared_ptr<const Routine>& small, const Configuration& values)
{
    KnownAnswer known{small->plan(values)};
    known.workload = [small, arguments = known.plan.arguments] {
        Workload workload;
        for (const Argument& argument : arguments)
            if (argument.has_memory() && argument.role == Role::input)
                workload.inputs.set(argument.name,
                                    small->make_input(argument, Random(hash_text(argument.name))));
        workload.expected = small->reference(workload.inputs);
        workload.tolerances = small->tolerances(workload.inputs);
        return workload;
    };
    return known;
}

std::string digest_of(const Plan& plan)
{
    PlanTexts texts;
    texts.add(plan);
    for (const Launch& launch : plan.launches)
        texts.geometry += fmt::format("{}\n", launch.program);
    return digest(
        fmt::format("{}\n{}\n{}\n{}", texts.source, texts.options, texts.arguments, texts.geometry));
}

Configuration overlaid(Configuration values, const Configuration& changes)
{
    for (const auto& [name, value] : changes)
        if (values.contains(name))
            values.set(name, value);
    return values;
}

void check_names(const std::vector<Parameter>& parameters, const Configuration& values)
{
    std::vector<std::string> names;
    std::ranges::transform(parameters, std::back_inserter(names), &Parameter::name);
    for (const auto& [name, value] : values)
        if (std::ranges::find(names, name) == names.end())
            throw InputError(
                fmt::format("there is no parameter '{}'; there are {}", name, join(names, ", ")));
}

std::optional<std::string> unknown_value(const std::vector<Parameter>& parameters,
                                         const Configuration& values)
{
    for (const auto& [name, offered] : parameters)
        if (values.contains(name) && std::ranges::find(offered, values.at(name)) == offered.end())
            return fmt::format("{} is not among the values of '{}' here: {}", values.at(name).to_string(),
                               name, Value(offered).to_string());
    return std::nullopt;
}

Device with_smaller_groups(Device device, std::uint64_t max_items)
{
    device.max_work_group_size = std::bit_floor(std::min(max_items, device.max_work_group_size));
    for (std::uint64_t& side : device.max_work_item_sizes)
        side = std::min(side, device.max_work_group_size);
    return device;
}

std::uint64_t size_variable(const Variables& variables, const std::string& name, std::int64_t least)
{
    const Value& value = variables.at(name);
    const bool is_whole = value.is_int() || (value.is_float() && std::abs(value.as_float()) < 0x1p62 &&
                                             value.as_float() == std::floor(value.as_float()));
    if (!is_whole || value.as_int() < least)
        throw InputError(
            fmt::format("'{}' must be a whole number from {} up, not {}", name, least, value.to_string()));
    return value.as_int();
}

Scalar single_or_double(const Variables& variables)
{
    const std::vector<std::string> precisions{"single", "double"};
    const std::string precision = variables.at("precision").to_string();
    if (std::ranges::find(precisions, precision) == precisions.end())
        throw InputError(fmt::format("'precision' is single or double, not '{}'{}", precision,
                                     did_you_mean(precision, precisions)));
    return precision == "double" ? Scalar::f64 : Scalar::f32;
}

void check_scalar(const Device& device, Scalar scalar)
{
    if (scalar == Scalar::f64 && !device.name.empty() && !device.has_double)
        throw InputError(fmt::format("{} has no double precision", device.name));
}

bool flag_variable(const Variables& variables, const std::string& name)
{
    const Value& value = variables.at(name);
    if (value != Value(true) && value != Value(false))
        throw InputError(fmt::format("'{}' must be true or false, not {}", name, value.to_string()));
    return value.as_bool();
}

}  // namespace hone::detail
