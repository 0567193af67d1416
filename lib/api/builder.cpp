#include "hone/builder.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "campaign/yaml/yaml.hpp"
#include "space/expr/expression.hpp"

// The builder makes the nodes that a campaign file would, so that one reader checks both.

namespace hone::detail {
namespace {

/// Makes nodes whose errors name a part of the campaign in place of a file and a line.
class NodeMaker {
public:
    explicit NodeMaker(std::string part) : part_(std::move(part)) {}
    NodeMaker(std::string_view kind, std::string_view name) : part_(fmt::format("{} '{}'", kind, name)) {}

    [[nodiscard]] Yaml node(Yaml::Kind kind, const std::string& text = {}) const
    {
        auto document = std::make_shared<YamlText>(part_, text);
        if (document->line_starts.size() == 1)
            document->line_starts.clear();
        return {.kind = kind, .scalar = text, .document = std::move(document)};
    }

    [[nodiscard]] Yaml map() const { return node(Yaml::Kind::map); }
    [[nodiscard]] Yaml of(const std::string& text) const { return node(Yaml::Kind::scalar, text); }
    [[nodiscard]] Yaml of(const Expr& expression) const { return of(expression.text); }
    [[nodiscard]] Yaml of(const Value& value) const { return of(literal_of(value)); }
    [[nodiscard]] Yaml of(const Yaml& made) const { return made; }

    template <class Item>
    [[nodiscard]] Yaml of(const std::vector<Item>& items) const
    {
        Yaml list = node(Yaml::Kind::list);
        for (const Item& item : items)
            list.items.push_back(of(item));
        return list;
    }

    template <class Content>
    void add(Yaml& map, const std::string& key, const Content& content) const
    {
        if (map.find(key) != nullptr)
            fail_at({.file = part_}, fmt::format("'{}' was given before", key));
        map.entries.push_back({of(key), of(content)});
    }

    template <class Content>
    void add_if_given(Yaml& map, const std::string& key, const Content& content) const
    {
        if (!content.empty())
            add(map, key, content);
    }

    template <class Number>
    void add_if_given(Yaml& map, const std::string& key, const std::optional<Number>& number) const
    {
        if (number)
            add(map, key, Value(*number));
    }

    /// The node under `key`, which is made if there is none.
    Yaml& section(Yaml& map, const std::string& key, Yaml::Kind kind = Yaml::Kind::map) const
    {
        for (YamlEntry& entry : map.entries)
            if (entry.key.scalar == key)
                return entry.value;
        add(map, key, node(kind));
        return map.entries.back().value;
    }

    void append(Yaml& map, const std::string& key, Yaml item) const
    {
        section(map, key, Yaml::Kind::list).items.push_back(std::move(item));
    }

private:
    std::string part_;
};

void add_kernel_node(Yaml& parent, const KernelSpec& spec, std::string_view kind)
{
    const NodeMaker make(kind, spec.name);
    Yaml kernel = make.map();
    make.add_if_given(kernel, "name", spec.name);
    make.add_if_given(kernel, "source", spec.source.string());
    make.add_if_given(kernel, "code", spec.code);
    make.add_if_given(kernel, "args", spec.args);
    make.add_if_given(kernel, "global", spec.global);
    make.add_if_given(kernel, "groups", spec.groups);
    make.add_if_given(kernel, "local", spec.local);
    make.add_if_given(kernel, "options", spec.options);
    make.add_if_given(kernel, "when", spec.when);
    for (const auto& [macro, value] : spec.defines)
        make.add(make.section(kernel, "defines"), macro, value);
    if (spec.is_virtual)
        make.add(kernel, "virtual", Value(true));
    const auto& [groups, sides, items] = spec.limits;
    Yaml limits = make.map();
    make.add_if_given(limits, "max_groups", std::vector<Expr>(groups.begin(), groups.end()));
    make.add_if_given(limits, "max_work_item_sizes", std::vector<Expr>(sides.begin(), sides.end()));
    make.add_if_given(limits, "max_work_group_size", items);
    if (!limits.entries.empty())
        make.add(kernel, "limits", limits);
    make.append(parent, "kernels", std::move(kernel));
}

Yaml field_node(const NodeMaker& make, const FieldSpec& spec)
{
    Yaml node = make.map();
    make.add(node, "type", spec.type);
    make.add_if_given(node, "shape", spec.shape);
    if (spec.type != "struct") {
        if (!spec.fields.empty())
            node.fail(fmt::format("the field '{}' has fields, so its type must be struct", spec.name));
        make.add(node, "value", spec.value);
        return node;
    }
    make.add(node, "packed", Value(spec.packed));
    Yaml& fields = make.section(node, "fields");
    for (const FieldSpec& field : spec.fields)
        make.add(fields, field.name.empty() ? std::to_string(fields.entries.size()) : field.name,
                 field_node(make, field));
    return node;
}

void add_objective_node(Yaml& root, const std::string& direction, const std::string& name)
{
    const NodeMaker make("objective", name);
    Yaml objective = make.map();
    make.add(objective, direction, name);
    make.append(root, "objective", std::move(objective));
}

Yaml& verify_section(Yaml& root)
{
    return NodeMaker("the reference").section(root, "verify");
}

}  // namespace
}  // namespace hone::detail

