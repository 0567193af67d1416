// Runs a Kernel Tuner script's problem with Hone's tuner. Such a script can compute a configuration's source,
// sizes and verdict with any Python function, so a Problem and an Evaluator ask it: see Search in _script.py.

#include <deque>
#include <map>

#include <nlohmann/json.hpp>

#include "api/devices.hpp"
#include "api/tuning_json.hpp"
#include "base/vector_of.hpp"
#include "campaign/campaign.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "conversions.hpp"
#include "evaluate/pool/pool.hpp"
#include "search/tuner/tuner.hpp"
#include "space/expr/expression.hpp"

namespace hone::python {
namespace {

using namespace detail;

/// The campaign has the space, the arguments and the answer. The script completes each plan's one launch.
class ScriptProblem : public Problem {
public:
    ScriptProblem(std::shared_ptr<const Problem> campaign, Shared script)
        : campaign_(std::move(campaign)), script_(std::move(script))
    {
    }

    [[nodiscard]] const ProblemInfo& info() const override { return campaign_->info(); }
    [[nodiscard]] const Space& space() const override { return campaign_->space(); }
    [[nodiscard]] ValueIndices default_config() const override { return campaign_->default_config(); }
    [[nodiscard]] Workload workload(std::uint64_t seed) const override { return campaign_->workload(seed); }
    [[nodiscard]] Metrics metrics(const ValueIndices&, double, const Metrics&) const override { return {}; }

    [[nodiscard]] Plan plan(const ValueIndices& config) const override
    {
        if (info().device.name.empty())
            return {};
        Plan plan = campaign_->plan(config);
        const nb::gil_scoped_acquire locked;
        const nb::object instance = script_->attr("instantiate")(config);
        Launch& launch = plan.launches.at(0);
        launch.kernel = nb::cast<std::string>(instance.attr("name"));
        launch.global = nb::cast<Shape>(instance.attr("items"));
        launch.local = nb::cast<Shape>(instance.attr("block"));
        launch.origin = {.file = "arguments"};
        const auto values = nb::cast<nb::dict>(instance.attr("values"));
        for (Argument& argument : plan.arguments) {
            if (argument.kind == ArgumentKind::local)
                argument.shape = {nb::cast<std::uint64_t>(instance.attr("shared_bytes"))};
            if (argument.kind == ArgumentKind::value) {
                argument.value = bytes_from(values[argument.name.c_str()]);
                argument.is_struct = argument.value.size() != argument.type.size_bytes();
            }
        }
        Program& program = plan.programs.at(0);
        program.source = std::make_shared<const std::string>(nb::cast<std::string>(instance.attr("code")));
        program.options = nb::cast<std::string>(instance.attr("options"));
        program.defines = {};
        for (const auto& [name, value] : values_from(instance.attr("defines")))
            program.defines.set(name, value.as_text());
        for (EntryPoint& entry : program.entry_points)
            entry = {launch.kernel, entry_point_of(plan, launch).arguments, entry.returns_time};
        return plan;
    }

private:
    std::shared_ptr<const Problem> campaign_;
    Shared script_;
};

nb::dict describe_outcome(const JobResult& job_result)
{
    const Outcome& outcome = job_result.outcomes.at(0);
    nb::dict described;
    described["status"] = to_python(to_string(outcome.status));
    described["message"] = to_python(std::string_view(outcome.message));
    described["samples_ms"] = outcome.samples_ms;
    described["observed"] = to_python(outcome.observed);
    described["spent_ms"] =
        std::vector{outcome.spent.compile_ms, outcome.spent.verify_ms, outcome.spent.measure_ms};
    described["outputs"] = to_python(job_result.outputs);
    described["printed"] = to_python(std::string_view(job_result.printed));
    return described;
}

/// Answers from the script's cache where that has a result, and shows the script each new one. Without a
/// pool, it is a simulation.
class ScriptEvaluator : public Evaluator {
public:
    ScriptEvaluator(Evaluator* pool, Shared script, bool wants_outputs)
        : pool_(pool), script_(std::move(script)), wants_outputs_(wants_outputs)
    {
    }

    [[nodiscard]] std::size_t capacity() const override { return is_live() ? pool_->capacity() : 1; }
    [[nodiscard]] std::size_t backlog() const override { return is_live() ? pool_->backlog() : 0; }
    [[nodiscard]] bool is_live() const override { return pool_ != nullptr; }
    [[nodiscard]] std::optional<double> simulated_ms() const override
    {
        return is_live() ? std::nullopt : std::optional(recalled_ms_);
    }
    /// Null if nothing has run.
    [[nodiscard]] const std::shared_ptr<const SharedWorkload>& workload() const { return workload_; }

