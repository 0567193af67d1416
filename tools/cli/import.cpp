#include <memory>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/objective_flags.hpp"
#include "cli/terminal.hpp"
#include "results/formats/recording_file.hpp"
#include "results/formats/stored.hpp"

namespace hone::cli {
namespace {

struct ImportFlags {
    std::vector<std::string> files;
    std::optional<std::string> database;
    std::optional<std::string> name;
    ObjectiveFlags objectives;
    bool json = false;
    bool quiet = false;
};

struct FileRecording {
    std::string file;
    detail::RecordingStream stream;
    detail::Imported imported;
};

/// All are checked before any is stored, so that a bad file leaves the database as it was.
std::vector<FileRecording> read_all(const ImportFlags& flags)
{
    std::vector<FileRecording> all;
    for (const std::string& file : flags.files) {
        for (detail::RecordingStream& stream : detail::open_recordings(file, flags.objectives.chosen())) {
            detail::Recording& recording = stream.header;
            if (flags.name)
                recording.kernel_name = *flags.name;
            const std::filesystem::path path(file);
            if (recording.kernel_name.empty())
                recording.kernel_name = (path.extension() == ".gz" ? path.stem() : path).stem().string();
            all.push_back({file, std::move(stream)});
        }
    }
    return all;
}

detail::Json json_of_import(const FileRecording& read)
{
    const detail::Recording& recording = read.stream.header;
    const detail::Imported& imported = read.imported;
    return {{"file", read.file},
            {"format", recording.format},
            {"campaign", recording.kernel_name},
            {"device", {{"name", recording.device_name}}},
            {"variables", detail::json_of(recording.variables)},
            {"results", read.stream.size},
            {"added", imported.added},
            {"already_stored", imported.already_stored},
            {"notices", imported.notices}};
}

std::string text_of_import(const FileRecording& read)
{
    const detail::Recording& recording = read.stream.header;
    const detail::Imported& imported = read.imported;
    return fmt::format(
        "{}: added {} of {} results for {}{}{}{}\n", read.file, imported.added, read.stream.size,
        recording.kernel_name, recording.device_name.empty() ? "" : " on ", recording.device_name,
        imported.already_stored > 0 ? fmt::format("; {} were stored already", imported.already_stored) : "");
}

int import_files(const ImportFlags& flags)
{
    if (flags.name && flags.name->empty())
        throw InputError("--name cannot be empty");
    std::vector<FileRecording> all = read_all(flags);
    detail::Store store(flags.database ? std::filesystem::path(*flags.database)
                                       : detail::default_store_path(),
                        detail::Store::Access::write);
    store.atomically([&] {
        for (FileRecording& read : all)
            read.imported = detail::import_recording(store, read.stream);
    });
    detail::Json reports = detail::Json::array();
    for (const FileRecording& read : all) {
        reports.push_back(json_of_import(read));
        for (const std::string& notice : read.imported.notices)
            print_status(fmt::format("{}: {}\n", read.file, notice));
        if (!flags.json && !flags.quiet)
            print(text_of_import(read));
    }
    if (flags.json)
        print_json(detail::dump({{"imports", reports}}));
    return exit_done;
}

}  // namespace

void add_import(Subcommand& hone)
{
    const auto flags = std::make_shared<ImportFlags>();
    Subcommand command = hone.add("import", "Store results from Kernel Tuner, T4, KTT and CLBlast files");
    command.option("files", "FILE", flags->files, "The files, gzipped or not");
    command.require("files");
    command.option("--db", "FILE", flags->database, "The results database; $HONE_DB or hone.db by default");
    command.option("--name", "NAME", flags->name,
                   "The campaign to store them under; the kernel's name by default");
    flags->objectives.add_to(command);
    command.flag("--json", flags->json, "Print one JSON document");
    command.flag("-q,--quiet", flags->quiet, "Print only notices and errors");
    command.refuse("--set", "it stores each file whole, under the variables that the file names");
    command.refuse("--device", "it stores each file whole, under the device that the file names");
    command.on_run([flags] { return import_files(*flags); });
}

}  // namespace hone::cli
