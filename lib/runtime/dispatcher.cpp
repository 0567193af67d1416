#include "runtime/dispatcher.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "plan/identity.hpp"
#include "plan/likeness.hpp"
#include "plan/vendor.hpp"
#include "results/store/store.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::detail {
namespace {

/// A source that no longer compiles must not cost a build for each size that was ever tuned.
constexpr std::size_t max_campaign_winners = 8, max_routine_winners = 4;

constexpr double other_kind_distance = 1000;

double value_distance(const Value& left, const Value& right)
{
    if (left == right)
        return 0;
    if (left.is_list() && right.is_list() && left.as_list().size() == right.as_list().size()) {
        double sum = 0;
        for (std::size_t i = 0; i < left.as_list().size(); ++i)
            sum += value_distance(left.as_list()[i], right.as_list()[i]);
        return sum;
    }
    if (!left.is_number() || !right.is_number() || left.is_bool() || right.is_bool())
        return other_kind_distance;
    const double a = left.as_float(), b = right.as_float();
    // asinh is a logarithm that also takes zero and negative numbers.
    const double distance = std::abs(a > 0 && b > 0 ? std::log(a / b) : std::asinh(a) - std::asinh(b));
    return std::isfinite(distance) ? distance : other_kind_distance;
}

class CampaignKernel : public Dispatchable {
public:
    explicit CampaignKernel(const Problem& problem) : problem_(problem), space_(problem.space()) {}

    [[nodiscard]] Configuration defaults() const override { return space_.values(problem_.default_config()); }
    [[nodiscard]] Named<std::string> identity() const override { return problem_.info().identity; }
    [[nodiscard]] bool can_learn_from(const Variables& /*tuned*/) const override { return true; }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        return problem_.plan(space_.find(values).value());
    }

    /// In the campaign's own spelling: a winners file does not tell 1.0 from 1.
    [[nodiscard]] std::optional<Configuration> adapt(const ProblemInfo& /*tuned*/,
                                                     const Configuration& config) const override
    {
        const Configuration values = overlaid(defaults(), config);
        const auto indices = space_.find(values);
        return indices ? space_.values(*indices) : values;
    }

    [[nodiscard]] std::optional<std::string> obstacle(const Configuration& values) const override
    {
        if (auto reason = unknown_value(space_.parameters(), values))
            return reason;
        const ValueIndices config = space_.find(values).value();
        if (const Constraint* broken = space_.broken_by(config))
            return fmt::format("it breaks the constraint '{}'", broken->text);
        return space_.is_valid(config) ? std::nullopt : std::optional<std::string>("it is not valid here");
    }

private:
    const Problem& problem_;
    const Space& space_;
};

/// How far a winner at these variables is from the request. Nothing if it says nothing about it.
std::optional<double> distance_of(const DispatchRequest& request, const Variables& tuned)
{
    try {
        if (tuned == request.variables || request.kernel->can_learn_from(tuned))
            return request.kernel->distance_to(tuned);
        return std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;  // a user's own campaign with a routine's name
    }
}

/// The data that a kernel was tuned on, and how it was checked and timed, do not make it another kernel. The
/// launch follows the variables and the device, so it can be compared only where both are the same.
bool is_same_kernel(const Named<std::string>& present, const Named<std::string>& tuned, bool compares_launch)
{
    const auto agree = [&](const char* part) { return agree_on(present, tuned, part); };
    return agree("source") &&
           (!compares_launch || (agree("options") && agree("arguments") && agree("geometry")));
}

bool have_same_names(const Configuration& left, const Configuration& right)
{
    return left.size() == right.size() &&
           std::ranges::all_of(left, [&](const auto& entry) { return right.contains(entry.first); });
}

/// `values`, with all of `changes`.
Configuration merged(Configuration values, const Configuration& changes)
{
    for (const auto& [name, value] : changes)
        values.set(name, value);
    return values;
}

/// Throws InputError if tuning found the configuration wrong there, or found some wrong and none right.
void require_not_wrong(const WinnerEntry* here, const Configuration& config)
{
    if (here == nullptr)
        return;
    if (const auto& wrong = here->wrong)
        if (const auto known = std::ranges::find(*wrong, config, &WrongConfig::config); known != wrong->end())
            throw InputError(fmt::format("{} failed when {} was tuned: {}{}{}", to_string(config),
                                         title_of(here->problem), to_string(known->status),
                                         known->message.empty() ? "" : ": ", known->message));
    if (!here->winner && !(here->wrong && here->wrong->empty()))
        throw InputError(
            fmt::format("no configuration was right when {} was tuned, so {} cannot be trusted there",
                        title_of(here->problem), to_string(config)));
}

}  // namespace

DispatchRequest request_for(const Problem& problem)
{
    const ProblemInfo& info = problem.info();
    return {info.name, info.variables, info.device, std::make_shared<CampaignKernel>(problem)};
}

DispatchRequest request_for(const RoutineKind& kind, const Variables& variables, const Device& device,
                            const Configuration& forced)
{
    const Variables all = merged(kind.defaults, variables);
    std::shared_ptr<const Routine> routine = kind.make(all, device);
    check_names(routine->parameters(), forced);
    return {kind.name, all, device, std::move(routine), forced};
}

Dispatcher Dispatcher::open(const std::filesystem::path& database, const RoutineKind* routine)
{
    Dispatcher dispatcher(shipped_entries(routine), routine);
    dispatcher.missing_database_ = missing_named_database(database);
    const auto path = database.empty() ? default_store_path() : database;
    if (std::error_code ignored; status(path, ignored).type() != std::filesystem::file_type::not_found)
        std::ranges::move(read_winner_entries(path), std::back_inserter(dispatcher.entries_));
    return dispatcher;
}

