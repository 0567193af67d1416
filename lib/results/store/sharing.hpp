#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "results/store/sqlite.hpp"

// How processes share a database. On a local disk they use SQLite's write-ahead log, which needs file locks
// and memory that all of them map. A cluster's file system may offer neither, and no machine maps another's
// memory. There they use the slower rollback journal, and a folder stands in for locks if need be.

namespace hone::detail {

[[nodiscard]] std::string uri_of(const std::filesystem::path& path, std::string_view query = "");

/// Opens the file with the locks that its file system has, and reads nothing.
[[nodiscard]] Connection open_with_locks(const std::filesystem::path& path, int flags);

/// Waits until no other process has the file open. Such a connection reads a log without shared memory.
[[nodiscard]] Connection open_exclusively(const std::filesystem::path& path);

[[nodiscard]] bool can_use_write_ahead_log(const Connection& database, const std::filesystem::path& path);
void use_write_ahead_log(const Connection& database);

/// Moves what is in the log into the file. The connection must be exclusive.
void use_rollback_journal(const Connection& database, const std::filesystem::path& path);

}  // namespace hone::detail
