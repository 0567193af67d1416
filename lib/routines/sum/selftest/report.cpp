#include "routines/sum/selftest/report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/table.hpp"
#include "base/text.hpp"
#include "results/report/escape.hpp"

namespace hone::detail {
namespace {

std::string case_status_name(CaseStatus status)
{
    constexpr std::array names{"passed", "failed", "error", "skipped"};
    return names.at(static_cast<std::size_t>(status));
}

/// The case that comes nearest to its bound, or passes it furthest.
std::string spell_worst_case(const GroupResult& group)
{
    if (group.status == CaseStatus::error || group.status == CaseStatus::skipped)
        return "";
    const CaseResult& worst = *std::ranges::max_element(group.cases, {}, [](const CaseResult& each) {
        return each.worst_error == 0 ? 0 : each.worst_error / each.bound;
    });
    if (worst.bound == 0)
        return worst.worst_error == 0 ? "exact" : "not exact";
    return fmt::format("{:.3g} of its bound, in {}", worst.worst_error / worst.bound, worst.name);
}

std::string junit_counts(std::span<const CaseResult> cases)
{
    const auto with = [&](CaseStatus status) {
        return std::ranges::count(cases, status, &CaseResult::status);
    };
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", cases.size(),
                       with(CaseStatus::failed), with(CaseStatus::error), with(CaseStatus::skipped));
}

std::string junit_suite(const Selftest& selftest, const GroupResult& group, const std::string& prefix)
{
    const std::string name = fmt::format("{}.{}.{}", prefix, group.precision, group.name);
    std::string text = fmt::format("  <testsuite name=\"{}\" {} time=\"{:.3f}\">\n    <properties>\n", name,
                                   junit_counts(group.cases), group.time_ms / 1000);
    for (const auto& [key, value] : Named<std::string>{{"device", selftest.device.name},
                                                       {"driver", selftest.device.driver},
                                                       {"options", selftest.build_options},
                                                       {"seed", std::to_string(selftest.seed)}})
        text += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", key, escape_markup(value));
    text += "    </properties>\n";
    for (const CaseResult& each : group.cases) {
        text += fmt::format(R"(    <testcase classname="{}" name="{}")", name, escape_markup(each.name));
        if (each.status == CaseStatus::passed)
            text += "/>\n";
        else
            text +=
                fmt::format("><{0} message=\"{1}\">{2}</{0}></testcase>\n",
                            each.status == CaseStatus::failed ? "failure" : case_status_name(each.status),
                            escape_markup(split(each.message, '\n').front()), escape_markup(each.message));
    }
    return text + "  </testsuite>\n";
}

}  // namespace

std::string summarize_selftest(const Selftest& selftest)
{
    std::vector<std::vector<std::string>> rows{{"group", "precision", "status", "cases", "worst error"}};
    std::string causes;
    for (const GroupResult& group : selftest.groups) {
        const auto passed = std::ranges::count(group.cases, CaseStatus::passed, &CaseResult::status);
        rows.push_back({group.name, group.precision, case_status_name(group.status),
                        fmt::format("{} of {}", passed, group.cases.size()), spell_worst_case(group)});
        if (!contains(causes, group.message))
            causes += fmt::format("{}, {}: {}\n", group.name, group.precision, group.message);
    }
    const bool is_wrong = std::ranges::count(selftest.groups, CaseStatus::failed, &GroupResult::status) > 0;
    return fmt::format("Compensated math on {}{}\n\n{}\n{}{}\n", selftest.device.name,
                       selftest.build_options.empty() ? "" : " with " + selftest.build_options,
                       format_table(rows), causes,
                       selftest.interrupted    ? "Interrupted."
                       : selftest.has_passed() ? "Passed: this device and compiler keep the arithmetic exact."
                       : is_wrong ? "FAILED: this device and compiler do not keep the arithmetic exact."
                                  : "FAILED: some groups could not run.");
}

Json json_of(const Selftest& selftest)
{
    Json groups = Json::array();
    for (const GroupResult& group : selftest.groups) {
        Json cases = Json::array();
        for (const CaseResult& each : group.cases)
            cases.push_back(
                {{"name", each.name},
                 {"status", case_status_name(each.status)},
                 {"samples", each.samples},
                 {"wrong", each.wrong},
                 {"worst_error",
                  each.samples > 0 && std::isfinite(each.worst_error) ? Json(each.worst_error) : Json()},
                 {"bound", each.bound},
                 {"message", each.message}});
        groups.push_back({{"name", group.name},
                          {"precision", group.precision},
                          {"status", case_status_name(group.status)},
                          {"message", group.message},
                          {"cases", std::move(cases)}});
    }
    return {{"options", selftest.build_options},
            {"seed", selftest.seed},
            {"passed", selftest.has_passed()},
            {"interrupted", selftest.interrupted},
            {"groups", std::move(groups)}};
}

std::string junit_of(std::span<const Selftest> selftests)
{
    std::string suites;
    std::vector<CaseResult> all;
    for (const Selftest& selftest : selftests) {
        const std::string prefix =
            selftests.size() > 1 ? fmt::format("compensated.device{}", selftest.device.index) : "compensated";
        for (const GroupResult& group : selftest.groups) {
            suites += junit_suite(selftest, group, prefix);
            all.insert(all.end(), group.cases.begin(), group.cases.end());
        }
    }
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"hone selftest\" {}>\n{}"
        "</testsuites>\n",
        junit_counts(all), suites);
}

}  // namespace hone::detail
