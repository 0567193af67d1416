#include "campaign/campaign.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "campaign/kernel_setup.hpp"
#include "campaign/metrics.hpp"
#include "campaign/routine_problem.hpp"
#include "campaign/sections.hpp"
#include "campaign/variables.hpp"
#include "campaign/yaml/campaign_yaml.hpp"

namespace hone::detail {
namespace {

class CampaignProblem : public LaunchProblem {
public:
    CampaignProblem(ProblemInfo info, Space space, ValueIndices default_config, KernelSetup setup,
                    Scoring scoring, std::vector<std::string> notices)
        : info_(std::move(info)), space_(std::move(space)), default_(std::move(default_config)),
          setup_(std::move(setup)), scoring_(std::move(scoring)), notices_(std::move(notices))
    {
    }

    [[nodiscard]] const ProblemInfo& info() const override { return info_; }
    [[nodiscard]] const Space& space() const override { return space_; }
    [[nodiscard]] ValueIndices default_config() const override { return default_; }
    [[nodiscard]] Plan plan(const ValueIndices& config) const override
    {
        return setup_.plan(space_.values(config));
    }
    [[nodiscard]] std::vector<Argument> open_arguments(const ValueIndices& config) const override
    {
        return setup_.open_arguments(space_.values(config));
    }
    [[nodiscard]] std::vector<SizeField> size_fields(const ValueIndices& config) const override
    {
        return setup_.size_fields(space_.values(config));
    }
    [[nodiscard]] std::optional<Configuration> reference_config() const override
    {
        return setup_.reference_config();
    }
    [[nodiscard]] Workload workload(std::uint64_t seed) const override { return setup_.workload(seed); }
    [[nodiscard]] Metrics metrics(const ValueIndices& config, double time_ms,
                                  const Metrics& observed) const override
    {
        return scoring_.evaluate(space_.values(config), time_ms, observed);
    }
    [[nodiscard]] std::vector<std::string> notices() const override { return notices_; }
    [[nodiscard]] bool has_opaque_reference() const override { return setup_.has_opaque_reference(); }
    [[nodiscard]] Named<std::string> former_identity() const override
    {
        Named<std::string> parts = info_.identity;
        parts.set("verification", digest(setup_.identity(KernelSetup::Identity::former).at("verification")));
        return parts;
    }

private:
    ProblemInfo info_;
    Space space_;
    ValueIndices default_;
    KernelSetup setup_;
    Scoring scoring_;
    std::vector<std::string> notices_;
};

std::string read_campaign_name(const CampaignSpec& campaign)
{
    // An application finds a routine's winners by that name.
    if (!campaign.name && campaign.routine)
        return campaign.routine->text;
    if (const std::string stem = std::filesystem::path(campaign.file).stem(); !campaign.name)
        return stem.empty() ? "campaign" : stem;
    const std::string_view name = trim(campaign.name->text);
    if (name.empty() || contains(name, "\n"))
        campaign.name->fail("the name must be one line of text");
    return std::string(name);
}

/// A campaign as it reads for one set of variables and one device.
struct Reading {
    Context context;
    Variables variables;
    SpaceDefinition space;
    std::optional<RoutineUse> routine;  ///< in place of the kernel setup
    SetupDefinition setup;
    Scoring scoring;
};

}  // namespace

struct CampaignFile::State {
    CampaignSpec spec;
    std::shared_ptr<const Overrides> overrides;
    std::string name;
    VariableTable variables;
    SearchSettings search;
    MeasureSettings measure;
    Location search_location;
    bool needs_device = false;
    std::vector<std::string> size_variables;

    /// Stops after the constraints.
    [[nodiscard]] Reading read_up_to_space(const Variables& given, const Device* device) const
    {
        Reading reading;
        Context& context = reading.context;
        context.folder = spec.folder;
        context.notices = spec.notices;
        context.has_device = device != nullptr;
        context.device = device != nullptr ? *device : Device{};
        context.scope.set_device(context.device);
        reading.variables = variables.define(given, context);
        if (spec.routine)
            reading.routine = read_routine(*spec.routine, overrides->routines, reading.variables, context);
        reading.space = read_space(spec, context);
        return reading;
    }

