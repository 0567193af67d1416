#include "selftest/report.hpp"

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

/// A case for each routine and precision.
GroupResult routines_as_group(const Selftest& selftest)
{
    GroupResult group;
    for (const RoutineResult& routine : selftest.routines) {
        group.cases.push_back({.name = routine.name + "." + routine.precision,
                               .status = routine.status,
                               .message = routine.message});
        group.time_ms += routine.time_ms;
    }
    return group;
}

/// Adds to `causes` those that it lacks.
std::string tabulate_routines(const Selftest& selftest, std::string& causes)
{
    std::vector<std::vector<std::string>> rows{{"routine", "precision", "status"}};
    for (const RoutineResult& routine : selftest.routines) {
        rows.push_back({routine.name, routine.precision, case_status_name(routine.status)});
        if (!contains(causes, routine.message))
            causes += fmt::format("{}, {}, with {}: {}\n", routine.name, routine.precision,
                                  to_string(routine.config), routine.message);
    }
    return selftest.routines.empty() ? "" : format_table(rows) + "\n";
}

std::string selftest_verdict(const Selftest& selftest)
{
    if (selftest.interrupted)
        return "Interrupted.";
    if (selftest.has_passed())
        return fmt::format("Passed: this device and compiler keep the arithmetic exact{}.",
                           selftest.routines.empty() ? "" : ", and the routines are right");
    if (std::ranges::count(selftest.groups, CaseStatus::failed, &GroupResult::status) > 0)
        return "FAILED: this device and compiler do not keep the arithmetic exact.";
    if (std::ranges::count(selftest.routines, CaseStatus::failed, &RoutineResult::status) > 0)
        return "FAILED: a routine gives wrong answers with this device and compiler.";
    return "FAILED: some groups could not run.";
}

std::string junit_suite(const Selftest& selftest, const GroupResult& group, const std::string& name)
{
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
    const std::string routines = tabulate_routines(selftest, causes);
    return fmt::format("Compensated math on {}{}\n\n{}\n{}{}{}\n", selftest.device.name,
                       selftest.build_options.empty() ? "" : " with " + selftest.build_options,
                       format_table(rows), routines, causes, selftest_verdict(selftest));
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
    Json routines = Json::array();
    for (const RoutineResult& routine : selftest.routines)
        routines.push_back({{"name", routine.name},
                            {"precision", routine.precision},
                            {"config", json_of(routine.config)},
                            {"status", case_status_name(routine.status)},
                            {"message", routine.message}});
    return {{"options", selftest.build_options}, {"seed", selftest.seed},
            {"passed", selftest.has_passed()},   {"interrupted", selftest.interrupted},
            {"groups", std::move(groups)},       {"routines", std::move(routines)}};
}

std::string junit_of(std::span<const Selftest> selftests)
{
    std::string suites;
    std::vector<CaseResult> all;
    for (const Selftest& selftest : selftests) {
        const std::string device =
            selftests.size() > 1 ? fmt::format(".device{}", selftest.device.index) : "";
        const auto add = [&](const GroupResult& group, const std::string& name) {
            suites += junit_suite(selftest, group, name);
            all.insert(all.end(), group.cases.begin(), group.cases.end());
        };
        for (const GroupResult& group : selftest.groups)
            add(group, fmt::format("compensated{}.{}.{}", device, group.precision, group.name));
        if (!selftest.routines.empty())
            add(routines_as_group(selftest), "routines" + device);
    }
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"hone selftest\" {}>\n{}"
        "</testsuites>\n",
        junit_counts(all), suites);
}

}  // namespace hone::detail
