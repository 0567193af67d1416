#pragma once

#include <filesystem>

#include "results/store/sqlite.hpp"

namespace hone::detail {

/// Both check the whole file before anything is written to it, and give a connection to the present format.
[[nodiscard]] Connection open_database_to_read(const std::filesystem::path& path);
[[nodiscard]] Connection open_database_to_write(const std::filesystem::path& path);

}  // namespace hone::detail
