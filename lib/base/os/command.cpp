#include "base/os/command.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>
#include <poll.h>

#include "base/os/process.hpp"
#include "base/os/system.hpp"
#include "base/stopwatch.hpp"

namespace hone::detail {

std::string Exit::to_string() const
{
    return signal != 0 ? fmt::format("signal {} ({})", signal, ::strsignal(signal))
                       : fmt::format("exit code {}", code);
}

CommandResult run_command(const Command& command, double limit_seconds)
{
    auto [out, out_end] = make_pipe();
    auto [err, err_end] = make_pipe();
    Process process(command, {out_end.get(), err_end.get()});
    out_end = Descriptor();
    err_end = Descriptor();

    CommandResult result;
    const Stopwatch running;
    const auto left_ms = [&] {
        return static_cast<int>(std::clamp(limit_seconds * 1000 - running.elapsed_ms(), 0.0, 1e9));
    };
    while ((out.is_open() || err.is_open()) && left_ms() > 0) {
        std::array<pollfd, 2> watched{{{out.get(), POLLIN, 0}, {err.get(), POLLIN, 0}}};
        ::poll(watched.data(), watched.size(), std::min(left_ms(), 100));
        if (out.is_open() && !drain_pipe(out, result.out))
            out = Descriptor();
        if (err.is_open() && !drain_pipe(err, result.err))
            err = Descriptor();
        // A program that prints without end is stopped before it exhausts memory.
        if (result.out.size() + result.err.size() > std::size_t{1} << 30 || was_interrupted())
            limit_seconds = 0;
    }
    const auto exit = process.finish(left_ms());
    result.timed_out = !exit;
    result.exit = exit.value_or(Exit{.signal = 9});
    return result;
}

}  // namespace hone::detail
