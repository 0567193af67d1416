#include "results/store/sqlite.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>

#include <fmt/format.h>
#include <sqlite3.h>

#include "hone/error.hpp"

namespace hone::detail {

Connection::Connection(const std::string& uri, int flags, std::string name)
    : handle_(nullptr, sqlite3_close), name_(std::move(name))
{
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(uri.c_str(), &opened, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened);
    if (code != SQLITE_OK)
        fail();
    sqlite3_busy_timeout(opened, 60'000);
    // The file may come from anywhere, and Hone's own has neither triggers nor views.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
}

void Connection::execute(const std::string& sql) const
{
    if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
        fail();
}

void Connection::atomically(const std::function<void()>& write) const
{
    if (sqlite3_get_autocommit(handle()) == 0)
        return write();
    execute("BEGIN IMMEDIATE");
    try {
        write();
        execute("COMMIT");
    } catch (...) {
        sqlite3_exec(handle(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
}

std::int64_t Connection::last_id() const
{
    return sqlite3_last_insert_rowid(handle());
}

sqlite3_file* Connection::file() const
{
    sqlite3_file* opened = nullptr;
    sqlite3_file_control(handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&opened));
    return opened != nullptr && opened->pMethods != nullptr ? opened : nullptr;
}

void Connection::fail() const
{
    const std::string_view reason = sqlite3_errmsg(handle());
    constexpr std::array sharing_faults{SQLITE_IOERR_LOCK,   SQLITE_IOERR_RDLOCK,
                                        SQLITE_IOERR_UNLOCK, SQLITE_IOERR_SHMLOCK,
                                        SQLITE_IOERR_SHMMAP, SQLITE_IOERR_CHECKRESERVEDLOCK};
    if (std::ranges::count(sharing_faults, sqlite3_extended_errcode(handle())) > 0)
        throw MachineError(
            fmt::format("cannot use {}: its file system refuses file locks or shared memory; keep "
                        "the database on a local disk, with --db or $HONE_DB",
                        name_));
    switch (sqlite3_errcode(handle())) {
    case SQLITE_NOMEM: throw std::bad_alloc();
    case SQLITE_FULL:
    case SQLITE_IOERR:
        throw MachineError(fmt::format("cannot use {}: its disk is full or failing ({}); "
                                       "the results stored before are safe",
                                       name_, reason));
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
        if (std::error_code ignored; std::filesystem::is_directory(name_ + ".lock", ignored))
            throw MachineError(
                fmt::format("cannot use {0}: another program keeps it locked, or was killed while "
                            "it did; if none is running, remove the folder {0}.lock",
                            name_));
        throw MachineError(fmt::format("cannot use {}: another program keeps it locked", name_));
    case SQLITE_READONLY:
    case SQLITE_PERM:
        throw InputError(fmt::format("cannot write {}: the file or its folder is read-only", name_));
    case SQLITE_CANTOPEN:
        throw InputError(fmt::format("cannot open {}: check the permissions of it and its folder", name_));
    default: fail_as_damaged(reason);
    }
}

void Connection::fail_as_damaged(std::string_view symptom) const
{
    throw InputError(
        fmt::format("{} is damaged ({}); restore it from a copy, or use another database", name_, symptom));
}

Statement::Statement(const Connection& connection, const std::string& sql)
    : connection_(&connection), handle_(nullptr, sqlite3_finalize)
{
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection.handle(), sql.c_str(), -1, &prepared, nullptr));
    handle_.reset(prepared);
    kept_.resize(sqlite3_bind_parameter_count(prepared));
}

bool Statement::next_row()
{
    column_ = 0;
    const int code = sqlite3_step(handle_.get());
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        connection_->fail();
    return code == SQLITE_ROW;
}

void Statement::run()
{
    while (next_row()) {
    }
}

std::int64_t Statement::integer()
{
    return sqlite3_column_int64(handle_.get(), column_++);
}

double Statement::real()
{
    // SQLite stores NaN as NULL.
    const int column = column_++;
    return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL
               ? std::numeric_limits<double>::quiet_NaN()
               : sqlite3_column_double(handle_.get(), column);
}

std::string_view Statement::text()
{
    const int column = column_++;
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
    if (bytes == nullptr)
        return "";
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

void Statement::restart()
{
    sqlite3_reset(handle_.get());
    bound_ = 0;
}

void Statement::bind_next(std::int64_t value)
{
    check(sqlite3_bind_int64(handle_.get(), ++bound_, value));
}

void Statement::bind_next(double value)
{
    check(sqlite3_bind_double(handle_.get(), ++bound_, value));
}

const char* Statement::keep(std::string_view bytes)
{
    return kept_.at(bound_).assign(bytes).data();
}

void Statement::bind_next(std::string_view value)
{
    const char* text = keep(value);
    check(sqlite3_bind_text64(handle_.get(), ++bound_, text, value.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind_next(std::span<const std::byte> blob)
{
    const char* bytes = keep({reinterpret_cast<const char*>(blob.data()), blob.size()});
    check(sqlite3_bind_blob64(handle_.get(), ++bound_, bytes, blob.size(), SQLITE_STATIC));
}

void Statement::check(int code) const
{
    if (code != SQLITE_OK)
        connection_->fail();
}

}  // namespace hone::detail
