#include <csignal>
#include <future>

#include <sqlite3.h>

#include "base/os/system.hpp"
#include "devices/posing.hpp"
#include "results/store/sharing.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {
namespace {

const std::vector<std::string> poor_features{"locks", "flock", "mmap", "network", "locks mmap"};

/// `command`, to which `folder` is on a file system that is poor in those features.
Command on_poor(const ScratchFolder& folder, const std::string& features, Command command)
{
    command.environment.set("LD_PRELOAD", build_path("test/devices/libpoor-file-system.so").string());
    command.environment.set("HONE_POOR_FOLDER", std::filesystem::canonical(folder.path()).string());
    command.environment.set("HONE_POOR_IN", features);
    command.environment.set("HONE_DB", (folder / "hone.db").string());
    return command;
}

CommandResult run_case(const ScratchFolder& folder, const std::string& features, const std::string& name,
                       int writer = 0)
{
    return run_command(
        on_poor(folder, features,
                {{build_path("test/test-devices").string(), "--no-skip", "--test-case=" + name},
                 {{"HONE_WRITER", std::to_string(writer)}}}),
        120);
}

std::size_t results_in(const ScratchFolder& folder)
{
    const Store store(folder / "hone.db", Store::Access::read);
    return store.results(store.find(example_problem()).value()).size();
}

void store_on_local_disk(const ScratchFolder& folder)
{
    Store store(folder / "hone.db", Store::Access::write);
    add_run(store, example_problem(), {timed(3), timed(2)});
}

TEST_CASE("adding ten results" * doctest::skip())
{
    Store store(default_store_path(), Store::Access::write);
    const StoredRun run = store.begin_run(example_problem(), {}, "", 1);
    for (int i = 0; i < 10; ++i)
        store.add(run, {{"writer", environment_variable("HONE_WRITER").value()}, {"i", i}}, timed(9), 0);
}

TEST_CASE("dying in a transaction" * doctest::skip())
{
    const Connection database = open_database_to_write(default_store_path());
    database.atomically([&] {
        database.execute("UPDATE results SET status = 'torn'");
        sqlite3_db_cacheflush(database.handle());
        std::raise(SIGKILL);
    });
}

TEST_CASE("processes share a database on a cluster's file system, whether it is new or was brought there")
{
    for (const std::string& features : poor_features) {
        for (const bool is_new : {true, false}) {
            INFO(features, is_new ? ", new" : ", brought");
            const ScratchFolder folder;
            if (!is_new) {
                store_on_local_disk(folder);
                CHECK_CONTAINS(run_command(on_poor(folder, features, hone_command(folder, {"best"})), 30).out,
                               "block=2");
            }
            std::vector<std::future<CommandResult>> writers;
            for (const int writer : {0, 1, 2})
                writers.push_back(std::async(std::launch::async, [&, writer] {
                    return run_case(folder, features, "adding ten results", writer);
                }));
            for (auto& writer : writers)
                CHECK_CONTAINS(writer.get().out, "1 passed");
            CHECK(
                run_command(on_poor(folder, features, hone_command(folder, {"best"})), 30).exit.is_success());
            // The header says that there is no write-ahead log, which other machines could not share.
            CHECK(read_file(folder / "hone.db").at(18) == 1);
            CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
            CHECK(results_in(folder) == (is_new ? 30 : 32));
        }
    }
}

TEST_CASE("what a killed writer left half done is undone on a cluster's file system")
{
    for (const std::string features : {"locks", "mmap"}) {
        INFO(features);
        const ScratchFolder folder;
        store_on_local_disk(folder);
        REQUIRE(run_case(folder, features, "dying in a transaction").exit.signal == SIGKILL);
        REQUIRE(read_file(folder / "hone.db").find("torn") != std::string::npos);
        CHECK(std::filesystem::remove(folder / "hone.db.lock") == (features == "locks"));
        CHECK_CONTAINS(run_command(on_poor(folder, features, hone_command(folder, {"best"})), 30).out,
                       "block=2");
        CHECK(results_in(folder) == 2);
    }
}

TEST_CASE("a newer database on a cluster's file system is refused and left as it was")
{
    const ScratchFolder folder;
    store_on_local_disk(folder);
    const std::string newer = read_file(folder / "hone.db").replace(63, 1, "\x7f");
    folder.write("hone.db", newer);
    for (const std::string& features : poor_features) {
        CHECK_CONTAINS(run_case(folder, features, "adding ten results").out, "newer Hone");
        CHECK((read_file(folder / "hone.db") == newer));
    }
}

TEST_CASE("a lock folder that was left behind is named")
{
    const ScratchFolder folder;
    store_on_local_disk(folder);
    std::filesystem::create_directory(folder / "hone.db.lock");
    const Connection database(uri_of(folder / "hone.db", "?vfs=unix-dotfile"), SQLITE_OPEN_READWRITE,
                              folder / "hone.db");
    sqlite3_busy_timeout(database.handle(), 0);
    CHECK_CONTAINS(error_of<MachineError>([&] { database.execute("PRAGMA user_version"); }),
                   "remove the folder " + (folder / "hone.db.lock").string());
}

}  // namespace
}  // namespace hone::detail
