#include "api/tuning_run.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "api/advice.hpp"
#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/custom_strategy.hpp"
#include "api/devices.hpp"
#include "api/priors.hpp"
#include "api/sanitizer.hpp"
#include "campaign/variables.hpp"
#include "search/sizes/shortlist.hpp"

namespace hone::detail {
namespace {

SearchSettings search_settings(const CampaignFile& file, const TuneOptions& options)
{
    SearchSettings search = file.search();
    // The campaign's options were meant for the campaign's strategy.
    if (!options.strategy.empty() && options.strategy != search.strategy) {
        search.strategy = options.strategy;
        search.options = {};
    }
    if (options.custom_strategy)
        search.strategy = "custom";
    for (const auto& [name, value] : options.strategy_options)
        search.options.set(name, value);
    search.seed = options.seed.value_or(search.seed);
    if (options.max_evals || options.fraction) {
        search.max_evals = options.max_evals;
        search.fraction = options.fraction;
    }
    if (options.target)
        search.target = options.target;
    if (options.time_limit_seconds)
        search.time_limit_seconds = options.time_limit_seconds;
    if (options.patience)
        search.patience = options.patience;
    if (search.patience == 0U)
        throw InputError("the patience must be at least one result");
    if (search.max_evals == 0U || options.jobs == 0U || !(search.time_limit_seconds.value_or(1) > 0))
        throw InputError(
            "the number of evaluations, the number of jobs and the time limit must be above zero");
    if (const double share = search.fraction.value_or(1); std::isnan(share) || share <= 0 || share > 1)
        throw InputError(fmt::format("the fraction must be above 0 and at most 1, not {}", share));
    if (!std::isfinite(search.target.value_or(0)))
        throw InputError("the target must be a finite number");
    return search;
}

/// One size of a campaign on one model of device.
struct BoundSize {
    std::shared_ptr<const Problem> problem;  ///< null if no configuration fits
    Tuning unfit;                            ///< what to report then
    std::size_t place = 0;                   ///< among all sizes
    std::size_t number = 0;                  ///< among the model's sizes that have a problem
    bool is_first = false;                   ///< of those, in the order of tuning
    bool is_last = false;
};

/// Each size of the campaign, for each model.
std::vector<std::vector<BoundSize>> bind_sizes(const CampaignFile& file,
                                               const std::vector<Variables>& combinations,
                                               const std::vector<Device>& models, std::uint64_t seed)
{
    std::vector<std::vector<BoundSize>> all;
    for (const Device& model : models) {
        std::vector<BoundSize>& sizes = all.emplace_back();
        for (const Variables& variables : combinations) {
            BoundSize& size = sizes.emplace_back(BoundSize{.place = sizes.size()});
            try {
                size.problem = file.bind(variables, model, seed);
            } catch (const NothingFits& error) {
                size.unfit = {.campaign = file.name(),
                              .variables = variables,
                              .device = model,
                              .notices = {error.what()}};
            }
        }
    }
    return all;
}

/// Throws InputError if no configuration fits any size.
const Problem& first_problem(const std::vector<std::vector<BoundSize>>& sizes)
{
    for (const std::vector<BoundSize>& of_model : sizes)
        for (const BoundSize& size : of_model)
            if (size.problem)
                return *size.problem;
    throw InputError(sizes.at(0).at(0).unfit.notices.at(0));
}

const Tuning& report_unfit(const BoundSize& size, const TuneOptions& options)
{
    if (options.on_notice)
        options.on_notice(size.unfit.notices.at(0));
    if (options.on_finished)
        options.on_finished(size.unfit);
    return size.unfit;
}

class ListedStrategy : public hone::Strategy {
public:
    explicit ListedStrategy(const std::vector<Configuration>& configs) : left_(configs) {}

    std::vector<Configuration> ask(std::size_t count) override
    {
        const auto taken = left_.first(std::min(count, left_.size()));
        left_ = left_.subspan(taken.size());
        return {taken.begin(), taken.end()};
    }
    void tell(const Result&) override {}

private:
    std::span<const Configuration> left_;
};

class TuningRun {
public:
    TuningRun(const Campaign& campaign, const TuneOptions& options, const Assignment& assignment,
              const Stopwatch& started)
        : file_(CampaignState::of(campaign).file), options_(options), assignment_(assignment),
          search_(search_settings(file_, options)), clock_(started),
          combinations_(options.sizes.empty() ? file_.combinations()
                                              : file_.variables().combinations_at(options.sizes))
    {
        if (assignment.configs != nullptr)
            search_ = {.strategy = "list", .seed = search_.seed};
    }

