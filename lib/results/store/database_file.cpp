#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/text.hpp"
#include "results/store/sharing.hpp"
#include "results/store/store.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::string_view sqlite_magic = "SQLite format 3\0"sv;
constexpr std::string_view application_id = "Hone";  // 0x486f6e65
constexpr std::size_t header_size = 100;

/// Step N turns format N into format N + 1, an empty file being format 0. A released step never changes: a
/// new format adds a step here, and a fixture under test/results/store/fixtures.
constexpr std::array migrations{R"(
PRAGMA application_id = 0x486f6e65;
CREATE TABLE problems (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL, device TEXT NOT NULL,
    identity TEXT NOT NULL, parameters TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, problem INTEGER NOT NULL REFERENCES problems, started TEXT NOT NULL,
    strategy TEXT NOT NULL, seed INTEGER NOT NULL, label TEXT NOT NULL, variables TEXT NOT NULL,
    metric_names TEXT NOT NULL, objectives TEXT NOT NULL, hone_version TEXT NOT NULL);
CREATE INDEX runs_by_problem ON runs (problem);
CREATE TABLE results (
    id INTEGER PRIMARY KEY, problem INTEGER NOT NULL REFERENCES problems,
    run INTEGER NOT NULL REFERENCES runs, config_key TEXT NOT NULL, at_ms REAL, config TEXT NOT NULL,
    status TEXT NOT NULL, verified INTEGER NOT NULL, time_ms REAL, compile_ms REAL, verify_ms REAL,
    measure_ms REAL, observed TEXT NOT NULL, metrics TEXT NOT NULL, samples_ms BLOB NOT NULL,
    message TEXT NOT NULL);
CREATE INDEX results_by_problem ON results (problem);
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, last_result INTEGER NOT NULL);
CREATE TABLE finalists (
    verdict INTEGER NOT NULL REFERENCES verdicts, place INTEGER NOT NULL, low_ms REAL, high_ms REAL,
    is_tied INTEGER NOT NULL, is_default INTEGER NOT NULL, config TEXT NOT NULL,
    status TEXT NOT NULL, verified INTEGER NOT NULL, time_ms REAL, compile_ms REAL, verify_ms REAL,
    measure_ms REAL, observed TEXT NOT NULL, metrics TEXT NOT NULL, samples_ms BLOB NOT NULL,
    message TEXT NOT NULL, PRIMARY KEY (verdict, place));
)",
                                R"(
ALTER TABLE problems ADD COLUMN family TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN doubts TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN timestamp TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN other_fields TEXT NOT NULL DEFAULT '';
ALTER TABLE finalists ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE finalists ADD COLUMN doubts TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN kernels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE finalists ADD COLUMN kernels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN space TEXT NOT NULL DEFAULT '{}';
-- A race's winner passed the final checks of its day. Its result stays unconfirmed, so that the next tuning
-- gives it today's.
UPDATE finalists SET confirmed = 1 WHERE place = 1;
UPDATE results SET confirmed = verified
    WHERE problem IN (SELECT id FROM problems WHERE json_extract(identity, '$.imported') IS NOT NULL);
)"};
constexpr std::int64_t format_version = migrations.size();

std::uintmax_t size_or_zero(const fs::path& path)
{
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    return error ? 0 : size;
}

fs::path log_path(const Connection& database)
{
    return sqlite3_filename_wal(sqlite3_db_filename(database.handle(), "main"));
}

/// Reads through SQLite, since closing a descriptor of our own would drop this process's locks on the file.
std::string header_of(const Connection& database)
{
    sqlite3_file* file = database.file();
    std::string header(header_size, '\0');
    if (file != nullptr)
        file->pMethods->xRead(file, header.data(), header_size, 0);
    return header;
}