    [[nodiscard]] Reading read(const Variables& given, const Device* device) const
    {
        Reading reading = read_up_to_space(given, device);
        if (!reading.routine)
            reading.setup = read_setup(spec, reading.context, *overrides);

        std::vector<std::string> observed = overrides->observed_names;
        for (const std::string& observer : measure.observers)
            std::ranges::copy(observer_values().at(observer), std::back_inserter(observed));
        if (reading.routine || reading.setup.verification.has_reference() || overrides->reference ||
            !overrides->expected.empty() || overrides->is_launch_only)
            std::ranges::copy(error_values(), std::back_inserter(observed));
        reading.scoring = read_scoring(spec, reading.context, observed);
        return reading;
    }

    /// With no device, at the first size where every parameter has a value.
    [[nodiscard]] Reading read_any_size() const
    {
        const std::vector<Variables> sizes = variables.combinations();
        for (std::size_t i = 0;; ++i) {
            try {
                return variables.naming_size(sizes[i], [&] { return read(sizes[i], nullptr); });
            } catch (const NothingFits&) {
                if (i + 1 == sizes.size())
                    throw;
            }
        }
    }

    [[nodiscard]] ProblemInfo info_of(const Reading& reading, const Device& device,
                                      Named<std::string> parts) const
    {
        ProblemInfo info{.name = name,
                         .variables = reading.variables,
                         .device = device,
                         .identity = std::move(parts),
                         .objectives = reading.scoring.objectives};
        for (const auto& [metric, expression] : reading.scoring.metrics)
            info.metric_names.push_back(metric);
        return info;
    }

    [[nodiscard]] std::string measurement() const
    {
        std::vector<std::string> observers = measure.observers;
        std::ranges::copy(overrides->observed_names, std::back_inserter(observers));
        std::ranges::sort(observers);
        return fmt::format("{} {}", measure.cold_cache, join(observers, ","));
    }

    [[nodiscard]] Named<std::string> identity(Named<std::string> texts, const Variables& values) const
    {
        std::set<std::string> swept;
        for (const auto& [variable, value] : values)
            if (variables.is_swept(variable))
                swept.insert(fmt::format("sweep {} {}\n", variable, literal_of(value)));
        texts.set("arguments", texts.at("arguments") + join(std::vector(swept.begin(), swept.end()), ""));
        texts.set("measurement", measurement());

        Named<std::string> digests;
        for (const auto& [part, text] : texts)
            digests.set(part, digest(text));
        return digests;
    }