std::vector<Dispatcher::Guess> Dispatcher::rank(const DispatchRequest& request) const
{
    const Device& device = request.device;
    // A routine's defaults follow the device, so they beat the winner of another architecture.
    const Likeness least = routine_ != nullptr ? Likeness::same_architecture : Likeness::same_type;
    std::optional<Named<std::string>> identity;  // it costs a routine several plans, and may not be needed
    const auto match_of = [&](const WinnerEntry& entry, bool is_same_model) {
        const bool is_same_size = entry.problem.variables == request.variables;
        std::optional<bool> is_current = has_current_plan(entry, routine_);
        if (!is_current) {
            if (!identity)
                identity = request.kernel->identity();
            is_current = is_same_kernel(*identity, entry.problem.identity, is_same_size && is_same_model);
        }
        if (!*is_current)
            return Match::outdated;
        return !is_same_model ? Match::similar_device : is_same_size ? Match::exact : Match::nearest_size;
    };
    const auto rank_of = [&](const WinnerEntry& entry, double distance) {
        const Device& theirs = entry.problem.device;
        const bool is_same_model = likeness(device, theirs) >= Likeness::same_model;
        const Match match = match_of(entry, is_same_model);
        return std::tuple(match == Match::outdated, distance, match, !is_same_model,
                          !have_same_vendor(device, theirs),
                          size_distance(request.variables, entry.problem.variables),
                          std::abs(device.compute_capability - theirs.compute_capability),
                          value_distance(device.compute_units, theirs.compute_units),
                          device.driver != theirs.driver, entries_.data() - &entry);
    };
    std::map<decltype(rank_of(entries_[0], 0)), const WinnerEntry*> ranked;
    for (const WinnerEntry& entry : entries_)
        if (entry.problem.name == request.name && likeness(device, entry.problem.device) >= least)
            if (const auto distance = distance_of(request, entry.problem.variables))
                ranked.emplace(rank_of(entry, *distance), &entry);

    std::vector<Guess> guesses;
    guesses.reserve(ranked.size());
    for (const auto& [place, entry] : ranked)
        guesses.push_back({entry, std::get<Match>(place)});
    return guesses;
}

std::vector<Choice> Dispatcher::choices_among(const std::vector<Guess>& guesses,
                                              const DispatchRequest& request) const
{
    const Dispatchable& kernel = *request.kernel;
    const Configuration forced = merged(request.forced, request.required);
    std::vector<Choice> choices;
    std::vector<std::string> skipped;  // since the last choice
    for (const auto& [entry, match] : guesses) {
        if (choices.size() == (routine_ != nullptr ? max_routine_winners : max_campaign_winners))
            break;
        const auto& [tuned, winner, seed, wrong] = *entry;
        const auto values = winner ? kernel.adapt(tuned, merged(winner->config, forced)) : std::nullopt;
        if (!values || std::ranges::find(choices, *values, &Choice::config) != choices.end())
            continue;
        // The names differ if the kernel has gained or lost a parameter.
        if (const auto obstacle = kernel.obstacle(*values); !obstacle)
            choices.push_back({have_same_names(*values, winner->config) ? match : Match::outdated, *values,
                               tuned.variables, tuned.device.name, std::exchange(skipped, {}),
                               winner->provisional});
        else if (routine_ == nullptr)  // a routine's constraints are no concern of its caller
            skipped.push_back(
                fmt::format("{}, the best of {}: {}", to_string(winner->config), title_of(tuned), *obstacle));
    }
    for (const Configuration& fallback : kernel.fallbacks()) {
        const Configuration values = merged(fallback, forced);
        if (const auto obstacle = forced.empty() ? std::nullopt : kernel.obstacle(values); !obstacle)
            choices.push_back({.config = values, .skipped = std::exchange(skipped, {})});
        else if (choices.empty())
            refuse_forced(request.device, *obstacle);
    }
    return choices;
}

Choice Dispatcher::dispatch(const DispatchRequest& request,
                            const std::function<void(const Configuration&, Plan)>& take) const
{
    const std::vector<Guess> guesses = rank(request);
    const WinnerEntry* here = nullptr;  // the last tuning of this very kernel, size and model of device
    for (const auto& [entry, match] : guesses)
        if (match == Match::exact && request.forced.empty() && (here == nullptr || entry > here))
            here = entry;

    std::vector<Choice> untried = choices_among(guesses, request);
    std::vector<std::string> skipped;
    for (auto choice = untried.begin();; ++choice) {
        std::ranges::move(choice->skipped, std::back_inserter(skipped));
        try {
            require_not_wrong(here, choice->config);
            take(choice->config, request.kernel->plan(choice->config));
        } catch (const Error& error) {
            if (choice + 1 == untried.end())
                throw;
            const std::string tuned =
                title_of({request.name, choice->tuned_variables, {.name = choice->tuned_device}});
            skipped.push_back(fmt::format("{}{}: {}", to_string(choice->config),
                                          choice->match == Match::defaults ? "" : ", the best of " + tuned,
                                          error.what()));
            continue;
        }
        choice->skipped = std::move(skipped);
        choice->missing_database = missing_database_;
        if (!request.forced.empty())
            choice->match = Match::forced;
        return *choice;
    }
}

double size_distance(const Variables& left, const Variables& right)
{
    double sum = 0;
    for (const auto& [name, value] : left)
        sum += right.contains(name) ? value_distance(value, right.at(name)) : other_kind_distance;
    for (const auto& [name, value] : right)
        sum += left.contains(name) ? 0 : other_kind_distance;
    return sum;
}

void refuse_forced(const Device& device, std::string_view reason)
{
    throw InputError(fmt::format("the forced configuration cannot run on {}: {}", device.name, reason));
}

}  // namespace hone::detail
