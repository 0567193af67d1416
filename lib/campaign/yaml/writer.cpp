#include <yaml-cpp/emitter.h>

#include "campaign/yaml/campaign_yaml.hpp"

namespace hone::detail {
namespace {

class YamlWriter {
public:
    explicit YamlWriter(const CampaignSpec& campaign) : campaign_(campaign) {}

    std::string whole()
    {
        const spec::Search& search = campaign_.search;
        const spec::Measure& measure = campaign_.measure;
        out_ << YAML::BeginMap;
        keys("version", 1, "name", campaign_.name, "captured_from", campaign_.captured_from);
        keys("routine", campaign_.routine, "variables", campaign_.variables, "sweep", campaign_.sweep.value,
             "sweep", campaign_.cases, "parameters", campaign_.parameters, "derived", campaign_.derived,
             "constraints", campaign_.constraints, "arguments", campaign_.arguments, "kernels",
             campaign_.kernels, "verify", campaign_.verify, "metrics", campaign_.metrics, "objective",
             campaign_.objectives);
        section("search", "strategy", search.strategy, "options", search.options, "seed", search.seed,
                "max_evals", search.max_evals, "fraction", search.fraction, "time_limit_seconds",
                search.time_limit_seconds, "target", search.target, "patience", search.patience);
        section("measure", "iterations", measure.iterations, "warmup", measure.warmup, "cold_cache",
                measure.cold_cache, "cooldown_seconds", measure.cooldown_seconds, "observers",
                measure.observers);
        section("timeouts", "compile_seconds", measure.compile_seconds, "run_seconds", measure.run_seconds);
        out_ << YAML::EndMap;
        return std::string(out_.c_str()) + "\n";
    }

private:
    template <class... Pairs>
    void section(const char* key, const Pairs&... pairs)
    {
        if (((std::is_array_v<Pairs> || is_default(pairs)) && ...))
            return;
        out_ << key;
        map(pairs...);
    }

    /// Takes keys and values in turn.
    template <class... Pairs>
    void map(const Pairs&... pairs)
    {
        out_ << YAML::BeginMap;
        keys(pairs...);
        out_ << YAML::EndMap;
    }

    void keys() {}

    /// Leaves out what is absent, empty or false.
    template <class Part, class... Rest>
    void keys(const std::string& key, const Part& part, const Rest&... rest)
    {
        if (!is_default(part)) {
            out_ << key;
            write(part);
        }
        keys(rest...);
    }

    template <class Part>
    static bool is_default(const Part& part)
    {
        if constexpr (requires { part.empty(); })
            return part.empty();
        else if constexpr (std::is_same_v<Part, bool> || requires { part.has_value(); })
            return !part;
        else
            return false;
    }

    template <class Part>
    void write(const Part& part)
    {
        if constexpr (requires { part.has_value(); })
            write(*part);
        else if constexpr (requires { part.location; })
            write(part.value);
        else
            out_ << part;
    }

    /// Parts with names make a map, and others a list.
    template <class Part>
    void write(const std::vector<Part>& parts)
    {
        constexpr bool is_map = requires(Part part) { part.name.text; };
        out_ << (is_map ? YAML::BeginMap : YAML::BeginSeq);
        for (const Part& part : parts) {
            if constexpr (is_map)
                write(part.name);
            write(part);
        }
        out_ << (is_map ? YAML::EndMap : YAML::EndSeq);
    }

    void write(const Text& text)
    {
        if (text.is_plain && text.text.empty())
            out_ << YAML::Null;
        else
            out_ << (text.is_plain ? YAML::Auto : YAML::DoubleQuoted) << text.text;
    }

    void write(const Term& term)
    {
        if (!term.is_list)
            return write(static_cast<const Text&>(term));
        out_ << YAML::Flow;
        write(term.items);
    }

    void write(const spec::Entry& entry) { write(entry.value); }
    void write(const spec::Expected& expected) { write(expected.values); }
    void write(const spec::Objective& goal) { map(goal.maximize ? "maximize" : "minimize", goal.metric); }

    void write(const spec::Metric& metric)
    {
        if (metric.function)
            metric.name.fail("this metric is a function, which a campaign file cannot hold");
        write(metric.expression);
    }

    void write(const spec::Parameter& parameter)
    {
        if (!parameter.default_value)
            return write(parameter.values);
        out_ << YAML::Flow;
        map("values", parameter.values, "default", parameter.default_value);
    }

    void write(const spec::Fill& fill)
    {
        if (!fill.kind)
            return write(fill.operands);
        out_ << YAML::Flow;
        map(fill.kind->text, fill.operands);
    }