    std::vector<Tuning> run(DeviceSet& device_set)
    {
        const std::vector<Device> models = device_set.models();
        auto problems = bind_all(models);
        priors_.emplace(options_.priors);
        store_.emplace(options_.database.empty() ? default_store_path() : options_.database,
                       Store::Access::write);

        std::vector<Tuning> tunings;
        std::string faults;
        for (std::size_t model = 0; model < models.size() && !is_interrupted_; ++model) {
            // The loss of one model of device leaves the others their turn.
            try {
                std::ranges::move(tune_sizes(problems[model], *device_set.open(models[model])),
                                  std::back_inserter(tunings));
            } catch (const MachineError& error) {
                faults += (faults.empty() ? "" : "\n") + std::string(error.what());
            }
        }
        if (!faults.empty())
            throw MachineError(faults);
        return tunings;
    }

private:
    /// Sizes that others learn from go first.
    void put_in_order(std::vector<BoundSize>& sizes)
    {
        const auto has_problem = [](const BoundSize& size) { return size.problem != nullptr; };
        std::vector<Variables> fitting;
        for (BoundSize& size : sizes | std::views::filter(has_problem)) {
            size.number = fitting.size();
            fitting.push_back(size.problem->info().variables);
        }
        shared_.emplace(fitting);
        std::ranges::stable_partition(sizes, [&](const BoundSize& size) {
            return size.problem && shares_search(size) && shared_->leads(size.number);
        });
        if (fitting.empty())
            return;
        std::ranges::find_if(sizes, has_problem)->is_first = true;
        std::ranges::find_if(sizes | std::views::reverse, has_problem)->is_last = true;
    }

    /// Gives them back in the order that they came in.
    std::vector<Tuning> tune_sizes(std::vector<BoundSize>& sizes, Evaluator& evaluator)
    {
        put_in_order(sizes);
        std::map<std::size_t, Tuning> by_place;
        for (auto size = sizes.begin(); size != sizes.end() && !is_interrupted_; ++size) {
            by_place[size->place] =
                size->problem ? tune_one(*size, evaluator) : report_unfit(*size, options_);
            is_interrupted_ = by_place[size->place].interrupted;
        }
        return vector_of(std::views::values(by_place));
    }

    std::vector<std::vector<BoundSize>> bind_all(const std::vector<Device>& models) const
    {
        if (!assignment_.allows_several && combinations_.size() * models.size() > 1)
            throw InputError(
                fmt::format("there are {} problems and {} models of device; set the swept variables and "
                            "choose one device, or call tune_all",
                            combinations_.size(), models.size()));
        auto problems = bind_sizes(file_, combinations_, models, search_.seed);

        const Problem& first = first_problem(problems);
        if (assignment_.configs != nullptr) {
            for (const Configuration& config : *assignment_.configs)
                std::ignore = resolve_config(first, config);
        } else if (!options_.custom_strategy) {
            const bool is_from_file = options_.strategy.empty() && options_.strategy_options.empty();
            check_strategy(search_, first, is_from_file ? file_.search_location() : Location{});
        }
        if (options_.sanitize && file_.backend() != "opencl")
            throw InputError("--sanitize uses Oclgrind, which runs only OpenCL kernels");
        if (options_.sanitize)
            require_oclgrind();
        if (!options_.sanitize_variables.empty())
            std::ignore = with_variables(first.info().variables, options_.sanitize_variables);
        return problems;
    }

    std::unique_ptr<Strategy> strategy_for(const Problem& problem, const Notify& notify) const
    {
        if (const auto* configs = assignment_.configs)
            return adapt_strategy(
                problem, [&](SearchSpace&) { return std::make_unique<ListedStrategy>(*configs); },
                search_.seed);
        if (options_.custom_strategy)
            return adapt_strategy(problem, options_.custom_strategy, search_.seed);
        StrategySetup setup{problem.space(), search_, problem.info().objectives.size()};
        if (!covers_space(search_, problem.space()))
            setup.priors = priors_->gather(problem, *store_, notify);
        return make_strategy(setup);
    }

    /// Only where the choice of what to try was left to Hone.
    [[nodiscard]] bool shares_search(const BoundSize& size) const
    {
        return search_.strategy == "auto" && search_.options.empty() && !search_.max_evals &&
               !search_.fraction && !search_.time_limit_seconds &&
               size.problem->info().objectives.size() == 1 &&
               shared_->is_shared(size.number, size.problem->space());
    }

    /// Null if the size is to be searched in full.
    std::unique_ptr<Strategy> shortlist_for(const BoundSize& size, const Notify& notify)
    {
        const Problem& problem = *size.problem;
        auto shortlist = shared_->shortlist_for(size.number, problem.space(),
                                                [&] { return strategy_for(problem, notify); });
        if (shortlist && !std::exchange(has_shortlisted_, true))
            notify("most of the sizes from here on try only what did well at the others; with the strategy "
                   "brute_force, each is searched in full");
        return shortlist;
    }

    void show_progress(const Problem& problem, const Tuning& heading, const TunerProgress& state) const
    {
        const auto latest =
            state.latest != nullptr ? std::optional(result_of(problem, *state.latest)) : std::nullopt;
        const auto best =
            state.best != nullptr ? std::optional(result_of(problem, *state.best)) : std::nullopt;
        options_.on_progress({&heading, state.done, state.reused, state.failed, state.budget,
                              state.remaining_ms, latest ? &*latest : nullptr, best ? &*best : nullptr,
                              state.is_racing});
    }

