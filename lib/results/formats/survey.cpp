#include "results/formats/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace wire {

/// All but the configuration, the status and the costs.
auto fields(Tag, RecordedResult& entry)
{
    Outcome& x = entry.outcome;
    return std::tie(x.message, x.verified, x.time_ms, x.samples_ms, x.observed, x.metrics, x.spent.compile_ms,
                    x.spent.verify_ms, x.spent.measure_ms, x.is_confirmed, x.doubts, entry.timestamp,
                    entry.other_fields);
}

}  // namespace wire
namespace {

/// Early versions of Kernel Tuner gave this time or objective to a configuration that failed.
constexpr double failure_mark = 1e20;
/// Four months. The largest 64-bit count of nanoseconds, which is KTT's mark, is above it.
constexpr double max_time_ms = 1e10;

bool is_real_time(double time_ms)
{
    return time_ms >= 0 && time_ms < max_time_ms;
}

bool marks_failure(double value)
{
    return std::abs(value) == failure_mark || std::abs(value) == std::numeric_limits<double>::max();
}

void fail_record(Outcome& outcome, std::string message)
{
    outcome.status = Status::launch_error;
    outcome.message = std::move(message);
}

std::string_view judge_times(Outcome& outcome, const Reader& reader)
{
    std::vector<double>& samples = outcome.samples_ms;
    const bool has_unreal_samples = std::erase_if(samples, std::not_fn(is_real_time)) > 0;
    const std::string_view remark =
        has_unreal_samples ? "samples that cannot be real, which are left out" : "";
    if (std::isnan(outcome.time_ms) && !samples.empty())
        outcome.time_ms =
            std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());

    const double time_ms = outcome.time_ms;
    if (is_real_time(time_ms) && (time_ms > 0 || reader.has_zero_times)) {
        if (time_ms == 0)
            return "a time of 0.000 ms, too short for the file to tell";
        // A mean or a median lies among its samples, but for rounding.
        if (!samples.empty() &&
            (time_ms < 0.99 * std::ranges::min(samples) || time_ms > 1.01 * std::ranges::max(samples)))
            return "a time that disagrees with the samples; the time counts";
        return remark;
    }

    const std::vector<Objective>& objectives = reader.header.objectives;
    const bool is_unreal = !std::isnan(time_ms);
    const bool is_needed = std::ranges::count(objectives, "time", &Objective::name) > 0;
    const bool has_objective = std::ranges::any_of(
        objectives, [&](const Objective& objective) { return outcome.metrics.contains(objective.name); });
    outcome.time_ms = no_time;
    if (has_objective && time_ms != failure_mark && !(is_unreal && is_needed))
        samples.clear();
    else
        fail_record(outcome, std::isfinite(time_ms) ? fmt::format("a time of {} ms cannot be real", time_ms)
                                                    : "no time was recorded");
    // NaN, an infinity and the mark are how files say that there is no time, and so no news.
    return std::isfinite(time_ms) && time_ms != failure_mark
               ? "a time that cannot be real, which does not count"
               : remark;
}

void set_measurements_aside(FileRecord& record)
{
    Outcome& outcome = record.entry.outcome;
    if (std::isfinite(outcome.time_ms))
        record.others.values.push_back({"time", {outcome.time_ms}});
    for (const auto& [name, value] : outcome.metrics)
        record.others.values.push_back({name, {value}});
    JsonItem::List samples;
    for (const double sample : outcome.samples_ms)
        samples.push_back({sample});
    if (!samples.empty())
        record.others.times.push_back({"runtimes", {std::move(samples)}});
    outcome.time_ms = 0;
    outcome.samples_ms.clear();
    outcome.metrics = {};
}

/// If none is left, it is the time.
void drop_missing_objectives(const MeasuredNames& names, Recording& header)
{
    const auto is_missing = [&](const Objective& objective) { return !names.contains(objective.name); };
    const bool is_any_left = !std::ranges::all_of(header.objectives, is_missing);
    for (const Objective& objective : header.objectives)
        if (is_missing(objective) && (is_any_left || objective.name != "time"))
            header.notices.push_back(fmt::format("no result has the objective '{}': {}", objective.name,
                                                 is_any_left ? "leaving it out" : "taking time"));
    std::erase_if(header.objectives, is_missing);
    if (is_any_left)
        return;
    header.objectives = {Objective{}};
    if (!names.contains("time") && !names.list().empty())
        header.notices.push_back("no result has a time; give --minimize or --maximize with one of " +
                                 join(names.list(), ", "));
}

}  // namespace