    /// Without a seed, the problem has no data.
    [[nodiscard]] std::shared_ptr<const LaunchProblem> bind(const Variables& given, const Device& device,
                                                            std::optional<std::uint64_t> seed) const;
};

CampaignFile CampaignFile::parse(const std::string& text, const std::filesystem::path& path,
                                 Overrides overrides)
{
    return CampaignFile(read_yaml(text, path), std::move(overrides));
}

CampaignFile::CampaignFile(CampaignSpec campaign, Overrides overrides)
{
    VariableTable variables(campaign, overrides.variables);
    const spec::Search& given = campaign.search;
    State state{.overrides = std::make_shared<const Overrides>(std::move(overrides)),
                .name = read_campaign_name(campaign),
                .variables = std::move(variables),
                .search = read_search(given),
                .measure = read_measure(campaign.measure),
                .search_location = given.strategy ? given.strategy->location() : given.location};
    if (state.search_location.file.empty())
        state.search_location.file = campaign.file;
    state.spec = std::move(campaign);

    const Reading reading = state.read_any_size();
    state.variables.check_swept_names(reading.context.reads_since(0));
    state.needs_device = reading.context.read_device_since(0);
    state.size_variables = reading.setup.arguments.size_variables;
    if (reading.routine) {
        reading.routine->check_variables(state.spec, reading.context);
        state.needs_device = true;
        state.size_variables = reading.routine->kind->size_variables;
    }
    state_ = std::make_shared<const State>(std::move(state));
}

const CampaignSpec& CampaignFile::spec() const
{
    return state_->spec;
}

const std::string& CampaignFile::name() const
{
    return state_->name;
}

std::vector<Variables> CampaignFile::combinations() const
{
    return state_->variables.combinations();
}

bool CampaignFile::is_sweep() const
{
    return state_->variables.has_sweep();
}

const SearchSettings& CampaignFile::search() const
{
    return state_->search;
}

const Location& CampaignFile::search_location() const
{
    return state_->search_location;
}

const MeasureSettings& CampaignFile::measure() const
{
    return state_->measure;
}

bool CampaignFile::needs_device() const
{
    return state_->needs_device;
}

bool CampaignFile::has_kernels() const
{
    return !spec().kernels.empty() || spec().routine;
}

std::vector<std::string> CampaignFile::size_variables() const
{
    return state_->size_variables;
}

Space CampaignFile::space(const Variables& variables, const Device& device) const
{
    return state_->variables.naming_size(variables, [&] {
        const Reading reading = state_->read_up_to_space(variables, &device);
        return reading.routine ? reading.routine->space(reading.space) : reading.space.build();
    });
}

std::optional<std::string> CampaignFile::why_nothing_fits(const Variables& variables,
                                                          const Device& device) const
{
    try {
        std::ignore = space(variables, device);
    } catch (const NothingFits& error) {
        return error.what();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a mistake is not what was asked about
    }
    return std::nullopt;
}

std::shared_ptr<const Problem> CampaignFile::bind(const Variables& variables, const Device& device,
                                                  std::uint64_t seed) const
{
    if (state_->overrides->is_launch_only)
        fail_at({.file = spec().file}, "a campaign that is loaded with launch_only cannot be tuned");
    return state_->variables.naming_size(variables, [&]() -> std::shared_ptr<const Problem> {
        if (!spec().routine)
            return state_->bind(variables, device, seed);
        const Reading reading = state_->read(variables, &device);
        return bind_routine(
            reading.routine.value(), reading.space, reading.scoring,
            state_->info_of(reading, device, {{"measurement", digest(state_->measurement())}}),
            *state_->overrides, seed);
    });
}

std::shared_ptr<const LaunchProblem> CampaignFile::bind_for_launch(const Variables& changes,
                                                                   const Device& device) const
{
    const std::vector<Variables> all = combinations();
    const Location whole{.file = spec().file};
    std::vector<std::string> names;
    for (const auto& [name, first] : all[0]) {
        names.push_back(name);
        const auto differs = [&](const Variables& other) {
            return other.at(names.back()) != all[0].at(names.back());
        };
        if (state_->variables.is_swept(name) && !changes.contains(name) && std::ranges::any_of(all, differs))
            fail_at(whole, fmt::format("'{}' is swept, so a launch needs a value for it", name));
    }
    auto problem =
        state_->variables.naming_size(changes, [&] { return state_->bind(changes, device, std::nullopt); });
    for (const auto& [name, value] : changes) {
        const Value* bound = problem->info().variables.find(name);
        if (bound == nullptr)
            fail_at(whole,
                    fmt::format("there is no variable '{}' to set{}", name, did_you_mean(name, names)));
        if (*bound != value)
            fail_at(whole, fmt::format(
                               "'{}' follows other variables; set those, or set it when loading the campaign",
                               name));
    }
    return problem;
}

std::shared_ptr<const LaunchProblem> CampaignFile::State::bind(const Variables& given, const Device& device,
                                                               std::optional<std::uint64_t> seed) const
{
    if (spec.routine)
        spec.routine->fail(
            fmt::format("a routine is not launched from its campaign; call hone::{}", spec.routine->text));
    if (spec.kernels.empty())
        fail_at({.file = spec.file}, "the campaign has no 'kernels', so nothing can run");
    Reading reading = read(given, &device);
    const SpaceDefinition& definition = reading.space;
    Space space = definition.build();
    ValueIndices start = definition.complete(space, ValueIndices(definition.parameters.size()),
                                             definition.defaults, "these defaults");

    KernelSetup::Setting setting{.overrides = overrides,
                                 .parameters = definition.parameters,
                                 .max_buffer_bytes = device.max_alloc_size,
                                 .seed = seed.value_or(0),
                                 .has_data = seed.has_value()};
    if (const auto& pins = reading.setup.verification.configuration; pins && seed)
        setting.reference = space.values(definition.complete(space, start, *pins, "the reference's values"));
    KernelSetup setup(std::move(reading.setup), std::move(setting));
    try {
        (void)setup.plan(space.values(start));
    } catch (const CannotFold&) {  // NOLINT(bugprone-empty-catch): it rules out this configuration alone
    }
    reading.scoring.check(space.values(start));

    ProblemInfo info =
        info_of(reading, device, identity(setup.identity(KernelSetup::Identity::present), reading.variables));
    if (seed)
        info.family =
            digest_of_parts(identity(setup.identity(KernelSetup::Identity::family), reading.variables));
    return std::make_shared<const CampaignProblem>(std::move(info), std::move(space), std::move(start),
                                                   std::move(setup), std::move(reading.scoring),
                                                   std::move(reading.context.notices));
}

}  // namespace hone::detail
