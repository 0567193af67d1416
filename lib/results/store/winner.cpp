#include "results/store/winner.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "plan/likeness.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view winners_format = "hone-winners";
constexpr int winners_version = 1;

Json json_of_entry(const WinnerEntry& entry)
{
    const ProblemInfo& problem = entry.problem;
    Json json{{"campaign", problem.name}, {"variables", encode(problem.variables)}, {"config", nullptr}};
    if (const auto& winner = entry.winner) {
        Metrics metrics;
        for (const auto& [name, value] : winner->metrics)
            metrics.set(name, six_digits(value));
        json["config"] = encode(winner->config);
        if (!winner->plan_digest.empty())
            json["plan"] = winner->plan_digest;
        json["time_ms"] = six_digits(winner->time_ms);
        json["interval_ms"] = {six_digits(winner->interval_ms.low), six_digits(winner->interval_ms.high)};
        if (winner->default_ms)
            json["default_ms"] = six_digits(*winner->default_ms);
        json["verified"] = winner->verified;
        if (winner->provisional)
            json["provisional"] = true;
        if (!winner->doubts.empty())
            json["doubts"] = winner->doubts;
        json["metrics"] = encode(metrics);
        json["ties"] = Json::array();
        for (const Configuration& tie : winner->ties)
            json["ties"].push_back(encode(tie));
    }
    if (entry.wrong && (!entry.winner || !entry.wrong->empty())) {
        json["failed"] = Json::array();
        for (const WrongConfig& wrong : *entry.wrong)
            json["failed"].push_back({{"config", encode(wrong.config)}, {"status", to_string(wrong.status)}});
    }
    json["objectives"] = encode(problem.objectives);
    json["seed"] = entry.seed;
    json["identity"] = encode(problem.identity);
    return json;
}

Json json_of_rule(const SelectionRule& rule)
{
    Json json{{"configs", Json::array()}, {"expression", rule.expression}};
    for (const Configuration& config : rule.configs)
        json["configs"].push_back(encode(config));
    return json;
}

/// An object with one line for each member, so that a diff shows what changed and little else.
std::string lines_of(const Json& object, std::string_view indent)
{
    std::vector<std::string> lines;
    for (const auto& item : object.items())
        lines.push_back(fmt::format("{}  \"{}\": {}", indent, item.key(), dump(item.value())));
    return fmt::format("{{\n{}\n{}}}", join(lines, ",\n"), indent);
}

/// Reads the members of one object, and names the one that is wrong.
class Members {
public:
    Members(const Json& object, std::string place) : object_(&object), place_(std::move(place))
    {
        if (!object.is_object())
            throw InputError(fmt::format("{}: expected an object, not this {}", place_, object.type_name()));
    }

    [[nodiscard]] const std::string& place() const { return place_; }

    [[nodiscard]] bool has(const char* name) const
    {
        return object_->contains(name) && !object_->at(name).is_null();
    }

    [[nodiscard]] const Json& get(const char* name, bool (Json::*is_right)() const,
                                  std::string_view kind) const
    {
        if (!object_->contains(name) || !(object_->at(name).*is_right)())
            fail(name, fmt::format("expected {}", kind));
        return object_->at(name);
    }

    [[nodiscard]] double time(const char* name) const
    {
        const auto value = get(name, &Json::is_number, "a time").get<double>();
        if (value < 0)
            fail(name, "a time cannot be negative");
        return value;
    }

    template <class T>
    void read(const char* name, T& target) const
    {
        read_from(name, get(name, &Json::is_structured, "an object or a list"), target);
    }

    template <class T>
    void read_from(const char* name, const Json& json, T& target) const
    {
        try {
            decode(json, target);
        } catch (const InputError& error) {
            fail(name, error.what());
        }
    }

    [[noreturn]] void fail(const char* name, std::string_view message) const
    {
        throw InputError(fmt::format("{}: \"{}\": {}", place_, name, message));
    }

private:
    const Json* object_;
    std::string place_;
};

Winner winner_in(const Members& members, const ProblemInfo& problem)
{
    // Only an imported result can be without a time.
    const bool has_time = members.has("time_ms") || !problem.identity.contains("imported");
    Winner winner{.problem = problem, .time_ms = has_time ? members.time("time_ms") : std::nan("")};
    members.read("config", winner.config);
    members.read("metrics", winner.metrics);
    winner.interval_ms = {winner.time_ms, winner.time_ms};
    if (has_time) {
        std::vector<double> ends;
        members.read("interval_ms", ends);
        if (ends.size() != 2 || !(ends[0] <= ends[1]))
            members.fail("interval_ms", "expected a low and a high time");
        winner.interval_ms = {ends[0], ends[1]};
    }
    if (members.has("default_ms"))
        winner.default_ms = members.time("default_ms");
    winner.verified = members.get("verified", &Json::is_boolean, "true or false").get<bool>();
    if (members.has("provisional"))
        winner.provisional = members.get("provisional", &Json::is_boolean, "true or false").get<bool>();
    if (members.has("plan"))
        winner.plan_digest = members.get("plan", &Json::is_string, "text").get<std::string>();
    if (members.has("doubts"))
        members.read("doubts", winner.doubts);
    for (const Json& tie : members.get("ties", &Json::is_array, "a list"))
        members.read_from("ties", tie, winner.ties.emplace_back());
    return winner;
}

