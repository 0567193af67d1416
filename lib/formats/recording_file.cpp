#include "formats/recording_file.hpp"

#include <fstream>

#include <fmt/format.h>

#include "formats/gzip.hpp"
#include "formats/readers.hpp"
#include "formats/stored.hpp"
#include "os/file.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_recording_bytes = std::size_t{1} << 30;
constexpr std::string_view sqlite_magic = "SQLite format 3";

bool is_database_file(const std::filesystem::path& path)
{
    // Looking at the start of a pipe would consume it.
    std::error_code ignored;
    std::string start(sqlite_magic.size(), '\0');
    if (std::filesystem::is_regular_file(path, ignored))
        std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
    return start == sqlite_magic;
}

std::vector<Recording> read_database(const std::filesystem::path& path)
{
    const Store store(path, Store::Access::read);
    std::vector<Recording> recordings;
    for (const StoredProblem& problem : store.problems())
        if (Recording recording = recording_of(store, problem); !recording.entries.empty())
            recordings.push_back(std::move(recording));
    return recordings;
}

std::vector<Recording> read_by_content(const Document& document)
{
    const JsonField root(document.root, "");
    std::vector<Recording> recordings;
    if (root.find("cache")) {
        Recording& recording = recordings.emplace_back(read_kernel_tuner_cache(root));
        if (document.is_cut)
            recording.notices.push_back(
                fmt::format("interrupted: read {} whole records", recording.entries.size()));
    } else if (document.is_cut) {
        root.fail("the file is cut short");
    } else if (root.find("ConfigurationSpace")) {
        root.fail(
            "this is a T1 tuning problem, which holds no results; give it to 'hone tune' or 'hone check'");
    } else if (root.find("kernel_family")) {
        recordings = read_clblast(root);
    } else if (root.find("results") && !root.find("campaign")) {
        recordings.push_back(read_t4(root));
    } else {
        root.fail("this JSON is not a Kernel Tuner cache, a T4 file or a CLBlast tuner's output");
    }
    for (Recording& recording : recordings)
        settle(recording);
    return recordings;
}

}  // namespace

std::vector<Recording> read_recordings(const std::filesystem::path& path)
{
    if (is_database_file(path))
        return read_database(path);
    const Unzipped file = read_unzipped(path, max_recording_bytes);
    if (file.content.starts_with(sqlite_magic) && !file.is_cut) {
        const TemporaryFolder folder;
        write_file(folder.path() / path.filename(), file.content);
        return read_database(folder.path() / path.filename());
    }
    if (!looks_like_json(file.content)) {
        fail_at({.file = path.string()},
                file.content.empty()
                    ? "the file is empty"
                    : "this is not a Kernel Tuner cache, a T4 file, a CLBlast tuner's output or a "
                      "Hone database");
    }
    const Document document = parse_document(file.content, path.string());
    try {
        return read_by_content(document);
    } catch (const InputError& error) {
        fail_at({.file = path.string()}, error.what());
    }
}

Recording read_recording(const std::filesystem::path& path)
{
    std::vector<Recording> recordings = read_recordings(path);
    if (recordings.empty())
        fail_at({.file = path.string()}, "it holds no results");
    Recording last = std::move(recordings.back());
    if (recordings.size() > 1) {
        last.notices.push_back(fmt::format("of its {} problems, taking the last: {} on {}", recordings.size(),
                                           last.kernel_name, last.device_name));
    }
    return last;
}

}  // namespace hone::detail