/// Comes before any statement, which could make SQLite recover, and so change, another program's file.
void check_header(const Connection& database, const fs::path& path)
{
    const std::uintmax_t size = size_or_zero(path);
    if (size == 0)
        return;
    const std::string header = header_of(database);
    const bool is_ours = header.substr(68, 4) == application_id;
    if (!header.starts_with(sqlite_magic) && !is_ours)
        throw InputError(fmt::format("{} is not a Hone database", database.name()));
    if (size < header_size)
        database.fail_as_damaged("it is cut short");
    if (!is_ours)
        throw InputError(
            fmt::format("{} is not a Hone database: it is another program's SQLite file", database.name()));
    const bool is_sound = header.starts_with(sqlite_magic) && (header[18] == 1 || header[18] == 2) &&
                          header[18] == header[19] && header.substr(20, 4) == "\0\x40\x20\x20"sv &&
                          header.substr(44, 4) == "\0\0\0\4"sv && header.substr(56, 4) == "\0\0\0\1"sv &&
                          header.substr(72, 20) == std::string(20, '\0');
    if (!is_sound)
        database.fail_as_damaged("its header has been changed");
}

std::int64_t checked_version(const Connection& database)
{
    Statement query(database, "SELECT user_version, (SELECT count(*) FROM sqlite_master) "
                              "FROM pragma_user_version");
    if (!query.next_row())
        database.fail_as_damaged("it has no format version");
    const std::int64_t version = query.integer();
    if (version > format_version)
        throw InputError(fmt::format("{} was written by a newer Hone: its format is {}, and Hone {} reads "
                                     "up to {}; upgrade Hone, or use another database",
                                     database.name(), version, HONE_VERSION, format_version));
    if (version < 0 || (version == 0 && query.integer() > 0))
        database.fail_as_damaged("it has no format version");
    return version;
}

void migrate(const Connection& database, std::int64_t target = format_version)
{
    database.atomically([&] {
        // Asked again under the lock: another process may have got here first.
        for (std::int64_t version = checked_version(database); version < target; ++version)
            database.execute(fmt::format("{}PRAGMA user_version = {}", migrations.at(version), version + 1));
    });
}

Connection open_in_memory(std::string name)
{
    return {":memory:", SQLITE_OPEN_READWRITE, std::move(name)};
}

void check_tables(const Connection& database, std::int64_t version)
{
    const Connection model = open_in_memory("memory");
    migrate(model, version);
    Statement tables(model, "SELECT t.name, group_concat(c.name) FROM sqlite_master t, "
                            "pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name");
    while (tables.next_row()) {
        const std::string_view table = tables.text();
        database.execute(fmt::format("SELECT {} FROM {} LIMIT 0", tables.text(), table));
    }
}

/// Returns the file's format version.
std::int64_t check_content(const Connection& database, const fs::path& path)
{
    // Closing would copy a log that a killed run left behind into the file, even a file that we refuse.
    const bool has_log = size_or_zero(log_path(database)) > 0;
    sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log ? 1 : 0, nullptr);

    const std::int64_t version = checked_version(database);
    // SQLite reads the missing part of a last page as zeros.
    if (Statement page(database, "PRAGMA page_size");
        page.next_row() && size_or_zero(path) % page.integer() != 0 && size_or_zero(log_path(database)) == 0)
        database.fail_as_damaged("it is cut short");
    if (Statement check(database, "PRAGMA quick_check(1)"); check.next_row())
        if (const std::string_view finding = check.text(); finding != "ok")
            database.fail_as_damaged(split(finding, '\n').back());
    check_tables(database, version);

    sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    return version;
}

bool has_write_ahead_log(const Connection& database)
{
    return header_of(database)[18] == 2;
}