std::optional<std::vector<WrongConfig>> wrong_configs_in(const Members& members)
{
    if (!members.has("failed"))
        return std::nullopt;
    std::vector<WrongConfig> wrong;
    for (const Json& item : members.get("failed", &Json::is_array, "a list")) {
        const Members failed(item, members.place() + ", \"failed\"");
        const auto status = parse_status(failed.get("status", &Json::is_string, "text").get<std::string>());
        if (!status)
            failed.fail("status", "expected a status, such as \"incorrect\"");
        failed.read("config", wrong.emplace_back(WrongConfig{.status = *status}).config);
    }
    return wrong;
}

WinnerEntry entry_in(const Members& members, const Device& device)
{
    ProblemInfo problem{.name = members.get("campaign", &Json::is_string, "text").get<std::string>(),
                        .device = device};
    members.read("variables", problem.variables);
    members.read("identity", problem.identity);
    members.read("objectives", problem.objectives);
    const auto seed = members.get("seed", &Json::is_number_unsigned, "a whole number").get<std::uint64_t>();
    if (!members.has("config") && !members.has("time_ms"))
        return {problem, std::nullopt, seed, wrong_configs_in(members)};
    Winner winner = winner_in(members, problem);
    for (const auto& [name, value] : winner.metrics)
        winner.problem.metric_names.push_back(name);
    winner.seed = seed;
    return {winner.problem, winner, seed, wrong_configs_in(members)};
}

using SelectionRules = std::vector<std::shared_ptr<const SelectionRule>>;

SelectionRules rules_in(const Members& root)
{
    SelectionRules rules;
    if (!root.has("rules"))
        return rules;
    for (const Json& item : root.get("rules", &Json::is_array, "a list")) {
        const Members members(item, fmt::format("{}: rule {}", root.place(), rules.size()));
        SelectionRule rule{.expression =
                               members.get("expression", &Json::is_string, "text").get<std::string>()};
        located({}, members.place(), [&] { return rule.bind(); });
        for (const Json& config : members.get("configs", &Json::is_array, "a list"))
            members.read_from("configs", config, rule.configs.emplace_back());
        rules.push_back(std::make_shared<const SelectionRule>(std::move(rule)));
    }
    return rules;
}

std::shared_ptr<const SelectionRule> rule_of(const Members& entry, const SelectionRules& rules)
{
    if (!entry.has("rule"))
        return nullptr;
    const auto index = entry.get("rule", &Json::is_number_unsigned, "a whole number").get<std::uint64_t>();
    if (index >= rules.size())
        entry.fail("rule", fmt::format("there is no rule {}", index));
    return rules[index];
}

/// Refuses a key that comes twice, as a careless merge leaves it, and nesting that would exhaust the stack.
Json parse_strictly(std::string_view text, const std::string& file)
{
    std::vector<std::set<std::string>> keys;
    const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
        if (depth > 64)
            throw InputError(fmt::format("{} is not a winners file: it is nested too deeply", file));
        if (event == Json::parse_event_t::object_start)
            keys.emplace_back();
        else if (event == Json::parse_event_t::object_end)
            keys.pop_back();
        else if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
            throw InputError(fmt::format("{}: the key {} comes twice in one object", file, dump(parsed)));
        return true;
    };
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
        throw InputError(fmt::format("{} is saved as UTF-16; save it as UTF-8", file));
    if (!is_winners_text(text))
        throw InputError(fmt::format("{} is neither a Hone database nor a winners file", file));
    try {
        return Json::parse(text, check);
    } catch (const Json::exception& error) {
        const std::string_view reason = error.what();
        throw InputError(fmt::format("{} is not valid JSON: {}", file, reason.substr(reason.find(' ') + 1)));
    }
}

}  // namespace

