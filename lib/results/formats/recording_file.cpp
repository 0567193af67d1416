#include "results/formats/recording_file.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include <fmt/format.h>

#include "base/gzip.hpp"
#include "base/os/file.hpp"
#include "results/formats/stored.hpp"
#include "results/formats/survey.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_recording_bytes = std::size_t{1} << 30;
constexpr std::string_view sqlite_magic = "SQLite format 3";
constexpr std::array<std::string_view, 3> record_lists{"cache", "results", "Results"};

struct ResultsFormat {
    Reader (*open)(const JsonField& root, const JsonField* first);
    std::string_view list;    ///< the member that holds the records
    std::string_view kernel;  ///< a record's member that names its kernel, if a file may hold several
};

bool is_database_file(const std::filesystem::path& path)
{
    // Looking at the start of a pipe would consume it.
    std::error_code ignored;
    std::string start(sqlite_magic.size(), '\0');
    if (std::filesystem::is_regular_file(path, ignored))
        std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
    return start == sqlite_magic;
}

std::vector<RecordingStream> open_database(const std::filesystem::path& path,
                                           const std::vector<Objective>& objectives)
{
    const Store store(path, Store::Access::read);
    std::vector<RecordingStream> streams;
    for (const StoredProblem& problem : store.problems()) {
        Recording recording = recording_of(store, problem);
        if (!objectives.empty())
            rank_by(objectives, recording.entries, recording.objectives);
        if (!recording.entries.empty())
            streams.push_back(stream_of(std::move(recording)));
    }
    return streams;
}

ResultsFormat format_of(const Document& document)
{
    const JsonField root(document.root, "");
    if (const auto cache = root.find("cache")) {
        std::ignore = cache->members();
        return {kernel_tuner_reader, "cache", ""};
    }
    if (document.is_cut)
        root.fail("the file is cut short");
    if (root.find("ConfigurationSpace"))
        root.fail(
            "this is a T1 tuning problem, which holds no results; give it to 'hone tune' or 'hone check'");
    ResultsFormat format{t4_reader, "results", ""};
    if (root.find("kernel_family"))
        format = {clblast_reader, "results", "kernel"};
    else if (root.find("Results"))
        format = {ktt_reader, "Results", "KernelName"};
    else if (!root.find("results") || root.find("campaign"))
        root.fail("this JSON is not a Kernel Tuner cache, a T4 file, or KTT's or CLBlast's output");
    std::ignore = root.at(format.list).items();
    return format;
}

/// The records of one kernel in a file.
class FileProblem {
public:
    FileProblem(Reader reader, const std::vector<Objective>& objectives)
        : reader_(std::move(reader)), survey_(reader_.header), is_ranked_by_user_(!objectives.empty())
    {
        if (is_ranked_by_user_) {
            reader_.header.objectives = objectives;
            reader_.header.is_direction_guessed = false;
        }
    }

    [[nodiscard]] bool holds(const JsonField& record, const ResultsFormat& format) const
    {
        return format.kernel.empty() || record.text_or(format.kernel, "") == reader_.header.kernel_name;
    }

    void add(const JsonField& field)
    {
        FileRecord record = reader_.read(field, reader_.header);
        names_.add(record.entry.outcome);
        if (const std::string_view remark = judge_record(record, reader_); !remark.empty()) {
            if (!remarks_.contains(remark))
                remarks_.set(remark, {0, to_string(record.entry.config)});
            ++remarks_.at(remark).first;
        }
        if (!record.entry.outcome.samples_ms.empty())
            names_.add(record.entry.outcome);
        survey_.add(record.entry);
        ++records_;
    }

    /// All but the entries.
    [[nodiscard]] RecordingStream finish(bool is_cut)
    {
        Recording header = reader_.header;
        if (is_cut)
            header.notices.push_back(fmt::format("interrupted: read {} whole records", records_));
        for (const auto& [remark, found] : remarks_)
            header.notices.push_back(fmt::format("{} {} {} (first at {})", found.first,
                                                 found.first == 1 ? "record has" : "records have", remark,
                                                 found.second));
        survey_.finish(header);
        if (is_ranked_by_user_)
            names_.require(header.objectives);
        else
            drop_missing_objectives(names_, header);
        for (const Objective& objective : header.objectives)
            if (header.is_direction_guessed && objective.name != "time")
                header.notices.push_back(direction_notice(objective));
        objectives_ = header.objectives;
        return {std::move(header), survey_.size()};
    }

