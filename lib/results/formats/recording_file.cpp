#include "results/formats/recording_file.hpp"

#include <algorithm>
#include <array>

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
        survey_.names.add(record.entry.outcome);
        if (const std::string_view remark = judge_record(record, reader_); !remark.empty()) {
            if (!remarks_.contains(remark))
                remarks_.set(remark, {0, to_string(record.entry.config)});
            ++remarks_.at(remark).first;
        }
        record.entry.other_fields = record.others.text();
        survey_.add(record.entry);
    }

    [[nodiscard]] RecordingStream finish(bool is_cut)
    {
        Recording header = reader_.header;
        if (is_cut)
            header.notices.push_back(fmt::format("interrupted: read {} whole records", survey_.size()));
        for (const auto& [remark, found] : remarks_)
            header.notices.push_back(fmt::format("{} {} {} (first at {})", found.first,
                                                 found.first == 1 ? "record has" : "records have", remark,
                                                 found.second));
        RecordingStream stream = std::move(survey_).finish(std::move(header), is_ranked_by_user_);
        for (const Objective& objective : stream.header.objectives)
            if (stream.header.is_direction_guessed && objective.name != "time")
                stream.header.notices.push_back(direction_notice(objective));
        return stream;
    }

private:
    Reader reader_;
    Survey survey_;
    bool is_ranked_by_user_;
    Named<std::pair<std::size_t, std::string>> remarks_;  ///< how many records each is about, and the first
};

/// Reads the records as the text is parsed, going by the members before them. That guess stands if nothing
/// follows them. Otherwise, and to report an error with all the file known, the text is parsed again.
std::vector<RecordingStream> open_document(std::string_view text, const std::string& file,
                                           const std::vector<Objective>& objectives)
{
    std::vector<FileProblem> problems;
    ResultsFormat format{};
    const auto add = [&](const Document& document, const JsonField& record) {
        auto problem =
            std::ranges::find_if(problems, [&](const auto& one) { return one.holds(record, format); });
        if (problem == problems.end())
            problem = problems.emplace(problem, format.open({document.root, ""}, &record), objectives);
        problem->add(record);
        return true;
    };
    std::size_t members_known = 0;
    const auto add_on_a_guess = [&](const Document& head, const JsonField& record) {
        try {
            if (problems.empty()) {
                const JsonItem::Members& members = JsonField(head.root, "").members();
                format = format_of(head);
                members_known = members.back().name == format.list ? members.size() : 0;
            }
            return members_known > 0 && add(head, record);
        } catch (const InputError&) {
            members_known = 0;
            return false;
        }
    };
    const Document document = parse_document(text, file, {record_lists, add_on_a_guess});
    try {
        format = format_of(document);
        if (members_known != JsonField(document.root, "").members().size()) {
            problems.clear();
            const auto add_surely = [&](const Document&, const JsonField& record) {
                return add(document, record);
            };
            std::ignore = parse_document(text, file, {{&format.list, 1}, add_surely});
        }
        if (problems.empty())
            problems.emplace_back(format.open({document.root, ""}, nullptr), objectives);
        std::vector<RecordingStream> streams;
        streams.reserve(problems.size());
        for (FileProblem& problem : problems)
            streams.push_back(problem.finish(document.is_cut));
        return streams;
    } catch (const InputError& error) {
        fail_at({.file = file}, error.what());
    }
}

}  // namespace

Recording collect(RecordingStream stream)
{
    stream.header.entries.reserve(stream.size);
    stream.for_each([&](const RecordedResult& entry) { stream.header.entries.push_back(entry); });
    return std::move(stream.header);
}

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
    if (is_database(path))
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
    return open_document(file.content, path.string(), objectives);
}

std::vector<Recording> read_recordings(const std::filesystem::path& path)
{
    std::vector<Recording> recordings;
    for (RecordingStream& stream : open_recordings(path))
        recordings.push_back(collect(std::move(stream)));
    return recordings;
}

Recording read_recording(const std::filesystem::path& path, const std::vector<Objective>& objectives)
{
    // Only the last problem of a database needs to have the objectives.
    const bool is_stored = is_database(path);
    std::vector<RecordingStream> streams =
        open_recordings(path, is_stored ? std::vector<Objective>() : objectives);
    if (streams.empty())
        fail_at({.file = path.string()}, "it holds no results");
    Recording last = collect(std::move(streams.back()));
    if (is_stored && !objectives.empty())
        rank_by(objectives, last.entries, last.objectives);
    if (streams.size() > 1) {
        last.notices.push_back(fmt::format("of its {} problems, taking the last: {} on {}", streams.size(),
                                           last.kernel_name, last.device_name));
    }
    return last;
}

}  // namespace hone::detail
