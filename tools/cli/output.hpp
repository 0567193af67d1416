#pragma once

#include <filesystem>
#include <string>

namespace hone::cli {

/// Throws InputError if the file is a database, a campaign or source code, or if its name promises gzip.
void require_replaceable(const std::string& output);

/// Throws InputError if the folder that would hold the file is missing, or if the file is a folder.
void require_folder_for(const std::filesystem::path& output);

/// Throws InputError if `output` is standard output, which `--json` keeps for its document.
void require_file_for_json(const std::string& output);

/// What `--json` prints when the product went to a file.
void print_written(const std::string& output, const std::string& format);

}  // namespace hone::cli
