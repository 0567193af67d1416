#include "search/tuner/trial_log.hpp"

#include <algorithm>

#include "results/store/encoding.hpp"

namespace hone::detail {

TrialLog::TrialLog(const Problem& problem, const TunerOptions& options) : problem_(problem), options_(options)
{
    Store* store = options.store;
    if (store == nullptr)
        return;
    if (problem.has_opaque_reference() && store->explain_miss(problem.info()))
        store->adopt(problem.info(), problem.former_identity());
    if (const auto reason =
            options.fresh || !options.explains_miss ? std::nullopt : store->explain_miss(problem.info()))
        notice(*reason);
    ProblemInfo info = problem.info();
    info.space = size_of(problem.space());
    run_ = store->begin_run(info, problem.space().parameters(), options.search.strategy, options.search.seed);
    if (!options.label.empty())
        store->label_run(run_->id, options.label);
    wrong_under_other_seeds_ = store->wrong_under_other_seeds(run_->problem);
    if (!options.fresh)
        reuse_stored();
}

void TrialLog::reuse_stored()
{
    std::vector<std::pair<Configuration, Metrics>> changed;
    std::vector<StoredResult> results = options_.store->results(run_->problem);
    // A function may have changed unseen. So a winner meets the final checks again, and if the function
    // refused every configuration, it is asked again.
    const bool is_opaque = problem_.has_opaque_reference();
    if (is_opaque && std::ranges::none_of(results, &Outcome::is_ok, &StoredResult::outcome))
        std::erase_if(results, [](const auto& stored) { return stored.outcome.status == Status::incorrect; });
    for (StoredResult& stored : results) {
        stored.outcome.is_confirmed &= !is_opaque;
        const auto config = problem_.space().find(stored.config);
        if (!config || !problem_.space().is_valid(*config) || find(*config) != nullptr ||
            (options_.retry_failed && !stored.outcome.is_ok()))
            continue;
        const Metrics before = stored.outcome.metrics;
        score(*config, stored.outcome);
        if (stored.outcome.metrics != before)
            changed.emplace_back(stored.config, stored.outcome.metrics);
        add({*config, std::move(stored.outcome), true});
    }
    reused_ = trials().size();
    stored_ranking_ = options_.store->ranking(run_->problem);
    if (!changed.empty())
        options_.store->update_metrics(run_->problem, changed);
}

const Trial* TrialLog::find(const ValueIndices& config) const
{
    const auto place = places_.find(config);
    return place == places_.end() ? nullptr : &trials()[place->second];
}

void TrialLog::score(const ValueIndices& config, Outcome& outcome) const
{
    // A recording brings its own metrics, and its problem computes none.
    if (outcome.is_ok()) {
        Metrics computed = problem_.metrics(config, outcome.time_ms, outcome.observed);
        if (options_.store != nullptr || !computed.empty())
            outcome.metrics = std::move(computed);
    }
    outcome.costs = costs_of(outcome, problem_.info().objectives);
}

void TrialLog::add(Trial trial)
{
    failed_ += trial.outcome.is_ok() ? 0 : 1;
    has_any_run_ |= trial.outcome.is_ok() || trial.outcome.status == Status::incorrect;
    places_.emplace(trial.config, trials().size());
    result_.trials.push_back(std::move(trial));
    rank(trials().size() - 1);
}

void TrialLog::rank(std::size_t index)
{
    const auto& costs = trials()[index].outcome.costs;
    if (!costs.empty() && (!best_ || costs < best()->outcome.costs))
        best_ = index;
}

const Trial& TrialLog::record(const ValueIndices& config, Outcome outcome)
{
    score(config, outcome);
    if (run_) {
        const Configuration values = problem_.space().values(config);
        options_.store->add(*run_, values, outcome, elapsed_ms());
        if (outcome.is_ok() && !wrong_under_other_seeds_.empty())
            if (const auto wrong = wrong_under_other_seeds_.find(key_of(values));
                wrong != wrong_under_other_seeds_.end())
                outcome = wrong->second.outcome;
    }
    stored_ranking_.clear();
    const auto place = places_.find(config);
    if (place == places_.end()) {
        add({config, std::move(outcome)});
        return trials().back();
    }

    Trial& trial = result_.trials[place->second];
    failed_ += (outcome.is_ok() ? 0 : 1) - (trial.outcome.is_ok() ? 0 : 1);
    trial.outcome = std::move(outcome);
    best_.reset();
    for (std::size_t index = 0; index < trials().size(); ++index)
        rank(index);
    return trial;
}

void TrialLog::disqualify(const ValueIndices& config, Outcome outcome, const std::string& when)
{
    outcome.message = when + ": " + outcome.message;
    notice(to_string(problem_.space().values(config)) + " passed at first, but failed " + outcome.message);
    record(config, std::move(outcome));
}

void TrialLog::confirm(const ValueIndices& config, std::vector<std::string> doubts)
{
    Outcome& outcome = result_.trials[places_.at(config)].outcome;
    outcome.is_confirmed = true;
    outcome.doubts = std::move(doubts);
    if (run_)
        options_.store->confirm(run_->problem, problem_.space().values(config), outcome);
}

std::vector<Trial> TrialLog::stored_finalists() const
{
    std::vector<Trial> finalists;
    bool holds_best = false;
    for (const Finalist& stored : stored_ranking_) {
        const auto config = problem_.space().find(stored.config);
        const Trial* trial = config ? find(*config) : nullptr;
        if (trial == nullptr || !trial->outcome.is_ok())
            return {};
        holds_best |= trial == best();
        Outcome& outcome = finalists.emplace_back(Trial{*config, stored.outcome}).outcome;
        score(*config, outcome);
        if (outcome.costs.empty() || outcome.costs < finalists.front().outcome.costs)
            return {};
    }
    return holds_best ? finalists : std::vector<Trial>{};
}

void TrialLog::save_ranking(const Ranking& ranking)
{
    if (run_)
        options_.store->save_ranking(*run_, ranking);
}

std::optional<JobResult> TrialLog::wait(Evaluator& evaluator, std::chrono::milliseconds patience,
                                        bool tells_doubts)
{
    const Stopwatch waiting;
    std::optional<JobResult> job_result;
    try {
        job_result = evaluator.wait(patience);
    } catch (const InputError&) {
        // An interrupt also stops a host reference, which is then no mistake of the campaign's.
        if (!is_cancelled())
            throw;
    }
    waited_ms_ += waiting.elapsed_ms();
    if (const auto text = workloads_.take_notice())
        notice(*text);
    if (!job_result)
        return job_result;
    for (const Outcome& outcome : job_result->outcomes) {
        result_.workers.compile_ms += outcome.spent.compile_ms;
        result_.workers.verify_ms += outcome.spent.verify_ms;
        result_.workers.measure_ms += outcome.spent.measure_ms;
        for (const std::string& doubt : outcome.doubts)
            if (tells_doubts)
                notice(doubt);
    }
    for (const std::string& text : job_result->notices)
        notice(text);
    return job_result;
}

void TrialLog::notice(const std::string& text)
{
    if (std::find(notices_.begin(), notices_.end(), text) != notices_.end())
        return;
    notices_.push_back(text);
    if (options_.on_notice)
        options_.on_notice(text);
}

void TrialLog::show_progress(TunerProgress progress) const
{
    if (!options_.on_progress)
        return;
    progress.done = trials().size();
    progress.reused = reused_;
    progress.failed = failed_;
    progress.best = best();
    options_.on_progress(progress);
}

TunerResult TrialLog::close(std::size_t device_count)
{
    // Phases overlap, so a wait is charged to the device while the device works, and to the compilers while
    // it stands idle for them.
    const PhaseTimes& workers = result_.workers;
    const double device_ms = workers.verify_ms + workers.measure_ms;
    const double busy_ms = std::min(waited_ms_, device_ms / static_cast<double>(device_count));
    if (device_ms > 0) {
        result_.waiting.verify_ms = busy_ms * workers.verify_ms / device_ms;
        result_.waiting.measure_ms = busy_ms * workers.measure_ms / device_ms;
    }
    const double making_ms = std::min(waited_ms_ - busy_ms, workloads_.spent_ms());
    result_.waiting.verify_ms += making_ms;
    result_.waiting.compile_ms = waited_ms_ - busy_ms - making_ms;
    result_.wall_ms = elapsed_ms();
    return std::move(result_);
}

}  // namespace hone::detail
