#include "cli/selection.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "campaign/t1/t1.hpp"
#include "cli/campaign_flags.hpp"
#include "cli/terminal.hpp"
#include "hone/tune.hpp"
#include "plan/likeness.hpp"
#include "results/formats/recording_file.hpp"
#include "results/store/encoding.hpp"
#include "routines/registry.hpp"
#include "runtime/stored_winners.hpp"

namespace hone::cli {
namespace {

using namespace detail;
namespace fs = std::filesystem;

/// A campaign's name may also be that of a folder or a program, so a file without an extension is no campaign
/// unless it is written as a path.
bool names_a_file(const std::optional<std::string>& word)
{
    std::error_code ignored;
    return word && word->find_first_of("./") != std::string::npos && fs::is_regular_file(*word, ignored);
}

void refuse_foreign_results(const fs::path& path)
{
    try {
        std::ignore = open_recordings(path);
    } catch (const InputError&) {
        // Whoever reads it as a campaign or a winners file says what is wrong with it.
        return;
    }
    throw InputError(
        fmt::format("{0} holds results that are not stored yet; first run: hone import {0}", path.string()));
}

/// Moves a database or winners file from the campaign's place to its own.
fs::path take_results_path(SelectionFlags& flags)
{
    if (flags.campaign && (is_database(*flags.campaign) ||
                           (names_a_file(flags.campaign) && is_winners_text(read_file(*flags.campaign))))) {
        if (flags.db)
            throw InputError(
                fmt::format("{} holds results, and so does --db; give one of them", *flags.campaign));
        flags.db = std::exchange(flags.campaign, std::nullopt);
    }
    if (names_a_file(flags.campaign))
        refuse_foreign_results(*flags.campaign);
    fs::path path = flags.db ? fs::path(*flags.db) : default_store_path();
    if (std::error_code ignored;
        flags.campaign && !fs::exists(*flags.campaign, ignored) && !fs::exists(path, ignored))
        throw InputError(
            fmt::format("there is no file {}, and no database {} in which it could name a campaign",
                        *flags.campaign, path.string()));
    return path;
}

CampaignFile named_campaign(const SelectionFlags& flags)
{
    return CampaignFile(read_campaign(*flags.campaign),
                        {.variables = parse_assignments(flags.settings, "--set"),
                         .inputs = load_inputs(flags.inputs),
                         .routines = routine_kinds()});
}

bool has_variables(const ProblemInfo& info, const Variables& wanted)
{
    const Variables tuned = with_later_variables(info.variables, routine_kinds().find(info.name));
    return std::ranges::all_of(wanted, [&](const Variables::Entry& entry) {
        const Value* value = tuned.find(entry.first);
        return value != nullptr && *value == entry.second;
    });
}

/// Longer numbers, such as 3090, are parts of names.
bool is_device_index(const std::string& text)
{
    return !text.empty() && text.size() <= 2 && text.find_first_not_of("0123456789") == std::string::npos;
}

void keep_device(std::vector<StoredProblem>& problems, const std::string& text)
{
    const std::string wanted = to_lower(text);
    if (wanted == "all")
        return;
    if (std::ranges::all_of(split(text, ','), is_device_index)) {
        const std::vector<Device> devices = select_devices(list_devices(), text);
        std::erase_if(problems, [&](const StoredProblem& problem) {
            return std::ranges::none_of(devices, [&](const Device& device) {
                return stable_name(device.name) == stable_name(problem.info.device.name);
            });
        });
        return;
    }
    const auto keep = [&](const auto& is_meant) {
        std::erase_if(problems, [&](const StoredProblem& problem) { return !is_meant(problem.info.device); });
    };
    const auto has_any = [&](const auto& is_meant) {
        return std::ranges::any_of(problems,
                                   [&](const auto& problem) { return is_meant(problem.info.device); });
    };
    if (wanted == "gpu" || wanted == "cpu" || wanted == "accelerator")
        return keep([&](const Device& device) { return device.type == wanted; });
    if (wanted == "opencl" || wanted == "cuda" || wanted == "host")
        return keep([&](const Device& device) { return device.backend == wanted; });
    // A whole name must be able to choose "RTX 3090" beside "RTX 3090 Ti".
    const auto has_name = [&](const Device& device) { return stable_name(device.name) == stable_name(text); };
    if (has_any(has_name))
        return keep(has_name);
    keep([&](const Device& device) { return answers_to(device, text); });
    // As when tuning, "amd" means the GPU, and not the processor beside it.
    if (has_any([](const Device& device) { return device.type == "gpu"; }))
        keep([](const Device& device) { return device.type != "cpu"; });
}

/// A campaign's problem for each subject and seed. Binding builds the space, and old sources may be many.
using BoundProblems = std::map<std::pair<std::string, std::uint64_t>, std::shared_ptr<const Problem>>;

/// Why stored results do not apply to the campaign as it is now; empty if they do. Binds `present` if it is
/// null.
std::string staleness(const CampaignFile& campaign, const StoredProblem& problem,
                      std::shared_ptr<const Problem>& present)
{
    const ProblemInfo& stored = problem.info;
    if (stored.identity.contains("imported"))
        return "they were imported";
    try {
        if (!present)
            present = campaign.bind(stored.variables, stored.device, problem.seed);
    } catch (const InputError& error) {
        return error.what();
    }
    const std::vector<std::string> parts = changed_parts(stored.identity, present->info().identity);
    return parts.empty() ? "" : "they were measured with different " + join(parts, ", ");
}

/// Why the winner of a winners file no longer applies; empty if it does.
std::string restate_entry(WinnerEntry& entry, const Problem& present)
{
    if (!entry.winner)
        return "";
    const std::optional<std::string> reason = restate(*entry.winner, present);
    entry.problem = entry.winner->problem;
    return reason.value_or("");
}

/// Why nothing fits, for each of the campaign's sizes that has no results for that reason.
std::vector<std::string> unfit_sizes(const CampaignFile& campaign, const std::vector<StoredProblem>& stored,
                                     const Device& device)
{
    // Each costs the building of a space, and a sweep may have thousands that are simply not tuned yet.
    constexpr int max_tried = 20;
    std::vector<std::string> reasons;
    int tried = 0;
    for (const Variables& variables : campaign.combinations()) {
        const auto has_them = [&](const StoredProblem& problem) {
            return has_variables(problem.info, variables);
        };
        if (std::ranges::none_of(stored, has_them) && ++tried <= max_tried)
            if (auto reason = campaign.why_nothing_fits(variables, device))
                reasons.push_back(std::move(*reason));
    }
    return reasons;
}

[[noreturn]] void fail_to_match(const SelectionFlags& flags, const fs::path& path)
{
    Selection all(path);
    all.keep_latest();
    if (all.problems().empty())
        throw InputError(fmt::format("{} holds no results yet", path.string()));
    std::vector<std::string> asked = flags.settings;
    std::string hint;
    if (flags.campaign) {
        asked.insert(asked.begin(), fmt::format("'{}'", *flags.campaign));
        std::vector<std::string> names;
        for (const StoredProblem& problem : all.problems())
            names.push_back(problem.info.name);
        if (!names_a_file(flags.campaign) && std::ranges::find(names, *flags.campaign) == names.end())
            hint = ", which is neither a file nor a stored name" + did_you_mean(*flags.campaign, names);
        if (!hint.empty())
            asked.resize(1);
    }
    if (names_a_file(flags.campaign))
        for (const std::string& reason :
             unfit_sizes(named_campaign(flags), {}, all.problems().back().info.device))
            hint += "\n" + reason;
    if (flags.device && !hint.starts_with(','))
        asked.push_back(fmt::format("device '{}'", *flags.device));
    throw InputError(fmt::format("{} has no results for {}{}\nIt holds:{}", path.string(), join(asked, ", "),
                                 hint, all.listing()));
}

}  // namespace

void SelectionFlags::add_to(Subcommand& command)
{
    command.option("campaign", "CAMPAIGN", campaign, "A campaign file or a stored name; all by default");
    command.option("--db", "FILE", db, "A database or winners file; $HONE_DB, else hone.db");
    command.option("--set", "NAME=VALUE", settings, "Only results with this value of a variable");
    command.option("--input", "ARG=FILE", inputs, "With a campaign file, an input that it was tuned on");
    command.option("--device", "TEXT", device,
                   "Only results of this device: an index, part of its name, gpu or cpu");
    command.flag("-q,--quiet", quiet, "Show no notes");
}

void SelectionFlags::note(const std::string& message) const
{
    if (!quiet)
        print_note(message);
}

Selection::Selection(const fs::path& path, RunId as_of) : path_(path), as_of_(as_of)
{
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && !is_database(path) && fs::file_size(path) > 0) {
        const std::string text = read_file(path);
        if (!is_winners_text(text))
            refuse_foreign_results(path);
        file_entries_ = parse_winners(text, path.string());
        for (const WinnerEntry& entry : file_entries_)
            problems_.push_back({.id = std::ssize(problems_), .info = entry.problem, .seed = entry.seed});
        return;
    }
    store_.emplace(path, Store::Access::read);
    problems_ = store_->problems(as_of);
    std::erase_if(problems_,
                  [&](const StoredProblem& problem) { return !store_->has_results(problem.id, as_of); });
}

