#include "hone/builder.hpp"

#include <fmt/format.h>

#include "api/builder_part.hpp"
#include "api/campaign_state.hpp"

namespace hone {
namespace {

namespace spec = detail::spec;
using detail::BuilderPart;

spec::Entries variables_part(const BuilderPart& part, const Variables& values)
{
    if (values.empty())
        fail_at(part.where, "it names no variable");
    spec::Entries entries;
    for (const auto& [name, value] : values)
        part.add(entries, name, value);
    return entries;
}

spec::Verify& verify_part(detail::CampaignSpec& campaign)
{
    const detail::Location where{.file = "the reference"};
    if (!campaign.verify)
        campaign.verify = {.location = where, .reference = {.location = where}};
    return *campaign.verify;
}

template <class Kind>
Kind& reference_part(detail::CampaignSpec& campaign)
{
    auto& [reference, where] = verify_part(campaign).reference;
    const spec::Verify::Reference wanted = Kind{};
    if (reference.index() == 0)
        reference = wanted;
    if (reference.index() != wanted.index())
        fail_at(where, fmt::format("give '{}' or '{}', not both", spec::reference_words.at(reference.index()),
                                   spec::reference_words.at(wanted.index())));
    return std::get<Kind>(reference);
}

}  // namespace

struct CampaignBuilder::State {
    detail::CampaignSpec campaign;
    spec::Entries claimed;
    std::vector<ToleranceSpec> tolerances;
};

CampaignBuilder::CampaignBuilder(const std::string& name) : state_(std::make_shared<State>())
{
    const BuilderPart part("campaign", name);
    state_->campaign = {.file = part.where.file, .name = part.of(name)};
}

CampaignBuilder::State& CampaignBuilder::edit()
{
    if (state_.use_count() > 1)
        state_ = std::make_shared<State>(*state_);
    return *state_;
}

CampaignBuilder& CampaignBuilder::variable(const std::string& name, const Value& value)
{
    BuilderPart("variable", name).add(edit().campaign.variables, name, value);
    return *this;
}

CampaignBuilder& CampaignBuilder::sweep(const std::string& name, const std::vector<Value>& values)
{
    const BuilderPart part("sweep", name);
    part.add(edit().campaign.sweep.value, name, values);
    edit().campaign.sweep.location = part.where;
    return *this;
}

CampaignBuilder& CampaignBuilder::sweep_case(const Variables& values)
{
    const BuilderPart part("the sweep's case", to_string(values));
    edit().campaign.cases.push_back(variables_part(part, values));
    edit().campaign.sweep.location = part.where;
    return *this;
}

CampaignBuilder& CampaignBuilder::parameter(const std::string& name, const std::vector<Value>& values,
                                            const std::optional<Value>& default_value)
{
    const BuilderPart part("parameter", name);
    spec::add(edit().campaign.parameters,
              {part.of(name), part.of(values),
               default_value ? std::optional(part.of(*default_value)) : std::nullopt});
    return *this;
}

CampaignBuilder& CampaignBuilder::derived(const std::string& name, const Expr& value)
{
    BuilderPart("derived value", name).add(edit().campaign.derived, name, value);
    return *this;
}

CampaignBuilder& CampaignBuilder::constraint(const std::string& condition)
{
    edit().campaign.constraints.emplace_back(detail::snippet("constraint", condition));
    return *this;
}

CampaignBuilder& CampaignBuilder::buffer(const std::string& name, const BufferSpec& spec)
{
    const BuilderPart part("buffer", name);
    spec::Argument buffer{.name = part.of(name),
                          .location = part.where,
                          .kind = spec::memory_kinds.at(static_cast<std::size_t>(spec.space)),
                          .type = part.of(spec.type),
                          .shape = spec.shape.empty() && spec.fill.kind == "file"
                                       ? std::nullopt
                                       : std::optional(part.of(spec.shape)),
                          .is_packed = spec.packed,
                          .fill = fill_part(part, spec.fill)};
    if (!spec.fields.empty() && spec.type != "struct")
        fail_at(part.where, "it has fields, so its type must be struct");
    for (const FieldSpec& field : spec.fields)
        spec::add(buffer.fields, field_part(part, field, true));
    if (spec.space != MemorySpace::local)
        buffer.role = {static_cast<detail::Role>(spec.role), part.where};
    if (spec.normalized)
        buffer.normalized = {true, part.where};
    if (spec::image_dimensions(spec.type) > 0) {
        buffer.kind = detail::ArgumentKind::image;
        buffer.type = part.of(std::string("float"));
    }
    spec::add(edit().campaign.arguments, std::move(buffer));
    return *this;
}

CampaignBuilder& CampaignBuilder::scalar(const std::string& name, const std::string& type, const Expr& value)
{
    spec::add(edit().campaign.arguments, field_part(BuilderPart("scalar", name), {name, type, value}));
    return *this;
}

CampaignBuilder& CampaignBuilder::structure(const std::string& name, const StructSpec& spec)
{
    spec::add(edit().campaign.arguments,
              field_part(BuilderPart("struct", name),
                         {.name = name, .type = "struct", .fields = spec.fields, .packed = spec.packed}));
    return *this;
}

CampaignBuilder& CampaignBuilder::sampler(const std::string& name, const SamplerSpec& spec)
{
    const BuilderPart part("sampler", name);
    spec::add(edit().campaign.arguments,
              {.name = part.of(name),
               .kind = detail::ArgumentKind::sampler,
               .type = part.of(std::string("sampler")),
               .normalized = spec::Placed<bool>{spec.normalized, part.where},
               .linear_filter = spec.filter == SamplerFilter::linear,
               .addressing = {static_cast<detail::Addressing>(spec.addressing), part.where}});
    return *this;
}

CampaignBuilder& CampaignBuilder::kernel(const KernelSpec& spec)
{
    edit().campaign.kernels.push_back(detail::kernel_step(spec, "kernel"));
    return *this;
}

CampaignBuilder& CampaignBuilder::steps(const Steps& steps)
{
    std::ranges::copy(steps.list_->steps, std::back_inserter(edit().campaign.kernels));
    return *this;
}

CampaignBuilder& CampaignBuilder::expected(const std::string& output, const Expr& element)
{
    const BuilderPart part("the expected value of", output);
    spec::add(reference_part<std::vector<spec::Expected>>(edit().campaign),
              {part.of(output), {.operands = part.of(element), .location = part.where}});
    return *this;
}

CampaignBuilder& CampaignBuilder::reference_kernel(const KernelSpec& spec)
{
    reference_part<std::vector<spec::Step>>(edit().campaign)
        .push_back(detail::kernel_step(spec, "reference kernel"));
    return *this;
}

CampaignBuilder& CampaignBuilder::reference_steps(const Steps& steps)
{
    if (steps.list_->steps.empty())
        detail::fail_at({.file = "the reference"}, "it has no steps");
    std::ranges::copy(steps.list_->steps,
                      std::back_inserter(reference_part<std::vector<spec::Step>>(edit().campaign)));
    return *this;
}

CampaignBuilder& CampaignBuilder::check(const CheckSpec& spec)
{
    const BuilderPart part("the check");
    part.claim(edit().claimed, "check");
    reference_part<spec::Check>(edit().campaign) = {
        {function_part(part, spec), {}, part.if_given(spec.timeout_seconds)}};
    return *this;
}

CampaignBuilder& CampaignBuilder::unordered(const std::string& output)
{
    verify_part(edit().campaign).unordered.emplace_back(BuilderPart("unordered").of(output));
    return *this;
}

CampaignBuilder& CampaignBuilder::first(const std::string& output, const Expr& count)
{
    BuilderPart("the count of", output).add(verify_part(edit().campaign).first, output, count);
    return *this;
}

CampaignBuilder& CampaignBuilder::mask(const std::string& output, const std::string& condition)
{
    BuilderPart("the mask of", output).add(verify_part(edit().campaign).mask, output, condition);
    return *this;
}

CampaignBuilder& CampaignBuilder::ignore(const std::string& output)
{
    verify_part(edit().campaign).ignore.emplace_back(BuilderPart("ignore").of(output));
    return *this;
}

CampaignBuilder& CampaignBuilder::also(const Variables& size)
{
    verify_part(edit().campaign).also.push_back(variables_part(BuilderPart("also"), size));
    return *this;
}

CampaignBuilder& CampaignBuilder::reference_configuration(const Configuration& config)
{
    const BuilderPart part("the reference configuration");
    part.claim(edit().claimed, "configuration");
    spec::Entries& values = reference_part<spec::Entries>(edit().campaign);
    for (const auto& [name, value] : config)
        part.add(values, name, value);
    return *this;
}

CampaignBuilder& CampaignBuilder::tolerance(const ToleranceSpec& spec)
{
    edit().tolerances.push_back(spec);
    return *this;
}

CampaignBuilder& CampaignBuilder::metric(const std::string& name, const Expr& value)
{
    const BuilderPart part("metric", name);
    spec::add(edit().campaign.metrics, {part.of(name), part.of(value)});
    return *this;
}

CampaignBuilder& CampaignBuilder::minimize(const std::string& name)
{
    const BuilderPart part("objective", name);
    edit().campaign.objectives.push_back({part.of(name), false, part.where});
    return *this;
}

CampaignBuilder& CampaignBuilder::maximize(const std::string& name)
{
    const BuilderPart part("objective", name);
    edit().campaign.objectives.push_back({part.of(name), true, part.where});
    return *this;
}

CampaignBuilder& CampaignBuilder::measure(const MeasureSpec& spec)
{
    const BuilderPart part("measure");
    part.claim(edit().claimed, "measure");
    spec::Measure& measure = edit().campaign.measure;
    measure.iterations = part.if_given(spec.iterations);
    measure.warmup = part.if_given(spec.warmup);
    measure.cold_cache = spec.cold_cache;
    measure.cooldown_seconds = part.of(Value(spec.cooldown_seconds));
    measure.observers = part.of(spec.observers).items;
    return *this;
}

CampaignBuilder& CampaignBuilder::timeouts(const TimeoutSpec& spec)
{
    const BuilderPart part("timeouts");
    part.claim(edit().claimed, "timeouts");
    edit().campaign.measure.compile_seconds = part.if_given(spec.compile_seconds);
    edit().campaign.measure.run_seconds = part.if_given(spec.run_seconds);
    return *this;
}

Campaign CampaignBuilder::build(CampaignOptions options) const
{
    detail::CampaignSpec campaign = state_->campaign;
    const BuilderPart part("tolerance");
    for (const auto& [output, rtol, atol, max_ulp, norm_rtol, pairs] : state_->tolerances) {
        spec::Verify& verify = verify_part(campaign);
        for (const auto& [key, limit] : Named<std::optional<double>>{
                 {"rtol", rtol}, {"atol", atol}, {"max_ulp", max_ulp}, {"norm_rtol", norm_rtol}})
            if (limit)
                verify.limits.push_back({key, part.if_given(output), part.of(Value(*limit))});
        if (pairs && !output.empty())
            verify.pairs.emplace_back(part.of(output));
        // Only now are all the outputs known.
        for (const spec::Argument& argument : campaign.arguments)
            if (pairs && output.empty() && argument.is_output())
                verify.pairs.emplace_back(part.of(argument.name.text));
    }
    return detail::CampaignState::make(std::move(campaign), std::move(options));
}

}  // namespace hone
