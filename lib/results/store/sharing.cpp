#include "results/store/sharing.hpp"

#include <cerrno>

#include <fmt/format.h>
#include <sqlite3.h>

#include "base/os/file_system.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// SQLite takes ENOLCK for a lock that is held, and would wait for it.
bool lacks_locks(const Connection& database)
{
    sqlite3_file* file = database.file();
    errno = 0;
    if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK)
        return errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP || errno == EINVAL;
    file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
    return false;
}

/// SQLite 3.40 takes its own lock folder for another writer's, and so never rolls back the journal
/// of one that was killed. Whoever asks holds the folder, so there is no other writer.
void trust_own_lock_folder(const Connection& database)
{
    static const sqlite3_io_methods mended = [&] {
        sqlite3_io_methods methods = *database.file()->pMethods;
        methods.xCheckReservedLock = [](sqlite3_file*, int* has_writer) {
            *has_writer = 0;
            return SQLITE_OK;
        };
        return methods;
    }();
    database.file()->pMethods = &mended;
}

/// For statements at which SQLite does not wait for a lock, since waiting could deadlock. False if one is
/// held, after a pause.
bool try_to_execute(const Connection& database, const char* sql, int& waited_ms)
{
    const int code = sqlite3_exec(database.handle(), sql, nullptr, nullptr, nullptr);
    if (code == SQLITE_OK)
        return true;
    if (code != SQLITE_BUSY || waited_ms > 60'000)
        database.fail();
    waited_ms += sqlite3_sleep(5);
    return false;
}

}  // namespace

std::string uri_of(const std::filesystem::path& path, std::string_view query)
{
    std::string uri = "file://";
    for (const char c : std::filesystem::absolute(path).string())
        uri += contains("%?#", {&c, 1}) ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
    return uri.append(query);
}

Connection open_with_locks(const std::filesystem::path& path, int flags)
{
    Connection database(uri_of(path), flags, path.string());
    if (!lacks_locks(database))
        return database;
    if (!may_write_in(std::filesystem::absolute(path).parent_path()))
        return {uri_of(path, "?vfs=unix-none"), SQLITE_OPEN_READONLY, path.string()};
    database = Connection(uri_of(path, "?vfs=unix-dotfile"), flags, path.string());
    trust_own_lock_folder(database);
    return database;
}

Connection open_exclusively(const std::filesystem::path& path)
{
    for (int waited_ms = 0;; waited_ms += sqlite3_sleep(1)) {
        // It keeps whatever lock it gets, so it must be closed to let a rival through.
        Connection database = open_with_locks(path, SQLITE_OPEN_READWRITE);
        sqlite3_busy_timeout(database.handle(), 0);
        if (try_to_execute(database, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version", waited_ms))
            return database;
    }
}

bool can_use_write_ahead_log(const Connection& database, const std::filesystem::path& path)
{
    // SQLite offers no shared memory where a folder stands in for locks.
    const sqlite3_io_methods& methods = *database.file()->pMethods;
    return methods.iVersion >= 2 && methods.xShmMap != nullptr && !is_on_network(path) &&
           !lacks_shared_memory(path);
}

void use_write_ahead_log(const Connection& database)
{
    for (int waited_ms = 0; !try_to_execute(database, "PRAGMA journal_mode = WAL", waited_ms);) {
    }
    // Only a checkpoint waits for the disk; at SQLite's default of 1,000 pages that is half of an add's time.
    database.execute("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 4000");
}

void use_rollback_journal(const Connection& database, const std::filesystem::path& path)
{
    database.execute("PRAGMA journal_mode = DELETE");
    std::error_code ignored;
    std::filesystem::remove(path.string() + "-shm", ignored);
}

}  // namespace hone::detail
