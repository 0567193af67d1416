#include "hone/builder.hpp"

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "space/expr/expression.hpp"

namespace hone {
namespace {

namespace spec = detail::spec;

/// A part of the campaign, which the errors about its texts name in place of a file and a line.
class BuilderPart {
public:
    explicit BuilderPart(std::string name) : where{.file = std::move(name)} {}
    BuilderPart(std::string_view kind, std::string_view name)
        : BuilderPart(fmt::format("{} '{}'", kind, name))
    {
    }

    detail::Location where;

    [[nodiscard]] detail::Text of(const std::string& text) const { return detail::snippet(where.file, text); }
    [[nodiscard]] detail::Text of(const Expr& expression) const { return of(expression.text); }
    [[nodiscard]] detail::Text of(const Value& value) const { return of(detail::literal_of(value)); }

    template <class Item>
    [[nodiscard]] detail::Term of(const std::vector<Item>& items) const
    {
        detail::Term list(of(std::string()), {});
        for (const Item& item : items)
            list.items.emplace_back(of(item));
        return list;
    }

    template <class Content>
    [[nodiscard]] auto if_given(const Content& content) const
    {
        return content.empty() ? std::nullopt : std::optional(of(content));
    }

    template <class Number>
    [[nodiscard]] std::optional<detail::Term> if_given(const std::optional<Number>& number) const
    {
        return number ? std::optional<detail::Term>(of(Value(*number))) : std::nullopt;
    }

    template <class Content>
    void add(spec::Entries& entries, const std::string& name, const Content& content) const
    {
        spec::add(entries, {of(name), of(content)});
    }

    /// For a part that a campaign has once.
    void claim(spec::Entries& given, const std::string& key) const { add(given, key, key); }
};

spec::Kernel kernel_part(const KernelSpec& given, std::string_view kind)
{
    const BuilderPart part(kind, given.name);
    spec::Kernel kernel{{.location = part.where,
                         .name = part.if_given(given.name),
                         .source = part.if_given(given.source.string()),
                         .code = part.if_given(given.code),
                         .args = part.if_given(given.args),
                         .options = part.if_given(given.options)}};
    kernel.global = part.if_given(given.global);
    if (!given.groups.empty())
        kernel.groups = {part.of(given.groups), part.where};
    kernel.local = part.if_given(given.local);
    kernel.when = part.if_given(given.when);
    kernel.is_virtual = {given.is_virtual, part.where};
    for (const auto& [macro, value] : given.defines)
        part.add(kernel.defines, macro, value);

    const auto& [groups, sides, items] = given.limits;
    spec::Entries limits;
    if (!groups.empty())
        part.add(limits, "max_groups", std::vector<Expr>(groups.begin(), groups.end()));
    if (!sides.empty())
        part.add(limits, "max_work_item_sizes", std::vector<Expr>(sides.begin(), sides.end()));
    if (items)
        part.add(limits, "max_work_group_size", Value(*items));
    if (!limits.empty())
        kernel.limits = {limits, part.where};
    return kernel;
}

spec::Argument field_part(const BuilderPart& part, const FieldSpec& given)
{
    spec::Argument field{.name = part.of(given.name),
                         .location = part.where,
                         .type = part.of(given.type),
                         .shape = part.if_given(given.shape)};
    if (given.type != "struct") {
        if (!given.fields.empty())
            fail_at(part.where,
                    fmt::format("the field '{}' has fields, so its type must be struct", given.name));
        field.value = part.of(given.value);
        return field;
    }
    if (field.shape)
        fail_at(part.where, fmt::format("the field '{}' is a struct, so it has no shape", given.name));
    field.is_packed = given.packed;
    for (FieldSpec inner : given.fields) {
        if (inner.name.empty())
            inner.name = std::to_string(field.fields.size());
        spec::add(field.fields, field_part(part, inner));
    }
    return field;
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
                          .shape = part.of(spec.shape)};
    if (spec.space != MemorySpace::local)
        buffer.role = {static_cast<detail::Role>(spec.role), part.where};
    if (const auto& [kind, operands] = spec.fill; !operands.empty())
        buffer.fill = {part.of(kind),
                       operands.size() == 1 ? detail::Term(part.of(operands[0])) : part.of(operands),
                       part.where};
    else if (!kind.empty())
        buffer.fill = {.operands = part.of(kind), .location = part.where};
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
    spec::add(edit().campaign.arguments, field_part({"scalar", name}, {name, type, value}));
    return *this;
}

CampaignBuilder& CampaignBuilder::structure(const std::string& name, const StructSpec& spec)
{
    spec::add(edit().campaign.arguments,
              field_part({"struct", name},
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
    edit().campaign.kernels.push_back(kernel_part(spec, "kernel"));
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
    reference_part<std::vector<spec::Kernel>>(edit().campaign)
        .push_back(kernel_part(spec, "reference kernel"));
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