Selection Selection::history_of(SelectionFlags flags)
{
    Selection selection(take_results_path(flags));
    selection.narrow(flags);
    if (selection.problems_.empty())
        fail_to_match(flags, selection.path_);
    return selection;
}

Selection Selection::of(SelectionFlags flags)
{
    flags.db = take_results_path(flags).string();
    Selection selection = history_of(flags);
    if (names_a_file(flags.campaign))
        selection.keep_current(flags);
    selection.keep_latest();
    selection.chosen_objectives_ = flags.objectives.chosen();
    return selection;
}

void Selection::narrow(const SelectionFlags& flags)
{
    const Variables variables = parse_assignments(flags.settings, "--set");
    const std::optional<std::string> name =
        names_a_file(flags.campaign) ? named_campaign(flags).name() : flags.campaign;
    std::erase_if(problems_, [&](const StoredProblem& problem) {
        return (name && problem.info.name != *name) || !has_variables(problem.info, variables);
    });
    if (flags.device)
        keep_device(problems_, *flags.device);
}

void Selection::keep_current(const SelectionFlags& flags)
{
    const CampaignFile& campaign = campaign_.emplace(named_campaign(flags));
    if (!campaign.has_kernels())
        return;
    BoundProblems known;
    std::map<std::string, std::string> stale;
    std::erase_if(problems_, [&](const StoredProblem& problem) {
        auto& present = known[{subject_key(problem.info), problem.seed}];
        std::string reason = staleness(campaign, problem, present);
        bound_[problem.id] = present;
        if (reason.empty() && store_)
            present_[problem.id] = present;
        else if (reason.empty())
            reason = restate_entry(file_entries_[problem.id], *present);
        if (!reason.empty())
            stale[title_of(problem.info)] = reason;
        return !reason.empty();
    });
    for (const StoredProblem& problem : problems_)
        stale.erase(title_of(problem.info));
    for (const auto& [title, reason] : stale)
        flags.note(fmt::format("skipped the stale results of {}: {}", title, reason));
    if (problems_.empty())
        throw InputError(fmt::format("no results in {} apply to {} as it is now; tune it again, or give the "
                                     "name '{}' to see the old ones",
                                     path_.string(), *flags.campaign, campaign.name()));

    for (const std::string& reason : unfit_sizes(campaign, problems_, problems_.back().info.device))
        flags.note(reason);

    const std::vector<Variables> own = campaign.combinations();
    const auto is_other = [&](const StoredProblem& problem) {
        // Binding adds the variables that a routine has gained since.
        return std::ranges::count(own, problem.info.variables) == 0 &&
               std::ranges::count(own, bound_.at(problem.id)->info().variables) == 0;
    };
    if (!flags.keeps_all_sizes && !std::ranges::all_of(problems_, is_other) &&
        std::erase_if(problems_, is_other) > 0)
        flags.note(fmt::format("results for other variables are stored too; give --set, or the name '{}' in "
                               "place of the file",
                               campaign.name()));
}

void Selection::keep_latest()
{
    std::map<std::string, StoredProblem> latest;
    for (StoredProblem& problem : problems_) {
        const std::string key = subject_key(problem.info);
        latest[key] = std::move(problem);
    }
    problems_.clear();
    for (auto& [key, problem] : latest)
        problems_.push_back(std::move(problem));
    std::ranges::stable_sort(problems_, is_listed_before, &StoredProblem::info);
}

void Selection::require_one(std::string_view purpose) const
{
    if (problems_.size() > 1)
        throw InputError(
            fmt::format("{} takes one search, and {} match; choose with a campaign, --set or --device:{}",
                        purpose, problems_.size(), listing()));
}

std::string Selection::listing() const
{
    constexpr std::size_t most = 20;
    std::string text = problems_.empty() ? "\n  nothing" : "";
    for (std::size_t i = 0; i < std::min(problems_.size(), most); ++i)
        text += "\n  " + printable(title_of(problems_[i].info));
    return problems_.size() > most ? fmt::format("{}\n  and {} more", text, problems_.size() - most) : text;
}

}  // namespace hone::cli
