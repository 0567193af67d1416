#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_file;
struct sqlite3_stmt;

namespace hone::detail {

/// One SQLite connection. It turns SQLite's codes into InputError and MachineError.
class Connection {
public:
    /// `name` stands for the file in messages.
    Connection(const std::string& uri, int flags, std::string name);

    /// Runs any number of statements that take no values.
    void execute(const std::string& sql) const;

    /// Holds the write lock while `write` runs, and commits unless it throws. A call within another leaves
    /// both to the outer one.
    void atomically(const std::function<void()>& write) const;

    [[nodiscard]] std::int64_t last_id() const;
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
    /// The open file beneath it; null for a database in memory.
    [[nodiscard]] sqlite3_file* file() const;

    /// Throws the error that SQLite has just reported.
    [[noreturn]] void fail() const;
    [[noreturn]] void fail_as_damaged(std::string_view symptom) const;

private:
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
    std::string name_;
};

/// A prepared statement. Its connection must outlive it.
class Statement {
public:
    Statement(const Connection& connection, const std::string& sql);

    [[nodiscard]] const Connection& connection() const { return *connection_; }

    /// Starts the statement afresh with these values for its parameters.
    template <class... Values>
    Statement& bind(const Values&... values)
    {
        restart();
        return bind_more(values...);
    }

    /// Gives values to the parameters that follow those already bound.
    template <class... Values>
    Statement& bind_more(const Values&... values)
    {
        (bind_next(values), ...);
        return *this;
    }

    /// Moves to the next row; false at the end. A statement that only writes needs `run`.
    [[nodiscard]] bool next_row();
    void run();

    /// Each of these reads the next column of the row.
    [[nodiscard]] std::int64_t integer();
    [[nodiscard]] double real();
    /// Text or a blob, valid until the next row.
    [[nodiscard]] std::string_view text();

private:
    void restart();
    void bind_next(std::int64_t value);
    void bind_next(double value);
    void bind_next(std::string_view value);
    void bind_next(std::span<const std::byte> blob);
    [[nodiscard]] const char* keep(std::string_view bytes);
    void check(int code) const;

    const Connection* connection_;
    std::vector<std::string> kept_;  ///< the bytes bound to each parameter, in memory that is used again
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
    int bound_ = 0;
    int column_ = 0;
};

}  // namespace hone::detail