/// Whether the files through which SQLite coordinates readers and writers can be used.
bool can_share(const Connection& database)
{
    // A read-only connection would create them, read-only too, and leave them in the way of later writers.
    if (sqlite3_db_readonly(database.handle(), "main") == 1 && !fs::exists(log_path(database)))
        return false;
    const bool has_log = size_or_zero(log_path(database)) > 0;
    sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log ? 1 : 0, nullptr);
    const int code = sqlite3_exec(database.handle(), "PRAGMA user_version", nullptr, nullptr, nullptr);
    return code != SQLITE_CANTOPEN && code != SQLITE_READONLY && code != SQLITE_IOERR && code != SQLITE_FULL;
}

/// For a read-only or full disk, or a log that its file system cannot share: no locks, and no file created.
Connection open_unshared(const fs::path& path, bool has_log)
{
    Connection database(uri_of(path, has_log ? "?vfs=unix-none" : "?immutable=1"), SQLITE_OPEN_READONLY,
                        path.string());
    database.execute("PRAGMA locking_mode = EXCLUSIVE");
    return database;
}

/// A reader leaves a file of an older format as it is, for the older Hone that may still write to it.
Connection migrated_copy(const Connection& database)
{
    Connection copy = open_in_memory(database.name());
    sqlite3_backup* backup = sqlite3_backup_init(copy.handle(), "main", database.handle(), "main");
    if (backup != nullptr)
        sqlite3_backup_step(backup, -1);
    if (backup == nullptr || sqlite3_backup_finish(backup) != SQLITE_OK)
        copy.fail();
    migrate(copy);
    return copy;
}

bool is_there(const fs::path& path)
{
    if (path.empty())
        throw InputError("the database's path is empty");
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found)
        return false;
    if (error)
        throw InputError(fmt::format("cannot open {}: {}", path.string(), error.message()));
    if (!fs::is_regular_file(status))
        throw InputError(fmt::format("{} is not a Hone database: it is {}", path.string(),
                                     fs::is_directory(status) ? "a folder" : "not a regular file"));
    return true;
}

}  // namespace

Connection open_database_to_read(const fs::path& path)
{
    if (path == ":memory:")
        return open_database_to_write(path);
    if (!is_there(path))
        throw InputError(fmt::format("there is no database {}; `hone tune` writes one, and --db names "
                                     "another",
                                     path.string()));
    // Opened for writing where that is allowed, so that the last to leave removes SQLite's side files.
    Connection database = open_with_locks(path, SQLITE_OPEN_READWRITE);
    check_header(database, path);
    if (!can_share(database))
        database = open_unshared(path, size_or_zero(log_path(database)) > 0);
    if (check_content(database, path) < format_version)
        database = migrated_copy(database);
    database.execute("PRAGMA query_only = ON");
    return database;
}

Connection open_database_to_write(const fs::path& path)
{
    if (path == ":memory:") {
        Connection database = open_in_memory(path.string());
        migrate(database);
        return database;
    }
    if (!is_there(path) && !fs::is_directory(fs::absolute(path).parent_path()))
        throw InputError(fmt::format("cannot create {}: there is no such folder", path.string()));
    Connection database = open_with_locks(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    check_header(database, path);
    if (sqlite3_db_readonly(database.handle(), "main") == 1)
        throw InputError(fmt::format("cannot write {}: the file is read-only", path.string()));
    const bool can_log = can_use_write_ahead_log(database, path);
    if (!can_log && has_write_ahead_log(database)) {
        const Connection alone = open_exclusively(path);
        check_content(alone, path);
        use_rollback_journal(alone, path);
    }
    // The tables come before the log, so that a file that is not empty always has our id in its header.
    if (check_content(database, path) < format_version)
        migrate(database);
    if (can_log)
        use_write_ahead_log(database);
    return database;
}

bool is_database(const fs::path& path)
{
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored))
        return false;
    const std::string header = header_of(Connection(uri_of(path), SQLITE_OPEN_READONLY, path.string()));
    // Text may have our name in that place too, but not the zero after it.
    return header.starts_with(sqlite_magic) || (header.substr(68, 4) == application_id && header[72] == 0);
}

}  // namespace hone::detail