    void submit(Job job) override
    {
        const ValueIndices& config = job.candidates.at(0).config;
        if (auto outcome = recall(config))
            return recalled_.push_back({.id = job.id, .outcomes = {std::move(*outcome)}});
        running_[job.id] = config;
        workload_ = job.workload;
        job.keep_arrays = wants_outputs_ ? KeepArrays::always : KeepArrays::never;
        pool_->submit(std::move(job));
    }

    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
    {
        if (!recalled_.empty()) {
            JobResult first = std::move(recalled_.front());
            recalled_.pop_front();
            return first;
        }
        std::optional<JobResult> job_result = is_live() ? pool_->wait(patience) : std::nullopt;
        if (!job_result)
            return job_result;
        Outcome& outcome = job_result->outcomes.at(0);
        // A result from the cache does not show that these arguments fit.
        if (job_result->has_bad_signature && !has_run_)
            throw InputError(outcome.message);
        has_run_ |= outcome.is_ok();
        const nb::gil_scoped_acquire locked;
        apply(
            script_->attr("review")(running_.extract(job_result->id).mapped(), describe_outcome(*job_result)),
            outcome);
        job_result->outputs = {};
        return job_result;
    }

    void cancel() override
    {
        recalled_.clear();
        running_.clear();
        if (is_live())
            pool_->cancel();
    }

private:
    std::optional<Outcome> recall(const ValueIndices& config)
    {
        const nb::gil_scoped_acquire locked;
        const nb::object verdict = script_->attr("recall")(config);
        if (verdict.is_none())
            return std::nullopt;
        recalled_ms_ += nb::cast<double>(verdict.attr("cost_ms"));
        Outcome outcome;
        apply(verdict, outcome);
        return outcome;
    }

    static void apply(const nb::object& verdict, Outcome& outcome)
    {
        if (verdict.attr("objectives").is_none()) {
            outcome.status = outcome.is_ok() ? Status::launch_error : outcome.status;
            return;
        }
        outcome.time_ms = nb::cast<double>(verdict.attr("time_ms"));
        for (const auto& [name, value] : values_from(verdict.attr("objectives")))
            outcome.observed.set(name, value.as_float());
    }

    Evaluator* pool_;
    Shared script_;
    bool wants_outputs_;
    bool has_run_ = false;
    double recalled_ms_ = 0;
    std::deque<JobResult> recalled_;
    std::map<std::uint64_t, ValueIndices> running_;
    std::shared_ptr<const SharedWorkload> workload_;
};

class ScriptObserver : public Observer {
public:
    explicit ScriptObserver(Shared script) : script_(std::move(script)) {}

    [[nodiscard]] std::vector<std::string> names() const override { return {"reading"}; }

    void start() override
    {
        const nb::gil_scoped_acquire locked;
        script_->attr("start_observers")();
    }

    Metrics stop(const std::vector<double>& /*samples_ms*/) override
    {
        const nb::gil_scoped_acquire locked;
        return {{"reading", nb::cast<double>(script_->attr("stop_observers")())}};
    }

private:
    Shared script_;
};

/// One back end's workers, which last from one of a script's calls to the next.
class Workers {
public:
    explicit Workers(std::string backend) : backend_(std::move(backend)) {}

    std::string devices()
    {
        return dump(vector_of(choose_devices(backend_, pools_.devices(backend_), "all"),
                              [](const Device& device) { return json_of(device); }));
    }

    /// Gives the wall time by cause. Without a device, it only simulates.
    nb::dict search(const nb::dict& problem, const nb::dict& settings, nb::handle callbacks)
    {
        Interruptible interruptible;
        const Shared script = share(callbacks);
        TunerOptions options{.tries_default = false,
                             .confirms_winner = false,
                             .is_cancelled = interruptible.is_cancelled(),
                             .on_notice = [&](const std::string& text) {
                                 const nb::gil_scoped_acquire locked;
                                 script->attr("notice")(to_python(std::string_view(text)));
                             }};
        SearchSettings& search = options.search;
        search.options = values_from(settings["options"]);
        read_key(settings, "strategy", search.strategy);
        read_key(settings, "seed", search.seed);
        read_key(settings, "max_evals", search.max_evals);
        read_key(settings, "fraction", search.fraction);
        read_key(settings, "time_limit_seconds", search.time_limit_seconds);
        const bool wants_outputs = nb::cast<bool>(settings["wants_outputs"]);
        PoolOptions pool_options;
        if (nb::cast<bool>(settings["is_observed"]))
            pool_options.observers = {std::make_shared<ScriptObserver>(script)};
        const auto [file, device] = read_problem(problem);
        pool_options.devices = {device};
        options.measure = file.measure();

        const TunerResult result = interruptible.run([&] {
            const ScriptProblem bound(file.bind({}, device, 0), script);
            const auto strategy = make_strategy({bound.space(), search, bound.info().objectives.size()});
            const auto pool = device.name.empty() ? nullptr : pools_.open(pool_options);
            ScriptEvaluator evaluator(pool.get(), script, wants_outputs);
            TunerResult tuned = run_tuner(bound, *strategy, evaluator, options);
            if (!tuned.machine_fault.empty())
                throw MachineError(tuned.machine_fault);
            const Stopwatch confirming;
            while (evaluator.workload() &&
                   confirm_next(bound, *pool, evaluator.workload(), script, options.is_cancelled)) {
            }
            const double confirming_ms = confirming.elapsed_ms();
            tuned.waiting.verify_ms += confirming_ms;
            tuned.wall_ms += confirming_ms;
            return tuned;
        });
        return to_python(Metrics{{"compile", result.waiting.compile_ms},
                                 {"verification", result.waiting.verify_ms},
                                 {"benchmark", result.waiting.measure_ms},
                                 {"strategy", result.strategy_ms},
                                 {"whole", result.wall_ms}});
    }

