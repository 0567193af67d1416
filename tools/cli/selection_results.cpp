// What the chosen problems hold, as the campaign file and the user's objectives now score it.

#include <utility>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "results/formats/stored.hpp"
#include "results/report/analysis.hpp"

namespace hone::cli {

using namespace detail;

std::vector<WinnerEntry> Selection::entries() const
{
    std::vector<WinnerEntry> entries;
    entries.reserve(problems_.size());
    for (const StoredProblem& problem : problems_) {
        if (present_.contains(problem.id) || !chosen_objectives_.empty()) {
            const ProblemRecord record = record_of(problem);
            std::optional<Winner> winner = winner_of(record);
            if (winner)
                winner->seed = problem.seed;
            entries.push_back(
                {record.info, std::move(winner), problem.seed, store_->wrong_configs(problem.id, as_of_)});
        } else {
            entries.push_back(store_ ? winner_entry_of(*store_, problem, as_of_) : file_entries_[problem.id]);
        }
    }
    return entries;
}

std::vector<std::vector<StoredResult>> Selection::fronts() const
{
    std::vector<std::vector<StoredResult>> fronts;
    for (const StoredProblem& problem : problems_) {
        std::vector<StoredResult>& front = fronts.emplace_back();
        const auto present = present_.find(problem.id);
        const ProblemInfo& info = present != present_.end() ? present->second->info() : problem.info;
        if (!store_ || (chosen_objectives_.empty() ? info.objectives : chosen_objectives_).size() < 2)
            continue;
        const ProblemRecord record = record_of(problem);
        const std::vector<const Outcome*> outcomes = raced_outcomes(record);
        for (const std::size_t row : front_of(record))
            front.emplace_back(record.results[row]).outcome = *outcomes[row];
    }
    return fronts;
}

std::optional<Plan> Selection::plan_of(std::size_t index, const Winner& winner) const
{
    const auto bound = bound_.find(problems_[index].id);
    if (bound == bound_.end())
        return std::nullopt;
    return bound->second->plan(bound->second->space().find(winner.config).value());
}

const Store& Selection::store() const
{
    if (!store_)
        throw InputError(fmt::format("{} holds only winners, and this needs a database", path_.string()));
    return *store_;
}

std::vector<ProblemRecord> Selection::records() const
{
    std::vector<ProblemRecord> records;
    records.reserve(problems_.size());
    for (const StoredProblem& problem : problems_)
        records.push_back(record_of(problem));
    return records;
}

std::vector<TunedSize> Selection::tuned_sizes() const
{
    std::vector<TunedSize> sizes;
    for (WinnerEntry& entry : entries()) {
        const StoredProblem& problem = problems_[sizes.size()];
        const ProblemRecord record = record_of(problem);
        const auto present = present_.find(problem.id);
        TunedSize& size =
            sizes.emplace_back(TunedSize{std::move(entry), record.results,
                                         present != present_.end() ? &present->second->space() : nullptr});
        for (std::size_t row = 0; const Outcome* raced : raced_outcomes(record)) {
            Outcome& outcome = size.results[row++].outcome;
            const bool is_confirmed = outcome.is_confirmed;
            outcome = *raced;
            outcome.is_confirmed |= is_confirmed;
        }
    }
    return sizes;
}

ProblemRecord Selection::record_of(const StoredProblem& problem) const
{
    ProblemRecord record = read_record(store(), problem, as_of_);
    if (const auto present = present_.find(problem.id); present != present_.end())
        record = restate(std::move(record), *present->second);
    if (!chosen_objectives_.empty() && chosen_objectives_ != record.info.objectives) {
        rank_by(chosen_objectives_, record.results, record.info.objectives);
        record.ranking.clear();
    }
    return record;
}

Recording Selection::recording() const
{
    Recording recording = recording_of(store(), problems_.back());
    if (const auto present = present_.find(problems_.back().id); present != present_.end()) {
        const Problem& problem = *present->second;
        recording.metric_names = problem.info().metric_names;
        recording.objectives = problem.info().objectives;
        for (RecordedResult& entry : std::exchange(recording.entries, {}))
            if (rescore(problem, entry.config, entry.outcome))
                recording.entries.push_back(std::move(entry));
        if (recording.entries.empty())
            throw InputError(
                fmt::format("the campaign now forbids every result of {}", title_of(problem.info())));
    }
    if (!chosen_objectives_.empty())
        rank_by(chosen_objectives_, recording.entries, recording.objectives);
    return recording;
}

void Selection::note_caveats(const SelectionFlags& flags) const
{
    for (const Winner& winner : winners_of(entries()))
        for (const std::string& caveat : caveats_of(winner))
            flags.note(title_of(winner.problem) + ": " + caveat);
}

void write_product(const std::string& output, std::string_view text, const SelectionFlags& flags)
{
    if (output == "-") {
        std::fwrite(text.data(), 1, text.size(), stdout);
        return;
    }
    std::error_code ignored;
    if ((!is_database(output) && std::filesystem::equivalent(output, flags.db.value_or(""), ignored)) ||
        std::filesystem::equivalent(output, flags.campaign.value_or(""), ignored))
        throw InputError(fmt::format("{} is this command's input; choose another output", output));
    require_replaceable(output);
    write_file(output, text);
}

}  // namespace hone::cli
