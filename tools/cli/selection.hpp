#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "campaign/campaign.hpp"
#include "cli/command_line.hpp"
#include "cli/objective_flags.hpp"
#include "plan/recording.hpp"
#include "search/sizes/few_configs.hpp"

namespace hone::cli {

/// What the commands that read results share.
struct SelectionFlags {
    std::optional<std::string> db;
    std::optional<std::string> campaign;  ///< a stored name, or a campaign file, database or winners file
    std::vector<std::string> settings;    ///< NAME=VALUE
    std::vector<std::string> inputs;      ///< ARG=FILE, as the campaign file was tuned with
    std::optional<std::string> device;
    bool quiet = false;
    ObjectiveFlags objectives;     ///< this and the next are not among those that `add_to` adds
    bool keeps_all_sizes = false;  ///< not only those that a campaign file has

    void add_to(Subcommand& command);
    void note(const std::string& message) const;
};

/// The problems with results in a database or winners file, narrowed by the user's flags.
class Selection {
public:
    /// Keeps everything. With `as_of`, a database as it stood after that run.
    explicit Selection(const std::filesystem::path& path, detail::RunId as_of = detail::any_run);

    /// Opens the file that the flags name, and keeps the latest problem of each subject that they match.
    /// Throws InputError, listing what is stored, if there is none.
    [[nodiscard]] static Selection of(SelectionFlags flags);

    /// Opens the file that the flags name, and keeps all that they match, whatever its source.
    [[nodiscard]] static Selection history_of(SelectionFlags flags);

    /// Keeps what has the campaign's name, the variables and the device. It may leave nothing.
    void narrow(const SelectionFlags& flags);

    /// Of the problems that differ only in source or driver, keeps the one tuned last.
    void keep_latest();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] const std::vector<detail::StoredProblem>& problems() const { return problems_; }
    [[nodiscard]] std::vector<detail::WinnerEntry> entries() const;
    /// Each problem's Pareto front. It is empty with a single objective, and in a winners file.
    [[nodiscard]] std::vector<std::vector<detail::StoredResult>> fronts() const;

    /// How the winner of `problems()[index]` is built and launched. Only a campaign file can tell.
    [[nodiscard]] std::optional<detail::Plan> plan_of(std::size_t index, const detail::Winner& winner) const;

    /// Null unless a campaign file was named.
    [[nodiscard]] const detail::CampaignFile* campaign() const { return campaign_ ? &*campaign_ : nullptr; }

    /// These throw InputError on a winners file, which holds no results.
    [[nodiscard]] std::vector<detail::TunedSize> tuned_sizes() const;
    [[nodiscard]] const detail::Store& store() const;
    [[nodiscard]] std::vector<detail::ProblemRecord> records() const;
    /// Of the last problem.
    [[nodiscard]] detail::Recording recording() const;

    /// Says which winners are provisional, or were checked in a way that proves little.
    void note_caveats(const SelectionFlags& flags) const;

    /// Throws InputError, listing them, if there are several problems. `purpose` is what takes only one.
    void require_one(std::string_view purpose) const;

    /// Indented lines that name the problems.
    [[nodiscard]] std::string listing() const;

private:
    void keep_current(const SelectionFlags& flags);
    [[nodiscard]] detail::ProblemRecord record_of(const detail::StoredProblem& problem) const;

    std::filesystem::path path_;
    detail::RunId as_of_;
    std::optional<detail::Store> store_;
    std::optional<detail::CampaignFile> campaign_;
    std::vector<detail::WinnerEntry> file_entries_;  ///< of a winners file, where a problem's id is its index
    std::vector<detail::StoredProblem> problems_;
    std::vector<Objective> chosen_objectives_;
    /// With a campaign file, each problem as that file now defines it.
    std::map<detail::ProblemId, std::shared_ptr<const detail::Problem>> present_;
    /// The same, for a winners file too.
    std::map<detail::ProblemId, std::shared_ptr<const detail::Problem>> bound_;
};

/// Writes a command's product to a file, or to standard output for "-". Never replaces a database, source
/// code, or a file that the flags name.
void write_product(const std::string& output, std::string_view text, const SelectionFlags& flags);

}  // namespace hone::cli
