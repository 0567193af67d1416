#include "space/space.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <stdexcept>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "space/factor.hpp"
#include "space/listing.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_parameters = 500;
/// Keeps a count finite.
constexpr double max_combinations = 1e300;

void check_parameters(const std::vector<Parameter>& parameters)
{
    if (parameters.size() > max_parameters) {
        throw InputError(
            fmt::format("there are {} parameters, and the limit is {}", parameters.size(), max_parameters));
    }
    double combinations = 1;
    for (const Parameter& parameter : parameters) {
        if (parameter.values.empty())
            throw InputError(fmt::format("the parameter '{}' has no values", parameter.name));
        combinations *= static_cast<double>(parameter.values.size());
    }
    if (combinations > max_combinations)
        throw InputError("the parameters have more than 10^300 combinations");
}

void list_product(std::span<const std::unique_ptr<Factor>> factors, ValueIndices& config, Listing& listing)
{
    if (factors.empty())
        listing.add(config);
    else
        factors[0]->for_each(config, [&] { list_product(factors.subspan(1), config, listing); });
}

}  // namespace

struct Space::State {
    std::vector<Parameter> parameters;
    std::vector<Constraint> constraints;
    ConstraintIds all_constraints;
    std::vector<std::vector<std::size_t>> groups;
    double count = 1;

    std::optional<Listing> listing;
    Factors factors;                       ///< only without a listing
    std::vector<const Factor*> factor_of;  ///< by parameter

    [[nodiscard]] bool is_in_range(const ValueIndices& config) const
    {
        if (config.size() != parameters.size())
            return false;
        for (std::size_t index = 0; index < config.size(); ++index)
            if (config[index] >= parameters[index].values.size())
                return false;
        return true;
    }

    /// Gives one parameter its least value in [low, high) that some valid choice of the later ones allows.
    bool move_to_least(ValueIndices& config, std::size_t parameter, std::uint32_t low, std::size_t high) const
    {
        for (std::uint32_t value = low; value < high; ++value) {
            ValueIndices trial = config;
            trial[parameter] = value;
            if (factor_of[parameter]->complete(trial, parameter + 1)) {
                config = std::move(trial);
                return true;
            }
        }
        return false;
    }

    /// The first valid configuration that shares the values of a valid one before `first_free`.
    [[nodiscard]] ValueIndices least(ValueIndices config, std::size_t first_free) const
    {
        for (std::size_t parameter = first_free; parameter < config.size(); ++parameter)
            move_to_least(config, parameter, 0, config[parameter]);
        return config;
    }

    [[nodiscard]] const Listing& listed() const
    {
        if (!listing)
            throw std::logic_error("the space is too large to have indices");
        return *listing;
    }
};

std::size_t ValueIndicesHash::operator()(const ValueIndices& config) const
{
    return hash_bytes(std::as_bytes(std::span(config)));
}

Space::Space(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Space::Space(std::vector<Parameter> parameters, std::vector<Constraint> constraints)
{
    check_parameters(parameters);
    for (Constraint& constraint : constraints) {
        std::vector<std::size_t>& reads = constraint.parameters;
        std::sort(reads.begin(), reads.end());
        reads.erase(std::unique(reads.begin(), reads.end()), reads.end());
    }
    const auto state = std::make_shared<State>();
    state->parameters = std::move(parameters);
    state->constraints = std::move(constraints);
    state->all_constraints.resize(state->constraints.size());
    std::iota(state->all_constraints.begin(), state->all_constraints.end(), 0);

    Factors factors = factorize(state->parameters, state->constraints);
    state->factor_of.resize(state->parameters.size());
    for (const auto& factor : factors) {
        state->count *= factor->count();
        state->groups.emplace_back();
        for (const Level& level : factor->group().levels) {
            state->groups.back().push_back(level.parameter);
            state->factor_of[level.parameter] = factor.get();
        }
    }
    if (std::ranges::all_of(factors, &Factor::is_exact) && state->count <= max_listed) {
        ValueIndices config(state->parameters.size());
        list_product(factors, config, state->listing.emplace(state->parameters));
        state->listing->finish();
        state->factor_of.clear();
    } else {
        state->factors = std::move(factors);
    }
    state_ = state;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): callers hand the list over, and it is freed here
Space Space::from_list(std::vector<Parameter> parameters, std::vector<ValueIndices> configs)
{
    if (configs.empty())
        throw InputError("the space is empty: it has no configurations");
    const auto state = std::make_shared<State>();
    state->parameters = std::move(parameters);
    Listing& listing = state->listing.emplace(state->parameters);
    for (const ValueIndices& config : configs) {
        if (!state->is_in_range(config))
            throw InputError("a configuration has a value that its parameter lacks");
        listing.add(config);
    }
    listing.finish();
    state->count = static_cast<double>(listing.size());
    return Space(state);
}

const std::vector<Parameter>& Space::parameters() const
{
    return state_->parameters;
}

const std::vector<std::vector<std::size_t>>& Space::groups() const
{
    return state_->groups;
}

bool Space::is_listed() const
{
    return state_->listing.has_value();
}

double Space::count() const
{
    return state_->count;
}

ValueIndices Space::at(std::size_t index) const
{
    return state_->listed().at(index);
}

std::optional<std::size_t> Space::index_of(const ValueIndices& config) const
{
    return state_->is_in_range(config) ? state_->listed().index_of(config) : std::nullopt;
}

bool Space::is_valid(const ValueIndices& config) const
{
    if (is_listed())
        return index_of(config).has_value();
    return state_->is_in_range(config) && broken_by(config) == nullptr;
}

ValueIndices Space::first() const
{
    if (is_listed())
        return at(0);
    Random random(0);
    return state_->least(sample(random), 0);
}

std::optional<ValueIndices> Space::next(const ValueIndices& config) const
{
    if (!is_valid(config))
        throw std::logic_error("only a valid configuration has a next one");
    if (is_listed()) {
        const std::size_t index = *index_of(config) + 1;
        return index < state_->listing->size() ? std::optional(at(index)) : std::nullopt;
    }
    ValueIndices after = config;
    for (std::size_t parameter = config.size(); parameter-- > 0;)
        if (state_->move_to_least(after, parameter, config[parameter] + 1,
                                  parameters()[parameter].values.size()))
            return state_->least(std::move(after), parameter + 1);
    return std::nullopt;
}

ValueIndices Space::sample(Random& random) const
{
    if (is_listed())
        return at(random.below(state_->listing->size()));
    ValueIndices config(parameters().size());
    for (const auto& factor : state_->factors)
        factor->sample(config, random);
    return config;
}

Configuration Space::values(const ValueIndices& config) const
{
    Configuration named;
    for (std::size_t index = 0; index < parameters().size(); ++index)
        named.set(parameters()[index].name, parameters()[index].values.at(config.at(index)));
    return named;
}

std::optional<ValueIndices> Space::find(const Configuration& values) const
{
    if (values.size() != parameters().size())
        return std::nullopt;
    ValueIndices config;
    for (const Parameter& parameter : parameters()) {
        const Value* value = values.find(parameter.name);
        if (value == nullptr)
            return std::nullopt;
        const auto found = std::find(parameter.values.begin(), parameter.values.end(), *value);
        if (found == parameter.values.end())
            return std::nullopt;
        config.push_back(static_cast<std::uint32_t>(found - parameter.values.begin()));
    }
    return config;
}

const Constraint* Space::broken_by(const ValueIndices& config) const
{
    return first_broken(state_->constraints, state_->all_constraints, config);
}

}  // namespace hone::detail