    Tuning tune_one(const BoundSize& size, Evaluator& evaluator)
    {
        const std::shared_ptr<const Problem>& problem = size.problem;
        Tuning tuning = heading_of(*problem);
        tuning.device_count = evaluator.device_count();
        const Notify notify = [&](const std::string& text) {
            tuning.notices.push_back(text);
            if (options_.on_notice)
                options_.on_notice(text);
        };
        if (size.is_first)
            std::ranges::for_each(problem->notices(), notify);
        TunerOptions tuner{.search = search_,
                           .measure = file_.measure(),
                           .store = &*store_,
                           .label = options_.label,
                           .fresh = options_.fresh,
                           .retry_failed = options_.retry_failed,
                           .workspace = options_.workspace,
                           .tries_default = assignment_.configs == nullptr && !options_.custom_strategy,
                           .confirms_winner = assignment_.configs == nullptr,
                           .may_ask_ahead = !options_.custom_strategy,
                           // Later in a sweep, the reason would only be its own earlier sizes.
                           .explains_miss = size.is_first,
                           .is_last = size.is_last,
                           .is_cancelled = options_.is_cancelled,
                           .on_notice = notify};
        if (options_.on_progress) {
            tuner.on_progress = [&](const TunerProgress& state) { show_progress(*problem, tuning, state); };
            tuner.on_progress({});
        }
        tuner.has_short_race = shares_search(size);
        std::unique_ptr<Strategy> strategy = tuner.has_short_race ? shortlist_for(size, notify) : nullptr;
        if (!strategy)
            strategy = strategy_for(*problem, notify);
        const TunerResult result = run_tuner(*problem, *strategy, evaluator, tuner);
        if (!size.is_last)
            shared_->learn(size.number, problem->space(), result.trials);

        if (options_.sanitize && !result.ranking.empty() && !result.was_cancelled &&
            result.machine_fault.empty())
            tuning.sanitized =
                sanitize(file_, options_, search_.seed, problem, result.ranking[0].config, evaluator);
        fill_in(tuning, *problem, result, std::exchange(clock_, {}).elapsed_ms());
        tuning.interrupted |= options_.is_cancelled && options_.is_cancelled();
        if (assignment_.configs != nullptr)
            put_in_listed_order(tuning.results, *problem, result.trials);
        else
            gate_winners(tuning, result);
        if (file_.spec().captured_from && assignment_.configs == nullptr)
            tuning.advice = advise(*problem, tuning);
        if (options_.on_finished)
            options_.on_finished(tuning);
        if (!result.machine_fault.empty())
            throw MachineError(result.machine_fault);
        return tuning;
    }

    void put_in_listed_order(std::vector<Result>& results, const Problem& problem,
                             const std::vector<Trial>& trials) const
    {
        std::unordered_map<ValueIndices, const Trial*, ValueIndicesHash> by_config;
        for (const Trial& trial : trials)
            by_config.emplace(trial.config, &trial);
        results.clear();
        for (const Configuration& values : *assignment_.configs)
            if (const auto found = by_config.find(resolve_config(problem, values)); found != by_config.end())
                results.push_back(result_of(problem, *found->second));
    }

    const CampaignFile& file_;
    const TuneOptions& options_;
    Assignment assignment_;
    SearchSettings search_;
    Stopwatch clock_;
    std::vector<Variables> combinations_;
    std::optional<SharedSizes> shared_;  ///< on the present model of device
    bool has_shortlisted_ = false;
    bool is_interrupted_ = false;
    std::optional<PriorSources> priors_;
    std::optional<Store> store_;
};

}  // namespace

std::vector<Tuning> run_tuning(const Campaign& campaign, const TuneOptions& options, DeviceSet& device_set,
                               const Assignment& assignment, const Stopwatch& started)
{
    return TuningRun(campaign, options, assignment, started).run(device_set);
}

void require_runnable(const Campaign& campaign)
{
    if (const auto& reason = CampaignState::of(campaign).file.spec().cannot_run)
        throw InputError(*reason);
}

PoolOptions pool_options_for(const Campaign& campaign, const TuneOptions& options, PoolSource& pools)
{
    require_runnable(campaign);
    const std::string& backend = CampaignState::of(campaign).file.backend();
    return {.devices = choose_devices(backend, pools.devices(backend), options.device),
            .compilers = options.jobs,
            .observers = CampaignState::of(campaign).options.observers};
}

void check_strategy(const SearchSettings& search, const Problem& problem, const Location& origin)
{
    try {
        std::ignore = make_strategy({problem.space(), search, problem.info().objectives.size()});
    } catch (const InputError& error) {
        fail_at(origin, error.what());
    }
}

}  // namespace hone::detail
