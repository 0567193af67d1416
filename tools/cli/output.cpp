#include "cli/output.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/bundle/bundle.hpp"
#include "cli/terminal.hpp"
#include "hone/error.hpp"
#include "results/store/store.hpp"

namespace hone::cli {
namespace {

/// By name where that tells, else by content. Hone's own products may quote a kernel in a build log.
bool holds_source(const std::filesystem::path& path)
{
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored))
        return false;
    const std::string content = detail::read_file(path);
    const std::string_view text = detail::trim(content);
    const std::string extension = detail::to_lower(std::filesystem::canonical(path).extension().string());
    const auto is_named = [&](std::initializer_list<std::string_view> extensions) {
        return std::ranges::find(extensions, extension) != extensions.end();
    };
    const auto mentions = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(words,
                                   [&](std::string_view word) { return detail::contains(text, word); });
    };
    if (text.empty() || text.starts_with("/* The best configurations that Hone found.") ||
        text.starts_with("/* Written by hone embed.") || detail::is_bundle_text(text))
        return false;
    if (is_named({".yaml", ".yml", ".cl", ".clh", ".ocl", ".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hh",
                  ".hpp", ".hxx", ".inc"}))
        return true;
    if (text.starts_with('{') || text.starts_with('['))
        return mentions({"\"ConfigurationSpace\"", "\"kernels\"", "\"routine\""});
    return !text.starts_with('<') && !is_named({".csv"}) &&
           mentions({"kernel void", "__kernel", "kernels:", "parameters:", "routine:"});
}

}  // namespace

void require_replaceable(const std::string& output)
{
    const bool is_side_file = output.ends_with("-wal") || output.ends_with("-shm");
    if (detail::is_database(output) ||
        (is_side_file && detail::is_database(output.substr(0, output.size() - 4))))
        throw InputError(fmt::format("{} is a database, and would be lost; choose another output", output));
    if (detail::to_lower(output).ends_with(".gz"))
        throw InputError(
            fmt::format("{} would not be compressed; leave out .gz, or pipe -o - through gzip", output));
    if (holds_source(output))
        throw InputError(
            fmt::format("{} is a campaign or source file, and would be lost; choose another output", output));
}

void require_folder_for(const std::filesystem::path& output)
{
    std::error_code ignored;
    if (output.has_parent_path() && !std::filesystem::is_directory(output.parent_path(), ignored))
        throw InputError(fmt::format("cannot write {}: there is no folder {}", output.string(),
                                     output.parent_path().string()));
    if (std::filesystem::is_directory(output, ignored))
        throw InputError(fmt::format("cannot write {}: it is a folder", output.string()));
}

void require_file_for_json(const std::string& output)
{
    if (output == "-")
        throw InputError("with --json, standard output holds only JSON; name a file with -o");
}

void print_written(const std::string& output, const std::string& format)
{
    print_json(detail::dump({{"file", output}, {"format", format}}));
}

}  // namespace hone::cli