std::uint32_t Survey::Column::place_of(const Value& value)
{
    const auto [place, is_new] =
        places.try_emplace(value, static_cast<std::uint32_t>(parameter.values.size()));
    if (is_new)
        parameter.values.push_back(value);
    return place->second;
}

Survey::Survey(const Recording& header)
    : metric_names_(header.metric_names), known_metrics_(metric_names_.begin(), metric_names_.end())
{
    for (const Parameter& parameter : header.parameters) {
        Column& column = columns_.emplace_back(Column{{parameter.name, {}}});
        for (const Value& value : parameter.values)
            column.place_of(value);
        column.declared_count = column.parameter.values.size();
    }
}

void Survey::add(const RecordedResult& entry)
{
    for (auto column = columns_.begin(); const auto& [name, value] : entry.config)
        places_.push_back(column++->place_of(value));
    hashes_.emplace_back(hash_bytes(std::as_bytes(std::span(places_).last(columns_.size()))), size());
    writer_.put(static_cast<std::uint8_t>(entry.outcome.status));
    writer_.put(entry);
    if (size() % 4096 == 0)
        packed_.push_back(writer_.take());
    names.add(entry.outcome);
    for (const auto& [name, value] : entry.outcome.metrics)
        if (known_metrics_.insert(name).second)
            metric_names_.push_back(name);
}

RecordingStream Survey::finish(Recording header, bool has_chosen_objectives) &&
{
    // Values that the file declares keep their order. Otherwise numbers are sorted, so that neighbours are
    // near.
    header.parameters.clear();
    for (const Column& column : columns_) {
        std::vector<Value>& values = header.parameters.emplace_back(column.parameter).values;
        if (values.size() > column.declared_count && std::ranges::all_of(values, &Value::is_number))
            std::ranges::sort(values, {}, &Value::as_float);
    }
    header.metric_names = metric_names_;

    std::ranges::sort(hashes_);
    is_repeated_.resize(hashes_.size());
    for (std::size_t i = 1; i < hashes_.size(); ++i)
        is_repeated_[hashes_[i - 1].second] = hashes_[i - 1].first == hashes_[i].first;
    const auto repeats = static_cast<std::size_t>(std::count(is_repeated_.begin(), is_repeated_.end(), true));
    if (repeats > 0)
        header.notices.push_back(fmt::format("{} records repeat a configuration: the last counts", repeats));
    if (has_chosen_objectives)
        names.require(header.objectives);
    else
        drop_missing_objectives(names, header);

    packed_.push_back(writer_.take());
    const auto self = std::make_shared<const Survey>(std::move(*this));
    return {header, self->size() - repeats, std::bind_front(&Survey::visit_last, self, header.objectives)};
}

void Survey::visit_last(const std::vector<Objective>& objectives, const RecordingStream::Visit& visit) const
{
    RecordedResult entry;
    std::size_t row = 0;
    for (const Bytes& block : packed_) {
        for (wire::Reader reader(block); !reader.is_at_end(); ++row) {
            std::uint8_t status = 0;
            reader.get(status);
            entry.outcome = {.status = static_cast<Status>(status)};
            reader.get(entry);
            entry.outcome.costs = costs_of(entry.outcome, objectives);
            for (std::size_t place = row * columns_.size(); const Column& column : columns_)
                entry.config.set(column.parameter.name, column.parameter.values[places_[place++]]);
            if (!is_repeated_[row])
                visit(entry);
        }
    }
}

std::string direction_notice(const Objective& objective)
{
    return fmt::format("the file does not say which way '{}' is better: taking {}; {} {} says otherwise",
                       objective.name, objective.maximize ? "higher" : "lower",
                       objective.maximize ? "--minimize" : "--maximize", objective.name);
}

std::string_view judge_record(FileRecord& record, const Reader& reader)
{
    Outcome& outcome = record.entry.outcome;
    for (const Objective& objective : reader.header.objectives)
        if (const double* value = outcome.metrics.find(objective.name);
            outcome.is_ok() && value != nullptr && marks_failure(*value))
            fail_record(outcome, fmt::format("{} is {}, which marks a failure", objective.name, *value));
    const std::string_view remark = outcome.is_ok() ? judge_times(outcome, reader) : "";
    if (!outcome.is_ok())
        set_measurements_aside(record);
    return remark;
}

}  // namespace hone::detail
