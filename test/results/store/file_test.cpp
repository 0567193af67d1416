#include <csignal>
#include <functional>
#include <thread>
#include <utility>

#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "results/store/store.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t page_size = 4096;

/// The child's exit code is what `action` returns, or 99 if it throws.
pid_t start_child(const std::function<int()>& action)
{
    const pid_t child = ::fork();
    if (child != 0)
        return child;
    try {
        ::_exit(action());
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        ::_exit(99);
    }
}

int exit_code_of(pid_t child)
{
    int status = 0;
    ::waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

fs::path filled_database(const ScratchFolder& folder, std::size_t count = 200)
{
    Store store(folder / "hone.db", Store::Access::write);
    add_run(store, example_problem(), std::vector(count, timed(1)));
    return folder / "hone.db";
}

std::size_t count_results(const fs::path& path)
{
    const Store store(path, Store::Access::read);
    const auto problem = store.find(example_problem());
    return problem ? store.results(*problem).size() : 0;
}

std::ptrdiff_t count_files(const ScratchFolder& folder)
{
    return std::distance(fs::directory_iterator(folder.path()), {});
}

void run_sql(const fs::path& path, const char* sql)
{
    sqlite3* database = nullptr;
    sqlite3_open(path.c_str(), &database);
    const int code = sqlite3_exec(database, sql, nullptr, nullptr, nullptr);
    sqlite3_close(database);
    REQUIRE(code == SQLITE_OK);
}

void check_refused(const fs::path& path, const std::string& reason)
{
    const std::string before = read_file(path);
    for (const Store::Access access : {Store::Access::read, Store::Access::write}) {
        const std::string message = error_of([&] { Store(path, access); });
        INFO(message);
        CHECK(contains(message, reason));
        CHECK(contains(message, path.string()));
        CHECK((read_file(path) == before));
    }
}

TEST_CASE("a newer, foreign or damaged file is refused and left as it was")
{
    const ScratchFolder folder;
    const fs::path path = filled_database(folder);
    const std::string sound = read_file(path);
    const auto check_edit = [&](std::size_t place, const std::string& bytes, const std::string& reason) {
        INFO("at byte ", place);
        check_refused(folder.write("hone.db", std::string(sound).replace(place, bytes.size(), bytes)),
                      reason);
    };

    check_edit(63, "\3", "newer Hone");
    check_edit(63, std::string(1, '\0'), "damaged");
    check_edit(68, "Else", "another program's");
    for (const std::size_t place : {0, 16, 18, 19, 20, 21, 28, 47, 59, 80, 100})
        check_edit(place, "\x7b", "damaged");
    for (std::size_t page = 1; page < sound.size() / page_size; ++page)
        check_edit(page * page_size, std::string(page_size, '\x5a'), "damaged");
    for (const std::size_t size : {std::size_t{50}, page_size, sound.size() - page_size, sound.size() - 1})
        check_refused(folder.write("hone.db", sound.substr(0, size)), "damaged");
    for (const char* text : {"x", "name: scale\n"})
        check_refused(folder.write("hone.db", text), "not a Hone database");

    run_sql(folder.write("hone.db", sound), "DROP TABLE finalists");
    check_refused(path, "damaged");
    fs::remove(path);
    run_sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE mail (subject)");
    check_refused(path, "another program's");
    CHECK(count_files(folder) == 1);
}

TEST_CASE("a newer version that is still in the log is refused, and the log is not applied")
{
    const ScratchFolder folder;
    const fs::path path = filled_database(folder);
    REQUIRE(exit_code_of(start_child([&] {
                sqlite3* database = nullptr;
                sqlite3_open(path.c_str(), &database);
                return sqlite3_exec(database, "PRAGMA user_version = 3", nullptr, nullptr, nullptr);
            })) == 0);
    check_refused(path, "newer Hone");
}

TEST_CASE("a record that was edited into nonsense is reported as damage")
{
    for (const char* edit :
         {"UPDATE results SET config = '{\"block\":'", "UPDATE results SET status = 'fine'",
          "UPDATE results SET samples_ms = x'00'", "UPDATE runs SET objectives = '[3]'"}) {
        const ScratchFolder folder;
        const fs::path path = filled_database(folder, 1);
        run_sql(path, edit);
        CHECK_CONTAINS(error_of([&] { count_results(path); }), "is damaged");
    }
}

TEST_CASE("a path that holds no database is an error that creates nothing")
{
    const ScratchFolder folder;
    CHECK_CONTAINS(error_of([&] { Store(folder / "a.db", Store::Access::read); }), "there is no database");
    CHECK_CONTAINS(error_of([&] { Store(folder / "b/a.db", Store::Access::write); }), "no such folder");
    CHECK_CONTAINS(error_of([&] { Store(folder.path(), Store::Access::write); }), "a folder");
    CHECK_CONTAINS(error_of([&] { Store("", Store::Access::write); }), "empty");
    CHECK(count_files(folder) == 0);
}

TEST_CASE("an empty file, as a writer leaves it when killed at its start, is an empty database")
{
    const ScratchFolder folder;
    CHECK(count_results(folder.write("hone.db", "")) == 0);
    CHECK(fs::file_size(folder / "hone.db") == 0);
    CHECK(count_results(filled_database(folder, 3)) == 3);
}

TEST_CASE("a read-only file or folder can be read, and nothing is left beside it")
{
    const ScratchFolder folder;
    const fs::path path = filled_database(folder, 3);
    mode_t file_mode = 0444;
    mode_t folder_mode = 0555;
    SUBCASE("both") {}
    SUBCASE("the file")
    {
        folder_mode = 0777;
    }
    SUBCASE("the folder")
    {
        file_mode = 0666;
    }
    SUBCASE("with results that are only in a killed run's log")
    {
        fs::remove(path);
        REQUIRE(exit_code_of(start_child([&] {
                    Store store(path, Store::Access::write);
                    add_run(store, example_problem(), std::vector(3, timed(1)));
                    return std::raise(SIGKILL);
                })) == -SIGKILL);
        fs::remove(folder / "hone.db-shm");
        ::chmod((folder / "hone.db-wal").c_str(), 0444);
    }
    const std::ptrdiff_t files = count_files(folder);
    ::chmod(path.c_str(), file_mode);
    ::chmod(folder.path().c_str(), folder_mode);
    const int code = exit_code_of(start_child([&] {
        // Permissions do not bind root.
        if (::geteuid() == 0 && ::setuid(65534) != 0)
            return 98;
        const std::string refusal = error_of([&] { filled_database(folder); });
        return refusal.find("read-only") == std::string::npos ? 97 : static_cast<int>(count_results(path));
    }));
    ::chmod(folder.path().c_str(), 0700);
    CHECK(code == 3);
    CHECK(count_files(folder) == files);
}

TEST_CASE("processes that create a file at the same moment all keep their results, while another reads")
{
    for (int round = 0; round < 10; ++round) {
        const ScratchFolder folder;
        const fs::path path = folder / "hone.db";
        std::vector<pid_t> writers(4);
        for (std::size_t writer = 0; writer < writers.size(); ++writer) {
            writers[writer] = start_child([&] {
                while (!fs::exists(folder / "go"))
                    std::this_thread::yield();
                Store store(path, Store::Access::write);
                const StoredRun run = store.begin_run(example_problem(), {}, "", 1);
                for (int i = 0; i < 25; ++i)
                    store.add(run, {{"writer", writer}, {"i", i}}, timed(1), 0);
                return 0;
            });
        }
        folder.write("go", "");
        std::size_t seen = 0;
        for (int look = 0; look < 20; ++look) {
            const std::size_t count = fs::exists(path) ? count_results(path) : 0;
            CHECK(count >= std::exchange(seen, count));
        }
        for (const pid_t writer : writers)
            CHECK(exit_code_of(writer) == 0);
        CHECK(count_results(path) == 100);
    }
}

TEST_CASE("a writer that is killed at any moment loses no result that it had added")
{
    const ScratchFolder folder;
    const fs::path path = folder.write("hone.db", "");
    const fs::path tally = folder.write("tally", "");
    Random random(7);
    for (int round = 0; round < 15; ++round) {
        const std::size_t stored = count_results(path);
        const pid_t writer = start_child([&] {
            Store store(path, Store::Access::write);
            const StoredRun run = store.begin_run(example_problem(), {}, "", 1);
            for (std::size_t i = stored; i < 1'000'000; ++i) {
                store.add(run, {{"i", i}}, timed(1), 0);
                fs::resize_file(tally, i + 1);
            }
            return 0;
        });
        std::this_thread::sleep_for(std::chrono::microseconds(random.next() % (2000 * (round + 1))));
        ::kill(writer, SIGKILL);
        CHECK(exit_code_of(writer) == -SIGKILL);
        CHECK(count_results(path) >= fs::file_size(tally));
    }
}

TEST_CASE("a full disk is a fault of the machine, and loses nothing that was stored")
{
    for (const rlim_t limit : {20'000, 100'000, 300'001}) {
        const ScratchFolder folder;
        const fs::path path = filled_database(folder, 5);
        const int added = exit_code_of(start_child([&] {
            const rlimit size{limit, limit};
            std::signal(SIGXFSZ, SIG_IGN);
            ::setrlimit(RLIMIT_FSIZE, &size);
            int count = 0;
            const std::string message = error_of<MachineError>([&] {
                Store store(path, Store::Access::write);
                const StoredRun run = store.begin_run(example_problem(), {}, "", 1);
                for (; count < 90; ++count)
                    store.add(run, {{"i", count}}, timed(1), 0);
            });
            const bool can_still_read = count_results(path) == 5U + count;
            return message.find("full") != std::string::npos && can_still_read ? count : 98;
        }));
        REQUIRE(added < 90);
        CHECK(count_results(path) == 5 + added);
        CHECK(count_results(filled_database(folder, 6)) == 6 + added);
    }
}

}  // namespace
}  // namespace hone::detail
