#include "campaign/routine_problem.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "campaign/array_file.hpp"

namespace hone::detail {
namespace {

std::vector<Parameter> narrowed_parameters(const RoutineUse& use, const SpaceDefinition& narrowing)
{
    std::vector<Parameter> parameters = use.routine->parameters();
    const std::vector<std::string> names = vector_of(parameters, &Parameter::name);
    for (const auto& [name, values] : narrowing.parameters) {
        const std::size_t place = std::ranges::find(names, name) - names.begin();
        if (place == parameters.size())
            fail_at(use.location,
                    fmt::format("the routine has no parameter '{}'; it has {}", name, join(names, ", ")));
        const Value::List offered = std::exchange(parameters[place].values, {});
        for (const Value& value : values) {
            const auto found = std::ranges::find(offered, value);
            if (found == offered.end())
                fail_at(use.location, fmt::format("{} is not among the values of '{}' here: {}",
                                                  value.to_string(), name, Value(offered).to_string()));
            parameters[place].values.push_back(*found);
        }
    }
    return parameters;
}

ValueIndices routine_default(const RoutineUse& use, const SpaceDefinition& narrowing, const Space& space)
{
    Configuration values = use.routine->defaults();
    for (const Pin& pin : narrowing.defaults)
        values.set(narrowing.parameters[pin.parameter].name,
                   narrowing.parameters[pin.parameter].values[pin.value]);
    ValueIndices config;
    for (const auto& [name, choices] : space.parameters())
        config.push_back(static_cast<std::uint32_t>(
            (std::ranges::find(choices, values.at(name)) - choices.begin()) % std::ssize(choices)));
    Random random(0);
    return space.repair(config, random);
}

/// A routine's inputs with two lanes are complex, so a real array of the very same shape can stand for one.
Array made_complex_if_real(Array array, const Argument& argument)
{
    if (argument.role != Role::input || argument.type.lanes != 2 || array.type.lanes != 1 ||
        array.shape != argument.shape)
        return array;
    const Array real = reshaped(std::move(array), {{argument.type.scalar}, argument.shape});
    Array complex = Array::zeros({Scalar::f64, 2}, argument.shape);
    for (std::size_t i = 0; i < real.scalar_count(); ++i)
        complex.set(2 * i, real.get(i));
    return complex;
}

Array shaped_for(const Array& array, const Argument& argument, const RoutineKind& kind)
{
    try {
        return reshaped(made_complex_if_real(array, argument), {argument.type, argument.shape});
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}; set the variables that give its shape, such as {}", error.what(),
                                     join(kind.size_variables, ", ")));
    }
}

/// A user's arrays, with the shapes of the arguments that they stand for.
Named<Array> fitted_arrays(const Named<Array>& arrays, const Plan& plan, Role role, const RoutineUse& use)
{
    const Location& where = use.location;
    Named<const Argument*> known;
    for (const Argument& argument : plan.arguments)
        if (argument.has_memory() && argument.role == role)
            known.set(argument.name, &argument);
    Named<Array> fitted;
    for (const auto& entry : arrays) {
        if (!known.contains(entry.first))
            fail_at(where, fmt::format("there is no {0} array '{1}'; the {0}s are {2}",
                                       role == Role::input ? "input" : "output", entry.first,
                                       join(vector_of(std::views::keys(known)), ", ")));
        const Argument& argument = *known.at(entry.first);
        fitted.set(argument.name, located(where, "the array given for " + argument.name, [&] {
                       Array array = shaped_for(entry.second, argument, *use.kind);
                       return role == Role::output && is_float(argument.type.scalar)
                                  ? array.converted(Scalar::f64)
                                  : narrowed(std::move(array), argument.type.scalar);
                   }));
    }
    return fitted;
}

std::string digests_of(const Named<Array>& arrays)
{
    std::vector<std::string> lines;
    for (const auto& [name, array] : arrays)
        lines.push_back(name + " " + digest_of(array));
    std::ranges::sort(lines);
    return join(lines, "\n");
}

class RoutineProblem : public Problem {
public:
    RoutineProblem(const RoutineUse& use, const SpaceDefinition& narrowing, Scoring scoring, ProblemInfo info,
                   const Overrides& overrides, std::uint64_t seed)
        : routine_(use.routine), routine_name_(use.name), info_(std::move(info)),
          space_(use.space(narrowing)), default_(routine_default(use, narrowing, space_)),
          scoring_(std::move(scoring)), seed_(seed)
    {
        if (overrides.reference)
            fail_at(use.location, "a routine has its own reference function");
        const Plan first =
            located(use.location, "the routine", [&] { return routine_->plan(space_.values(default_)); });
        for (const Argument& argument : first.arguments) {
            const std::uint64_t size = argument.size_bytes(), limit = info_.device.max_alloc_size;
            if (argument.has_memory() && argument.role != Role::scratch && limit > 0 && size > limit)
                fail_at(use.location,
                        fmt::format("'{}' takes {}, and the device holds at most {} in one buffer",
                                    argument.name, format_bytes(static_cast<double>(size)),
                                    format_bytes(static_cast<double>(limit))));
            if (argument.has_memory() && argument.role == Role::input)
                input_arguments_.push_back(argument);
        }
        inputs_ = fitted_arrays(overrides.inputs, first, Role::input, use);
        if (!inputs_.empty())
            for (const auto& [name, array] : routine_->neutral_inputs())
                if (!inputs_.contains(name))
                    inputs_.set(name, array);
        expected_ = fitted_arrays(overrides.expected, first, Role::output, use);
        scoring_.check(space_.values(default_));

        for (const auto& [part, text] :
             located(use.location, "the routine", [&] { return routine_->identity(); }))
            info_.identity.set(part, text);
        const bool is_random = inputs_.size() < input_arguments_.size();
        info_.identity.set("inputs", digest(fmt::format("{} {}", is_random ? seed : 0, digests_of(inputs_))));
        info_.identity.set("verification", digest(digests_of(expected_)));
        Named<std::string> unseeded = info_.identity;
        unseeded.set("inputs", digests_of(inputs_));
        info_.family = family_of(unseeded);
    }