    void write(const spec::Argument& argument)
    {
        out_ << YAML::Flow << YAML::BeginMap;
        keys("type", argument.type, "shape", argument.shape, "value", argument.value, "fields",
             argument.fields, "packed", argument.is_packed, "fill", argument.fill, "normalized",
             argument.normalized);
        const auto* space = std::ranges::find(spec::memory_kinds, argument.kind);
        if (space != spec::memory_kinds.end() && argument.kind != ArgumentKind::buffer)
            keys("space", spec::space_words.at(space - spec::memory_kinds.begin()));
        if (argument.role.value != Role::input && argument.kind != ArgumentKind::local)
            keys("role", spec::role_words.at(static_cast<std::size_t>(argument.role.value)));
        if (argument.kind == ArgumentKind::sampler)
            keys("filter", argument.linear_filter ? "linear" : "nearest", "addressing",
                 spec::addressing_words.at(static_cast<std::size_t>(argument.addressing.value)));
        out_ << YAML::EndMap;
    }

    void function_keys(const spec::Function& function)
    {
        keys("source", function.source, "code", function.code, "name", function.name, "options",
             function.options);
        if (!function.args)
            return;
        out_ << "args" << YAML::Flow << YAML::BeginSeq;
        for (const Term& passed : function.args->list()) {
            if (const spec::Argument* value = spec::find(function.values, passed.text))
                write(*value);
            else
                write(passed);
        }
        out_ << YAML::EndSeq;
    }

    void write(const spec::Step& step)
    {
        out_ << YAML::BeginMap;
        if (const auto* kernel = std::get_if<spec::Kernel>(&step.action)) {
            function_keys(*kernel);
            keys("global", kernel->global, "groups", kernel->groups, "local", kernel->local, "offset",
                 kernel->offset, "defines", kernel->defines, "virtual", kernel->is_virtual.value, "limits",
                 kernel->limits, "language", kernel->language, "compiler", kernel->compiler, "returns_time",
                 kernel->returns_time.value);
        } else if (const auto* loop = std::get_if<spec::Loop>(&step.action)) {
            keys("for", spec::Entries{loop->variable}, "until", loop->until, "kernels", loop->steps);
        } else if (const auto* swap = std::get_if<spec::Swap>(&step.action)) {
            keys("swap", Term(swap->first, {swap->first, swap->second}));
        } else if (const auto* copy = std::get_if<spec::Copy>(&step.action)) {
            section("copy", "from", copy->from, "to", copy->to);
        } else {
            keys("fill", std::get<spec::Entries>(step.action));
        }
        keys("when", step.when, "timed", std::string(step.is_timed ? "" : "false"));
        out_ << YAML::EndMap;
    }

    void write(const spec::Check& check) { write(static_cast<const spec::Host&>(check)); }

    void write(const spec::Host& host)
    {
        out_ << YAML::BeginMap;
        function_keys(host);
        keys("language",
             std::string(!host.is_cpp   ? ""
                         : *host.is_cpp ? "c++"
                                        : "c"),
             "timeout_seconds", host.timeout_seconds);
        out_ << YAML::EndMap;
    }

    void write(const spec::Verify& verify)
    {
        out_ << YAML::BeginMap;
        std::visit(
            [&]<class Kind>(const Kind& reference) {
                if constexpr (!std::is_same_v<Kind, std::monostate>) {
                    out_ << spec::reference_words.at(verify.reference.value.index());
                    write(reference);
                }
            },
            verify.reference.value);
        for (const std::string& key : spec::limit_keys) {
            spec::Entries limits;
            for (const spec::Argument& argument : campaign_.arguments)
                if (const Term* value =
                        argument.is_output() ? verify.limit(argument.name.text, key) : nullptr)
                    limits.push_back({argument.name, *value});
            keys(key, limits);
        }
        keys("types", verify.types, "pairs", verify.pairs, "unordered", verify.unordered, "ignore",
             verify.ignore, "first", verify.first, "mask", verify.mask, "also", verify.also);
        out_ << YAML::EndMap;
    }

    const CampaignSpec& campaign_;
    YAML::Emitter out_;
};

}  // namespace

std::string write_yaml(const CampaignSpec& campaign)
{
    if (!campaign.rules.empty())
        fail_at({.file = campaign.file}, "the constraint '" + campaign.rules[0].text +
                                             "' is a function, which a campaign file cannot hold");
    return YamlWriter(campaign).whole();
}

}  // namespace hone::detail
