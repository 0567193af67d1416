// The functions of <hone/tune.hpp>. A Tuning goes to Python as the JSON that the command line prints.

#include <nlohmann/json.hpp>

#include "api/campaign_state.hpp"
#include "api/conversions.hpp"
#include "api/tuning_json.hpp"
#include "base/vector_of.hpp"
#include "campaign/t1/t1.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "conversions.hpp"
#include "hone/tune.hpp"

namespace hone::python {
namespace {

Campaign make_campaign(const std::string& path, const std::optional<std::string>& text, const nb::dict& parts)
{
    detail::CampaignSpec spec = text ? detail::read_yaml(*text, path) : detail::read_campaign(path);
    spec.rules = rules_from(parts["rules"]);
    for (detail::spec::Metric& metric : spec.metrics)
        if (const auto functions = nb::cast<nb::dict>(parts["metrics"]);
            functions.contains(metric.name.text.c_str()))
            metric.function = [compute =
                                   share(functions[metric.name.text.c_str()])](const Configuration& values) {
                const nb::gil_scoped_acquire locked;
                return static_cast<double>(nb::float_((*compute)(to_python(values))));
            };

    CampaignOptions options{.variables = values_from(parts["variables"]),
                            .inputs = detail::host_arrays_of(arrays_from(parts["inputs"])),
                            .expected = detail::host_arrays_of(arrays_from(parts["expected"]))};
    if (!parts["reference"].is_none())
        options.reference = [compute = share(parts["reference"])](const Arrays& inputs, Arrays& outputs) {
            const nb::gil_scoped_acquire locked;
            const auto names = detail::vector_of(std::views::keys(outputs));
            outputs =
                detail::host_arrays_of(arrays_from((*compute)(to_python(detail::arrays_of(inputs)), names)));
        };
    const nb::gil_scoped_release unlocked;
    return detail::CampaignState::make(std::move(spec), std::move(options));
}

std::function<void(const std::string&)> notices_to(const nb::dict& given)
{
    return [tell = share(given["on_notice"])](const std::string& text) {
        const nb::gil_scoped_acquire locked;
        (*tell)(to_python(std::string_view(text)));
    };
}

TuneOptions tune_options(const nb::dict& given, Interruptible& interruptible)
{
    TuneOptions options{.on_notice = notices_to(given), .is_cancelled = interruptible.is_cancelled()};
    std::string database;
    std::vector<std::string> priors;
    read_key(given, "device", options.device);
    read_key(given, "database", database);
    read_key(given, "label", options.label);
    read_key(given, "strategy", options.strategy);
    read_key(given, "seed", options.seed);
    read_key(given, "max_evals", options.max_evals);
    read_key(given, "fraction", options.fraction);
    read_key(given, "time_limit_seconds", options.time_limit_seconds);
    read_key(given, "target", options.target);
    read_key(given, "priors", priors);
    read_key(given, "jobs", options.jobs);
    read_key(given, "fresh", options.fresh);
    read_key(given, "retry_failed", options.retry_failed);
    read_key(given, "sanitize", options.sanitize);
    options.database = database;
    options.priors.assign(priors.begin(), priors.end());
    for (const nb::handle size : given["sizes"])
        options.sizes.push_back(values_from(size));
    options.strategy_options = values_from(given["strategy_options"]);
    options.on_progress = [show = share(given["on_progress"])](const Progress& progress) {
        const nb::gil_scoped_acquire locked;
        const Result* best = progress.best;
        (*show)(progress.problem->campaign, progress.done, progress.failed, progress.budget,
                progress.remaining_ms, best != nullptr ? nb::object(to_python(best->config)) : nb::none(),
                best != nullptr ? std::optional(best->time_ms) : std::nullopt, progress.is_racing);
    };
    return options;
}

std::vector<std::string> tune_campaign(const Campaign& campaign, bool allows_several, const nb::dict& given)
{
    Interruptible interruptible;
    const TuneOptions options = tune_options(given, interruptible);
    return interruptible.run([&] {
        return detail::vector_of(allows_several ? tune_all(campaign, options)
                                                : std::vector{tune(campaign, options)},
                                 [](const Tuning& tuning) { return to_json(tuning); });
    });
}

std::string evaluate_configs(const Campaign& campaign, const nb::list& listed, const nb::dict& given)
{
    Interruptible interruptible;
    const TuneOptions options = tune_options(given, interruptible);
    std::vector<Configuration> configs;
    for (const nb::handle config : listed)
        configs.push_back(values_from(config));
    return interruptible.run([&] { return to_json({.results = evaluate(campaign, configs, options)}); });
}

nb::tuple run_config(const Campaign& campaign, const nb::dict& config, const nb::dict& given)
{
    Interruptible interruptible;
    RunOptions options{.config = values_from(config),
                       .is_cancelled = interruptible.is_cancelled(),
                       .on_notice = notices_to(given)};
    std::string database;
    read_key(given, "device", options.device);
    read_key(given, "database", database);
    read_key(given, "seed", options.seed);
    read_key(given, "outputs", options.outputs);
    options.database = database;
    const Tuning tuning = interruptible.run([&] { return run(campaign, options); });
    return nb::make_tuple(to_json(tuning), to_python(detail::arrays_of(tuning.outputs)),
                          to_python(std::string_view(tuning.printed)));
}

std::string check_campaign(const Campaign& campaign, const std::string& device)
{
    detail::Json sizes = detail::Json::array();
    for (const Checked& size : check(campaign, device))
        sizes.push_back({{"variables", detail::json_of(size.variables)},
                         {"space", detail::json_of(size.space)},
                         {"notices", size.notices}});
    return detail::dump(sizes);
}

std::string describe_devices(const std::string& backend)
{
    return detail::dump(detail::vector_of(list_devices(backend),
                                          [](const Device& device) { return detail::json_of(device); }));
}

}  // namespace

void bind_tuning(nb::module_& module)
{
    nb::class_<Campaign>(module, "Campaign");  // NOLINT(bugprone-unused-raii): making it registers the class
    module.def("make_campaign", make_campaign, nb::arg(), nb::arg().none(), nb::arg());
    module.def("tune", tune_campaign);
    module.def("evaluate", evaluate_configs);
    module.def("run", run_config);
    module.def("check", check_campaign, nb::call_guard<nb::gil_scoped_release>());
    module.def("devices", describe_devices, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace hone::python
