#include <cstring>
#include <thread>

#include <unistd.h>

#include "base/os/channel.hpp"
#include "base/os/command.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

TEST_CASE("a command gives its output and how it ended")
{
    const auto result =
        run_command({{"sh", "-c", "echo $WORD; echo aside >&2; exit 3"}, {{"WORD", "a b"}}}, 60);
    CHECK(result.out == "a b\n");
    CHECK(result.err == "aside\n");
    CHECK(result.exit.code == 3);
    CHECK_CONTAINS(run_command({{"sh", "-c", "kill -SEGV $$"}}, 60).exit.to_string(), "signal 11");
    CHECK(run_command({{"sleep", "100"}}, 0.05).timed_out);
    CHECK_CONTAINS(error_of<MachineError>([] { return run_command({{"no-such-program"}}, 1); }),
                   "no-such-program");
}

TEST_CASE("a program whose loader cuts the list of drivers" * doctest::skip())
{
    const auto seen = [] { return run_command({{"printenv", "OCL_ICD_FILENAMES"}}, 60).out; };
    char* list = std::getenv("OCL_ICD_FILENAMES");
    REQUIRE(list != nullptr);
    list[std::strcspn(list, ":")] = '\0';
    CHECK(seen() == "first.so:second.so\n");
    setenv("OCL_ICD_FILENAMES", "first.so", 1);
    CHECK(seen() == "first.so\n");
}

TEST_CASE("a child sees every driver of the environment, unless the program chose otherwise")
{
    const auto result = run_command({{build_path("test/test-os").string(), "--no-skip",
                                      "--test-case=a program whose loader cuts the list of drivers"},
                                     {{"OCL_ICD_FILENAMES", "first.so:second.so"}}},
                                    60);
    CHECK_CONTAINS(result.out, "1 passed");
    CHECK(result.exit.is_success());
}

TEST_CASE("a channel carries a message larger than its buffers, and notices its end")
{
    auto [near, far_end] = Channel::make_pair();
    const Bytes sent(20 << 20, std::byte{7});
    std::thread sender(
        [&sent, end = std::move(far_end)]() mutable { std::ignore = Channel(std::move(end)).send(sent); });
    Bytes got;
    CHECK(near.receive(got) == Transfer::done);
    sender.join();
    CHECK(std::memcmp(got.data(), sent.data(), sent.size()) == 0);
    CHECK(near.receive(got) == Transfer::closed);
    CHECK(near.send(sent) == Transfer::closed);
}

TEST_CASE("a channel gives up when told to, and believes no garbled length")
{
    auto [near, far_end] = Channel::make_pair();
    Bytes got;
    CHECK(near.receive(got, [] { return false; }) == Transfer::gave_up);
    REQUIRE(::write(far_end.get(), "\xff\xff\xff\xff\xff\xff\xff\x7f garbage", 16) == 16);
    CHECK(near.receive(got) == Transfer::closed);
}

TEST_CASE("a file that cannot be read or written is named with the reason")
{
    const ScratchFolder folder;
    CHECK(read_file(folder.write("a", "text")) == "text");
    CHECK_CONTAINS(error_of([&] { return read_file(folder / "b"); }), "b: No such file");
    CHECK_CONTAINS(error_of([&] { return read_file(folder.path()); }), "Is a directory");
    CHECK_CONTAINS(error_of<MachineError>([] { write_file("/dev/full", "x"); }), "No space left");
}

}  // namespace
}  // namespace hone::detail