std::string format_winners(std::vector<WinnerEntry> entries)
{
    std::ranges::stable_sort(entries, is_listed_before, &WinnerEntry::problem);
    std::map<std::string, std::vector<std::string>> by_device;
    std::map<const SelectionRule*, std::size_t> numbers;
    std::vector<std::string> rules;
    for (const WinnerEntry& entry : entries) {
        Json json = json_of_entry(entry);
        if (entry.rule) {
            if (numbers.try_emplace(entry.rule.get(), rules.size()).second)
                rules.push_back("    " + lines_of(json_of_rule(*entry.rule), "    "));
            json["rule"] = numbers.at(entry.rule.get());
        }
        by_device[dump(encode(entry.problem.device))].push_back("        " + lines_of(json, "        "));
    }

    std::vector<std::string> groups;
    groups.reserve(by_device.size());
    for (const auto& [device, winners] : by_device)
        groups.push_back(
            fmt::format("    {{\n      \"device\": {},\n      \"winners\": [\n{}\n      ]\n    }}",
                        lines_of(Json::parse(device), "      "), join(winners, ",\n")));
    return fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n{}  \"devices\": [\n{}\n  ]\n}}\n",
                       winners_format, winners_version,
                       rules.empty() ? "" : fmt::format("  \"rules\": [\n{}\n  ],\n", join(rules, ",\n")),
                       join(groups, ",\n"));
}

bool is_winners_text(std::string_view text)
{
    return contains(text, fmt::format("\"{}\"", winners_format));
}

std::vector<WinnerEntry> parse_winners(std::string_view text, const std::string& file)
{
    const Json json = parse_strictly(text, file);
    const Members root(json, file);
    if (root.get("format", &Json::is_string, "text").get<std::string>() != winners_format)
        root.fail("format", fmt::format("expected \"{}\"", winners_format));
    const auto version =
        root.get("version", &Json::is_number_unsigned, "a whole number").get<std::uint64_t>();
    if (version != winners_version)
        throw InputError(fmt::format("{} is a winners file of version {}, and Hone {} reads version {}; "
                                     "upgrade Hone, or export the file again",
                                     file, version, HONE_VERSION, winners_version));

    const SelectionRules rules = rules_in(root);
    std::vector<WinnerEntry> entries;
    int devices = 0;
    for (const Json& item : root.get("devices", &Json::is_array, "a list")) {
        const std::string place = fmt::format("{}: device {}", file, ++devices);
        const Members group(item, place);
        Device device;
        group.read("device", device);
        for (const char* key : {"name", "vendor", "type", "compute_units"})
            if (!item.at("device").contains(key))
                group.fail("device", fmt::format("it has no \"{}\"", key));
        int winners = 0;
        for (const Json& entry : group.get("winners", &Json::is_array, "a list")) {
            const Members members(entry, fmt::format("{}, winner {}", place, ++winners));
            entries.emplace_back(entry_in(members, device)).rule = rule_of(members, rules);
        }
    }
    return entries;
}

std::vector<Winner> winners_of(std::span<const WinnerEntry> entries)
{
    std::vector<Winner> winners;
    for (const WinnerEntry& entry : entries)
        if (entry.winner)
            winners.push_back(*entry.winner);
    return winners;
}

std::vector<std::string> caveats_of(const Winner& winner)
{
    std::vector<std::string> caveats = winner.doubts;
    if (winner.provisional)
        caveats.push_back(
            fmt::format("{} is provisional: it leads, but has not met the final checks, so it may "
                        "be wrong; 'hone tune' runs them",
                        winner.config.empty() ? "the result" : to_string(winner.config)));
    return caveats;
}

std::string subject_key(const ProblemInfo& info)
{
    return key_of(Value::List{info.name, key_of(info.variables), key_of(model_of(info.device))});
}

bool is_value_before(const Value& left, const Value& right)
{
    const auto kind = [](const Value& value) { return value.is_number() ? 0 : value.is_text() ? 1 : 2; };
    if (kind(left) != kind(right))
        return kind(left) < kind(right);
    if (left.is_number())
        return std::is_lt(std::weak_order(left.as_float(), right.as_float()));
    if (left.is_text())
        return left.as_text() < right.as_text();
    return std::ranges::lexicographical_compare(left.as_list(), right.as_list(), is_value_before);
}

bool is_listed_before(const ProblemInfo& left, const ProblemInfo& right)
{
    const auto head = [](const ProblemInfo& info) {
        return std::tie(info.name, info.device.name, info.device.compute_units);
    };
    if (head(left) != head(right))
        return head(left) < head(right);
    return std::ranges::lexicographical_compare(left.variables, right.variables, is_value_before,
                                                &Variables::Entry::second, &Variables::Entry::second);
}

std::string title_of(const ProblemInfo& info)
{
    return fmt::format("{}{} on {}", info.name,
                       info.variables.empty() ? "" : fmt::format(" ({})", to_string(info.variables)),
                       info.device.name.empty() ? "an unknown device" : info.device.name);
}

}  // namespace hone::detail