    void read_again(const RecordDocument& document, const ResultsFormat& format,
                    const RecordingStream::Visit& visit)
    {
        std::size_t place = 0;
        document.for_each_record(format.list, [&](const JsonField& field) {
            if (!holds(field, format) || !survey_.counts(place++))
                return;
            FileRecord record = reader_.read(field, reader_.header);
            judge_record(record, reader_);
            RecordedResult& entry = record.entry;
            survey_.respell(entry.config);
            entry.outcome.costs = costs_of(entry.outcome, objectives_);
            entry.other_fields = record.others.text();
            visit(std::move(entry));
        });
    }

private:
    Reader reader_;
    Survey survey_;
    bool is_ranked_by_user_;
    MeasuredNames names_;
    std::vector<Objective> objectives_;                   ///< those that the results turn out to have
    Named<std::pair<std::size_t, std::string>> remarks_;  ///< how many records each is about, and the first
    std::size_t records_ = 0;
};

std::vector<RecordingStream> open_document(const std::shared_ptr<const RecordDocument>& document,
                                           const std::vector<Objective>& objectives)
{
    const ResultsFormat format = format_of(document->outline());
    const JsonField root(document->outline().root, "");
    std::vector<std::shared_ptr<FileProblem>> problems;
    const auto add_problem = [&](const JsonField* first) {
        return problems.insert(problems.end(),
                               std::make_shared<FileProblem>(format.open(root, first), objectives));
    };
    document->for_each_record(format.list, [&](const JsonField& record) {
        const auto known = std::ranges::find_if(
            problems, [&](const auto& problem) { return problem->holds(record, format); });
        (*(known != problems.end() ? known : add_problem(&record)))->add(record);
    });
    if (problems.empty())
        add_problem(nullptr);

    std::vector<RecordingStream> streams;
    for (const auto& problem : problems) {
        streams.push_back(problem->finish(document->outline().is_cut));
        streams.back().for_each = [=](const RecordingStream::Visit& visit) {
            problem->read_again(*document, format, visit);
        };
    }
    return streams;
}

Recording collect(RecordingStream& stream)
{
    Recording recording = std::move(stream.header);
    recording.entries.reserve(stream.size);
    stream.for_each([&](RecordedResult entry) { recording.entries.push_back(std::move(entry)); });
    stream.for_each = nullptr;
    return recording;
}

}  // namespace

RecordingStream stream_of(Recording recording)
{
    std::vector<RecordedResult> entries = std::exchange(recording.entries, {});
    const std::size_t size = entries.size();
    return {std::move(recording), size, [entries = std::move(entries)](const RecordingStream::Visit& visit) {
                std::ranges::for_each(entries, visit);
            }};
}

std::vector<RecordingStream> open_recordings(const std::filesystem::path& path,
                                             const std::vector<Objective>& objectives)
{
    if (is_database_file(path))
        return open_database(path, objectives);
    const Unzipped file = read_unzipped(path, max_recording_bytes);
    if (file.content.starts_with(sqlite_magic) && !file.is_cut) {
        const TemporaryFolder folder;
        write_file(folder.path() / path.filename(), file.content);
        return open_database(folder.path() / path.filename(), objectives);
    }
    if (!looks_like_json(file.content)) {
        fail_at({.file = path.string()},
                file.content.empty()
                    ? "the file is empty"
                    : "this is not a Kernel Tuner cache, a T4 file, KTT's or CLBlast's JSON output, or a "
                      "Hone database");
    }
    const auto document = std::make_shared<const RecordDocument>(file.content, path.string(), record_lists);
    try {
        return open_document(document, objectives);
    } catch (const InputError& error) {
        fail_at({.file = path.string()}, error.what());
    }
}

std::vector<Recording> read_recordings(const std::filesystem::path& path)
{
    std::vector<Recording> recordings;
    for (RecordingStream& stream : open_recordings(path))
        recordings.push_back(collect(stream));
    return recordings;
}

Recording read_recording(const std::filesystem::path& path, const std::vector<Objective>& objectives)
{
    // Only the last problem of a database needs to have the objectives.
    const bool is_database = is_database_file(path);
    std::vector<RecordingStream> streams =
        open_recordings(path, is_database ? std::vector<Objective>() : objectives);
    if (streams.empty())
        fail_at({.file = path.string()}, "it holds no results");
    Recording last = collect(streams.back());
    if (is_database && !objectives.empty())
        rank_by(objectives, last.entries, last.objectives);
    if (streams.size() > 1) {
        last.notices.push_back(fmt::format("of its {} problems, taking the last: {} on {}", streams.size(),
                                           last.kernel_name, last.device_name));
    }
    return last;
}

}  // namespace hone::detail