    [[nodiscard]] const ProblemInfo& info() const override { return info_; }
    [[nodiscard]] const Space& space() const override { return space_; }
    [[nodiscard]] ValueIndices default_config() const override { return default_; }
    [[nodiscard]] Plan plan(const ValueIndices& config) const override
    {
        return routine_->plan(space_.values(config));
    }

    [[nodiscard]] Workload workload(std::uint64_t seed) const override
    {
        // A stored answer is right for one set of inputs only.
        Workload workload{.seed = expected_.empty() ? seed : seed_, .inputs = inputs_};
        for (const Argument& argument : input_arguments_)
            if (!inputs_.contains(argument.name))
                workload.inputs.set(
                    argument.name,
                    routine_->make_input(argument, Random(workload.seed, hash_text(argument.name))));
        workload.expected = routine_->reference(workload.inputs);
        for (const auto& [name, array] : expected_)
            workload.expected.set(name, array);
        workload.tolerances = routine_->tolerances(workload.inputs);
        return workload;
    }

    [[nodiscard]] Metrics metrics(const ValueIndices& config, double time_ms,
                                  const Metrics& observed) const override
    {
        return scoring_.evaluate(space_.values(config), time_ms, observed);
    }

    [[nodiscard]] std::vector<std::string> notices() const override
    {
        std::vector<std::string> notices;
        if (info_.name != routine_name_)
            notices.push_back(
                fmt::format("the library's {0} will not use these results: it takes those of the "
                            "name '{0}', and this campaign's is '{1}'",
                            routine_name_, info_.name));
        const Named<std::string> unread = routine_->unread_inputs();
        for (const Argument& input : input_arguments_) {
            const std::string* reason = unread.find(input.name);
            if (reason != nullptr && inputs_.contains(input.name))
                notices.push_back(fmt::format("the array given for {} is not read: {}", input.name, *reason));
            if (reason == nullptr && !inputs_.empty() && !inputs_.contains(input.name))
                notices.push_back(fmt::format("no array was given for {}, so it is random", input.name));
        }
        return notices;
    }

private:
    std::shared_ptr<const Routine> routine_;
    std::string routine_name_;
    ProblemInfo info_;
    Space space_;
    ValueIndices default_;
    Scoring scoring_;
    std::uint64_t seed_;
    std::vector<Argument> input_arguments_;
    Named<Array> inputs_;
    Named<Array> expected_;
};

}  // namespace

Space RoutineUse::space(SpaceDefinition narrowing) const
{
    const std::vector<Parameter> parameters = narrowed_parameters(*this, narrowing);
    for (Rule& rule : routine->rules())
        narrowing.rules.push_back({std::move(rule), location});
    return {parameters, narrowing.compile(parameters)};
}

void RoutineUse::check_variables(const CampaignSpec& campaign, const Context& context) const
{
    const std::set<std::string> read = context.reads_since(0);
    const std::vector<std::string> names = vector_of(std::views::keys(kind->defaults));
    std::vector<spec::Entries> sections = campaign.cases;
    sections.insert(sections.end(), {campaign.variables, campaign.sweep.value});
    for (const spec::Entries& section : sections) {
        for (const auto& [key, node] : section)
            if (!kind->defaults.contains(key.text) && !read.contains(key.text))
                if (const std::string hint = did_you_mean(key.text, names); !hint.empty())
                    key.fail(fmt::format("the routine has no variable '{}'{}", key.text, hint));
    }
}

RoutineUse read_routine(const Text& routine, const Named<RoutineKind>& kinds, Variables& variables,
                        Context& context)
{
    const std::vector<std::string> names = vector_of(std::views::keys(kinds));
    const RoutineKind& kind = kinds.at(names[routine.choice("the routine", names)]);
    for (const auto& [name, value] : kind.defaults) {
        if (!variables.contains(name)) {
            variables.set(name, value);
            context.scope.set_constant(name, value);
        }
    }
    return {located(routine.location(), routine.text, [&] { return kind.make(variables, context.device); }),
            &kind, routine.text, routine.location()};
}

std::shared_ptr<const Problem> bind_routine(const RoutineUse& use, const SpaceDefinition& narrowing,
                                            Scoring scoring, ProblemInfo info, const Overrides& overrides,
                                            std::uint64_t seed)
{
    return std::make_shared<const RoutineProblem>(use, narrowing, std::move(scoring), std::move(info),
                                                  overrides, seed);
}

}  // namespace hone::detail
