#include "campaign/campaign.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "campaign/file_shape.hpp"
#include "campaign/kernel_problem.hpp"
#include "campaign/reading.hpp"
#include "campaign/sections.hpp"
#include "campaign/variables.hpp"
#include "campaign/yaml/campaign_yaml.hpp"

namespace hone::detail {
namespace {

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

}  // namespace

ValueIndices default_config_of(const Reading& reading, const Space& space, const VariableTable& table)
{
    const SpaceDefinition& definition = reading.space;
    ValueIndices start(definition.parameters.size());
    try {
        return definition.complete(space, start, definition.defaults, "these defaults");
    } catch (const InputError&) {
        if (std::ranges::count(table.combinations(), reading.variables) > 0)
            throw;
        for (const Pin& pin : definition.defaults)
            start[pin.parameter] = pin.value;
        return definition.complete(space, start, {}, "");
    }
}

CampaignFile CampaignFile::parse(const std::string& text, const std::filesystem::path& path,
                                 Overrides overrides)
{
    return CampaignFile(read_yaml(text, path), std::move(overrides));
}

CampaignFile::CampaignFile(CampaignSpec campaign, Overrides overrides)
    : spec_(std::make_shared<const CampaignSpec>(std::move(campaign))),
      overrides_(std::make_shared<const Overrides>(std::move(overrides))),
      variables_(std::make_shared<const VariableTable>(*spec_, overrides_->variables)),
      name_(read_campaign_name(*spec_)), backend_(backend_of(*spec_)), search_(read_search(spec_->search)),
      measure_(read_measure(spec_->measure))
{
    const Reading reading = read_any_size();
    variables_->check_swept_names(reading.context.reads_since(0));
    if (reading.routine)
        reading.routine->check_variables(*spec_, reading.context);
    needs_device_ = reading.routine || reading.context.read_device_since(0);
    size_variables_ =
        reading.routine ? reading.routine->kind->size_variables : reading.setup.arguments.size_variables;
    loop_variables_ = vector_of(reading.setup.kernels.loop_variables);
}

std::vector<Variables> CampaignFile::combinations() const
{
    return variables_->combinations();
}

bool CampaignFile::is_sweep() const
{
    return variables_->has_sweep();
}

Location CampaignFile::search_location() const
{
    Location where = spec_->search.strategy ? spec_->search.strategy->location() : spec_->search.location;
    if (where.file.empty())
        where.file = spec_->file;
    return where;
}

Reading CampaignFile::read_up_to_space(const Variables& given, const Device* device, OpenVariables open) const
{
    Reading reading;
    Context& context = reading.context;
    context.folder = spec_->folder;
    context.files = spec_->files;
    context.open = std::move(open);
    context.notices = spec_->notices;
    context.has_device = device != nullptr;
    context.device = device != nullptr ? *device : Device{};
    context.scope.set_device(context.device);
    reading.variables = variables_->define(given, context);
    reading.first_use = context.mark();
    if (spec_->routine)
        reading.routine = read_routine(*spec_->routine, overrides_->routines, reading.variables, context);
    define_file_lengths(*spec_, overrides_->inputs, context);
    reading.space = read_space(*spec_, context);
    return reading;
}

Reading CampaignFile::read(const Variables& given, const Device* device, OpenVariables open) const
{
    Reading reading = read_up_to_space(given, device, std::move(open));
    if (!reading.routine)
        reading.setup = read_setup(*spec_, reading.context, *overrides_);

    std::vector<std::string> observed = overrides_->observed_names;
    for (const std::string& observer : measure_.observers)
        std::ranges::copy(observer_values().at(observer), std::back_inserter(observed));
    if (reading.routine || reading.setup.verification.has_reference() || overrides_->reference ||
        !overrides_->expected.empty() || overrides_->is_launch_only)
        std::ranges::copy(error_values(), std::back_inserter(observed));
    reading.scoring = read_scoring(*spec_, reading.context, observed);
    return reading;
}

Reading CampaignFile::read_any_size() const
{
    const std::vector<Variables>& sizes = variables_->combinations();
    for (std::size_t i = 0;; ++i) {
        try {
            return variables_->naming_size(sizes[i], [&] { return read(sizes[i], nullptr); });
        } catch (const NothingFits&) {
            if (i + 1 == sizes.size())
                throw;
        }
    }
}

ProblemInfo CampaignFile::info_of(const Reading& reading, Named<std::string> parts) const
{
    return {.name = name_,
            .variables = reading.variables,
            .device = reading.context.device,
            .identity = std::move(parts),
            .metric_names = vector_of(std::views::keys(reading.scoring.metrics)),
            .objectives = reading.scoring.objectives};
}

std::string CampaignFile::measurement() const
{
    std::vector<std::string> observers = measure_.observers;
    std::ranges::copy(overrides_->observed_names, std::back_inserter(observers));
    std::ranges::sort(observers);
    return fmt::format("{} {}", measure_.cold_cache, join(observers, ","));
}

Named<std::string> CampaignFile::identity(Named<std::string> texts, const Variables& values) const
{
    std::set<std::string> swept;
    for (const auto& [variable, value] : values)
        if (variables_->is_swept(variable))
            swept.insert(fmt::format("sweep {} {}\n", variable, literal_of(value)));
    texts.set("arguments", texts.at("arguments") + join(std::vector(swept.begin(), swept.end()), ""));
    texts.set("measurement", measurement());

    Named<std::string> digests;
    for (const auto& [part, text] : texts)
        digests.set(part, digest(text));
    return digests;
}

Space CampaignFile::space(const Variables& variables, const Device& device) const
{
    return variables_->naming_size(variables, [&] {
        const Reading reading = read_up_to_space(variables, &device);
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
    if (overrides_->is_launch_only)
        fail_at({.file = spec_->file}, "a campaign that is loaded with launch_only cannot be tuned");
    return variables_->naming_size(variables, [&]() -> std::shared_ptr<const Problem> {
        if (!spec_->routine) {
            const auto problem = bind_kernels(variables, device, seed);
            add_other_sizes(*problem, seed);
            return problem;
        }
        const Reading reading = read(variables, &device);
        return bind_routine(reading.routine.value(), reading.space, reading.scoring,
                            info_of(reading, {{"measurement", digest(measurement())}}), *overrides_, seed);
    });
}

void CampaignFile::add_other_sizes(KernelProblem& problem, std::uint64_t seed) const
{
    for (const auto& [changes, location] : problem.definition().verification.also) {
        const std::string subject = "at " + to_string(changes);
        Overrides overrides = *overrides_;
        if (!std::exchange(overrides.expected, {}).empty() && !overrides.reference &&
            spec_->verify->reference.value.index() == 0) {
            problem.add_notice(
                describe_ignored(location, "this size", "the expected arrays are for one size only"));
            continue;
        }
        for (const auto& [name, value] : problem.info().variables)
            if (variables_->is_swept(name))
                overrides.variables.set(name, value);
        for (const auto& [name, value] : changes)
            overrides.variables.set(name, value);
        const auto bind_other = [&] {
            const CampaignFile other(*spec_, overrides);
            problem.add_other_size(
                other.bind_kernels(other.combinations().at(0), problem.info().device, seed, true));
        };
        located(location, subject, [&] {
            // Arrays that a program gave serve any size that they fit. The campaign's own fills serve the
            // others.
            for (;;) {
                try {
                    return bind_other();
                } catch (const NothingFits&) {
                    return;
                } catch (const InputError&) {
                    if (std::exchange(overrides.inputs, {}).empty())
                        throw;
                }
            }
        });
    }
}

void CampaignFile::require_kernels() const
{
    if (spec_->routine)
        spec_->routine->fail(
            fmt::format("a routine is not launched from its campaign; call hone::{}", spec_->routine->text));
    if (spec_->kernels.empty())
        fail_at({.file = spec_->file}, "the campaign has no 'kernels', so nothing can run");
}

std::shared_ptr<KernelProblem> CampaignFile::bind_kernels(const Variables& given, const Device& device,
                                                          std::uint64_t seed, bool is_other_size) const
{
    require_kernels();
    Reading reading = read(given, &device);
    const SpaceDefinition& definition = reading.space;
    Space space = definition.build();
    const auto& pins = reading.setup.verification.configuration;
    const ValueIndices start =
        is_other_size && !pins
            ? definition.complete(space, ValueIndices(definition.parameters.size()), {}, "")
            : default_config_of(reading, space, *variables_);

    ProblemData::Setting data{.overrides = overrides_,
                              .parameters = space.parameters(),
                              .default_values = space.values(start),
                              .max_buffer_bytes = device.max_alloc_size,
                              .seed = seed};
    if (pins)
        data.reference = space.values(definition.complete(space, start, *pins, "the reference's values"));
    auto problem = std::make_shared<KernelProblem>(
        std::move(reading.setup),
        KernelProblem::Setting{std::move(space), start, reading.scoring, std::move(reading.context.notices)},
        std::move(data));
    if (!is_other_size) {
        try {
            (void)problem->plan(start);
        } catch (const CannotFold&) {  // NOLINT(bugprone-empty-catch): it rules out this configuration alone
        }
        reading.scoring.check(problem->space().values(start));
    }

    ProblemInfo info =
        info_of(reading, identity(problem->identity(KernelProblem::Identity::present), reading.variables));
    info.family = family_of(identity(problem->identity(KernelProblem::Identity::family), reading.variables));
    problem->set_info(std::move(info));
    return problem;
}

}  // namespace hone::detail