    /// Runs the problem's first configuration once, and gives what it left in every array.
    nb::dict run(const nb::dict& problem, nb::handle callbacks)
    {
        Interruptible interruptible;
        const Shared script = share(callbacks);
        const auto [file, device] = read_problem(problem);
        const auto job_result = interruptible.run([&] {
            const ScriptProblem bound(file.bind({}, device, 0), script);
            const auto workload =
                std::make_shared<SharedWorkload>([&] { return bound.workload(0); }, file.measure());
            return finish(*pools_.open({.devices = {device}}),
                          {.task = Task::check,
                           .candidates = {{bound.default_config(), bound.plan(bound.default_config())}},
                           .workload = workload,
                           .keep_arrays = KeepArrays::always},
                          interruptible.is_cancelled());
        });
        return describe_outcome(job_result.value());
    }

    void close() { pools_ = PoolSource(true); }

private:
    std::pair<CampaignFile, Device> read_problem(const nb::dict& problem)
    {
        CampaignSpec spec = read_yaml(nb::cast<std::string>(problem["campaign"]), "the script's campaign");
        spec.rules = rules_from(problem["rules"]);
        Overrides overrides{.inputs = arrays_from(problem["inputs"]),
                            .expected = arrays_from(problem["expected"])};
        read_key(problem, "objectives", overrides.observed_names);
        const auto index = nb::cast<std::optional<std::size_t>>(problem["device"]);
        return {CampaignFile(std::move(spec), std::move(overrides)),
                index ? pools_.devices(backend_).at(*index) : Device{}};
    }

    static std::optional<JobResult> finish(Evaluator& pool, Job job,
                                           const std::function<bool()>& is_cancelled)
    {
        pool.submit(std::move(job));
        while (!is_cancelled())
            if (auto job_result = pool.wait(std::chrono::milliseconds(50)))
                return job_result;
        return std::nullopt;
    }

    /// Gives the final checks to a leader that has not had them. False if there is none.
    static bool confirm_next(const Problem& problem, Evaluator& pool,
                             const std::shared_ptr<const SharedWorkload>& workload, const Shared& script,
                             const std::function<bool()>& is_cancelled)
    {
        const auto leader = [&] {
            const nb::gil_scoped_acquire locked;
            return nb::cast<std::optional<std::pair<ValueIndices, double>>>(
                script->attr("unconfirmed_leader")());
        }();
        if (!leader || is_cancelled())
            return false;
        const auto& [config, time_ms] = *leader;
        const auto job_result = finish(pool,
                                       {.task = Task::confirm,
                                        .candidates = {{config, problem.plan(config)}},
                                        .workload = workload,
                                        .known_time_ms = time_ms},
                                       is_cancelled);
        const nb::gil_scoped_acquire locked;
        if (job_result)
            script->attr("confirm")(config, describe_outcome(*job_result));
        return job_result.has_value();
    }

    std::string backend_;
    PoolSource pools_{true};
};

bool is_expression(const std::string& text, const std::vector<std::string>& names)
{
    Scope scope;
    for (const std::string& name : names)
        scope.set_slot(name);
    try {
        std::ignore = Formula::parse(text).bind(scope);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

void bind_script(nb::module_& module)
{
    nb::class_<Workers>(module, "Workers")
        .def(nb::init<std::string>())
        .def("devices", &Workers::devices, nb::call_guard<nb::gil_scoped_release>())
        .def("search", &Workers::search)
        .def("run", &Workers::run)
        .def("close", &Workers::close, nb::call_guard<nb::gil_scoped_release>());
    module.def("is_expression", is_expression);
}

}  // namespace hone::python