namespace hone {

using detail::NodeMaker, detail::Yaml;

struct CampaignBuilder::State {
    Yaml root;
    std::vector<std::string> outputs;
    std::vector<ToleranceSpec> tolerances;
};

CampaignBuilder::CampaignBuilder(const std::string& name) : state_(std::make_shared<State>())
{
    const NodeMaker make("campaign", name);
    state_->root = make.map();
    make.add(state_->root, "name", name);
}

CampaignBuilder::State& CampaignBuilder::edit()
{
    if (state_.use_count() > 1)
        state_ = std::make_shared<State>(*state_);
    return *state_;
}

CampaignBuilder& CampaignBuilder::variable(const std::string& name, const Value& value)
{
    const NodeMaker make("variable", name);
    make.add(make.section(edit().root, "variables"), name, value);
    return *this;
}

CampaignBuilder& CampaignBuilder::sweep(const std::string& name, const std::vector<Value>& values)
{
    const NodeMaker make("sweep", name);
    make.add(make.section(edit().root, "sweep"), name, values);
    return *this;
}

CampaignBuilder& CampaignBuilder::parameter(const std::string& name, const std::vector<Value>& values,
                                            const std::optional<Value>& default_value)
{
    const NodeMaker make("parameter", name);
    Yaml parameter = make.map();
    make.add(parameter, "values", values);
    if (default_value)
        make.add(parameter, "default", *default_value);
    make.add(make.section(edit().root, "parameters"), name, parameter);
    return *this;
}

CampaignBuilder& CampaignBuilder::derived(const std::string& name, const Expr& value)
{
    const NodeMaker make("derived value", name);
    make.add(make.section(edit().root, "derived"), name, value);
    return *this;
}

CampaignBuilder& CampaignBuilder::constraint(const std::string& condition)
{
    const NodeMaker make("constraint");
    make.append(edit().root, "constraints", make.of(condition));
    return *this;
}

CampaignBuilder& CampaignBuilder::buffer(const std::string& name, const BufferSpec& spec)
{
    const std::array<std::string, 4> roles{"input", "output", "inout", "scratch"};
    const std::array<std::string, 4> spaces{"global", "constant", "local", "image"};
    const NodeMaker make("buffer", name);
    Yaml buffer = make.map();
    make.add(buffer, "type", spec.type);
    make.add(buffer, "shape", spec.shape);
    make.add(buffer, "space", spaces.at(static_cast<std::size_t>(spec.space)));
    if (spec.space != MemorySpace::local)
        make.add(buffer, "role", roles.at(static_cast<std::size_t>(spec.role)));
    if (const auto& [kind, operands] = spec.fill; operands.empty())
        make.add_if_given(buffer, "fill", kind);
    else
        make.add(make.section(buffer, "fill"), kind,
                 operands.size() == 1 ? make.of(operands[0]) : make.of(operands));
    if (spec.normalized)
        make.add(buffer, "normalized", Value(true));
    make.add(make.section(edit().root, "arguments"), name, buffer);
    if (spec.role == ArgumentRole::output || spec.role == ArgumentRole::inout)
        edit().outputs.push_back(name);
    return *this;
}

CampaignBuilder& CampaignBuilder::scalar(const std::string& name, const std::string& type, const Expr& value)
{
    const NodeMaker make("scalar", name);
    Yaml scalar = make.map();
    make.add(scalar, "type", type);
    make.add(scalar, "value", value);
    make.add(make.section(edit().root, "arguments"), name, scalar);
    return *this;
}

CampaignBuilder& CampaignBuilder::structure(const std::string& name, const StructSpec& spec)
{
    const NodeMaker make("struct", name);
    const Yaml node =
        detail::field_node(make, {.type = "struct", .fields = spec.fields, .packed = spec.packed});
    make.add(make.section(edit().root, "arguments"), name, node);
    return *this;
}

CampaignBuilder& CampaignBuilder::sampler(const std::string& name, const SamplerSpec& spec)
{
    const std::array<std::string, 5> modes{"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
    const NodeMaker make("sampler", name);
    Yaml node = make.map();
    make.add(node, "type", std::string("sampler"));
    make.add(node, "filter", std::string(spec.filter == SamplerFilter::linear ? "linear" : "nearest"));
    make.add(node, "addressing", modes.at(static_cast<std::size_t>(spec.addressing)));
    make.add(node, "normalized", Value(spec.normalized));
    make.add(make.section(edit().root, "arguments"), name, node);
    return *this;
}

CampaignBuilder& CampaignBuilder::kernel(const KernelSpec& spec)
{
    detail::add_kernel_node(edit().root, spec, "kernel");
    return *this;
}

CampaignBuilder& CampaignBuilder::expected(const std::string& output, const Expr& element)
{
    const NodeMaker make("the expected value of", output);
    make.add(make.section(detail::verify_section(edit().root), "expected"), output, element);
    return *this;
}

CampaignBuilder& CampaignBuilder::reference_kernel(const KernelSpec& spec)
{
    detail::add_kernel_node(detail::verify_section(edit().root), spec, "reference kernel");
    return *this;
}

CampaignBuilder& CampaignBuilder::reference_configuration(const Configuration& config)
{
    const NodeMaker make("the reference configuration");
    Yaml values = make.map();
    for (const auto& [name, value] : config)
        make.add(values, name, value);
    make.add(detail::verify_section(edit().root), "configuration", values);
    return *this;
}

CampaignBuilder& CampaignBuilder::tolerance(const ToleranceSpec& spec)
{
    edit().tolerances.push_back(spec);
    return *this;
}

CampaignBuilder& CampaignBuilder::metric(const std::string& name, const Expr& value)
{
    const NodeMaker make("metric", name);
    make.add(make.section(edit().root, "metrics"), name, value);
    return *this;
}

CampaignBuilder& CampaignBuilder::minimize(const std::string& name)
{
    detail::add_objective_node(edit().root, "minimize", name);
    return *this;
}

CampaignBuilder& CampaignBuilder::maximize(const std::string& name)
{
    detail::add_objective_node(edit().root, "maximize", name);
    return *this;
}

CampaignBuilder& CampaignBuilder::measure(const MeasureSpec& spec)
{
    const NodeMaker make("measure");
    Yaml node = make.map();
    make.add_if_given(node, "iterations", spec.iterations);
    make.add_if_given(node, "warmup", spec.warmup);
    make.add(node, "cold_cache", Value(spec.cold_cache));
    make.add(node, "cooldown_seconds", Value(spec.cooldown_seconds));
    make.add_if_given(node, "observers", spec.observers);
    make.add(edit().root, "measure", node);
    return *this;
}

CampaignBuilder& CampaignBuilder::timeouts(const TimeoutSpec& spec)
{
    const NodeMaker make("timeouts");
    Yaml node = make.map();
    make.add_if_given(node, "compile_seconds", spec.compile_seconds);
    make.add_if_given(node, "run_seconds", spec.run_seconds);
    make.add(edit().root, "timeouts", node);
    return *this;
}

Campaign CampaignBuilder::build(CampaignOptions options) const
{
    Yaml root = state_->root;
    // Only now are all the outputs known.
    for (const auto& [output, rtol, atol, max_ulp, norm_rtol, pairs] : state_->tolerances) {
        const NodeMaker make("tolerance");
        Yaml& verify = detail::verify_section(root);
        for (const auto& [key, limit] : Named<std::optional<double>>{
                 {"rtol", rtol}, {"atol", atol}, {"max_ulp", max_ulp}, {"norm_rtol", norm_rtol}})
            for (const std::string& name : output.empty() ? state_->outputs : std::vector{output})
                if (limit)
                    make.add(make.section(verify, key), name, Value(*limit));
        for (const std::string& name : output.empty() ? state_->outputs : std::vector{output})
            if (pairs)
                make.append(verify, "pairs", make.of(name));
    }
    return detail::CampaignState::make(root, std::move(options));
}

}  // namespace hone
