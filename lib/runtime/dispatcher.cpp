#include "runtime/dispatcher.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "results/store/store.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::detail {
namespace {

/// A source that no longer compiles must not cost a build for each size that was ever tuned.
constexpr std::size_t max_campaign_winners = 8, max_routine_winners = 4;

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

/// Makes each choice only when the one before was not taken.
class ChoiceMaker {
public:
    ChoiceMaker(Guesses& guesses, const DispatchRequest& request, bool is_routine)
        : guesses_(guesses), request_(request), kernel_(*request.kernel), is_routine_(is_routine),
          forced_(merged(request.forced, request.required))
    {
    }

    /// `previous` is the choice that was not taken.
    std::optional<Choice> next(const Choice* previous)
    {
        if (previous != nullptr)
            tried_.push_back(previous->config);
        while (fallbacks_given_ == 0 &&
               tried_.size() < (is_routine_ ? max_routine_winners : max_campaign_winners)) {
            const std::optional<Guess> guess = guesses_.next();
            if (!guess)
                break;
            if (auto choice = choice_of(*guess))
                return choice;
        }
        while (fallbacks_given_ < 2) {
            auto fallback = fallbacks_given_++ == 0 ? kernel_.defaults() : kernel_.fallback();
            if (!fallback)
                break;
            Configuration values = merged(std::move(*fallback), forced_);
            const auto obstacle = forced_.empty() ? std::nullopt : kernel_.obstacle(values);
            if (!obstacle)
                return Choice{.config = std::move(values), .skipped = std::exchange(skipped_, {})};
            if (tried_.empty())
                refuse_forced(request_.device, *obstacle);
        }
        return std::nullopt;
    }

private:
    std::optional<Choice> choice_of(const Guess& guess)
    {
        const ProblemInfo& tuned = guess.entry->problem;
        const std::optional<Winner>& winner = guess.entry->winner;
        // A routine adapts a winner by the size that it won at, but a campaign's is the same from any.
        if (!winner || (!is_routine_ && std::ranges::count(seen_, guess.standing->config_number) > 0))
            return std::nullopt;
        seen_.push_back(guess.standing->config_number);
        auto values = forced_.empty() ? kernel_.adapt(tuned, winner->config)
                                      : kernel_.adapt(tuned, merged(winner->config, forced_));
        if (!values || std::ranges::count(tried_, *values) > 0)
            return std::nullopt;
        if (const auto obstacle = kernel_.obstacle(*values)) {
            if (!is_routine_)  // a routine's constraints are no concern of its caller
                skipped_.push_back(guess.standing->title + ": " + *obstacle);
            return std::nullopt;
        }
        // The names differ if the kernel has gained or lost a parameter.
        const Match match = have_same_names(*values, winner->config) ? guess.match : Match::outdated;
        return Choice{.match = match,
                      .config = std::move(*values),
                      .tuned_variables = tuned.variables,
                      .tuned_device = tuned.device.name,
                      .skipped = std::exchange(skipped_, {}),
                      .provisional = winner->provisional,
                      .by_rule = guess.is_by_rule};
    }

    Guesses& guesses_;
    const DispatchRequest& request_;
    const Dispatchable& kernel_;
    bool is_routine_;
    Configuration forced_;
    std::vector<std::size_t> seen_;
    std::vector<Configuration> tried_;
    std::vector<std::string> skipped_;  ///< since the last choice
    int fallbacks_given_ = 0;           ///< the defaults are the first
};

}  // namespace

DispatchRequest request_for(const RoutineKind& kind, const Variables& variables, const Device& device,
                            const Configuration& forced)
{
    Variables all = merged(kind.defaults, variables);
    std::shared_ptr<const Routine> routine = kind.make(all, device);
    if (!forced.empty())
        check_names(routine->parameters(), forced);
    return {kind.name, std::move(all), device, std::move(routine), forced};
}

Dispatcher::Dispatcher(std::vector<WinnerEntry> entries, const RoutineKind* routine,
                       std::string missing_database)
    : state_(std::make_shared<State>())
{
    state_->entries = std::move(entries);
    state_->routine = routine;
    state_->missing_database = std::move(missing_database);
}

Dispatcher Dispatcher::open(const std::filesystem::path& database, const RoutineKind* routine)
{
    std::vector<WinnerEntry> entries = shipped_entries(routine);
    const auto path = database.empty() ? default_store_path() : database;
    if (std::error_code ignored; status(path, ignored).type() != std::filesystem::file_type::not_found)
        std::ranges::move(read_winner_entries(path), std::back_inserter(entries));
    return Dispatcher(std::move(entries), routine, missing_named_database(database));
}

const Standings& Dispatcher::standings_for(const DispatchRequest& request) const
{
    const std::scoped_lock lock(state_->mutex);
    for (const Standings& known : state_->standings)
        if (known.serves(request))
            return known;
    return state_->standings.emplace_back(state_->entries, state_->routine, request.name, request.device);
}

std::vector<Guess> Dispatcher::rank(const DispatchRequest& request) const
{
    Guesses guesses(standings_for(request), request);
    std::vector<Guess> all;
    while (const std::optional<Guess> guess = guesses.next())
        all.push_back(*guess);
    return all;
}

std::vector<Choice> Dispatcher::choices(const DispatchRequest& request) const
{
    Guesses guesses(standings_for(request), request);
    ChoiceMaker maker(guesses, request, state_->routine != nullptr);
    std::vector<Choice> all;
    while (std::optional<Choice> choice = maker.next(all.empty() ? nullptr : &all.back()))
        all.push_back(std::move(*choice));
    return all;
}

Choice Dispatcher::dispatch(const DispatchRequest& request,
                            const std::function<void(const Configuration&, Plan)>& take) const
{
    Guesses guesses(standings_for(request), request);
    ChoiceMaker maker(guesses, request, state_->routine != nullptr);
    std::vector<std::string> skipped;
    for (Choice choice = maker.next(nullptr).value();;) {
        std::ranges::move(choice.skipped, std::back_inserter(skipped));
        try {
            require_not_wrong(request.forced.empty() ? guesses.exact_entry() : nullptr, choice.config);
            take(choice.config, request.kernel->plan(choice.config));
        } catch (const Error& error) {
            std::optional<Choice> next = maker.next(&choice);
            if (!next)
                throw;
            const std::string tuned =
                title_of({request.name, choice.tuned_variables, {.name = choice.tuned_device}});
            skipped.push_back(fmt::format("{}{}: {}", to_string(choice.config),
                                          choice.match == Match::defaults ? "" : ", the best of " + tuned,
                                          error.what()));
            choice = std::move(*next);
            continue;
        }
        choice.skipped = std::move(skipped);
        choice.missing_database = state_->missing_database;
        if (!request.forced.empty())
            choice.match = Match::forced;
        return choice;
    }
}

void refuse_forced(const Device& device, std::string_view reason)
{
    throw InputError(fmt::format("the forced configuration cannot run on {}: {}", device.name, reason));
}

}  // namespace hone::detail
