#include "evaluate/pool/worker_link.hpp"

#include <algorithm>
#include <csignal>

#include <fmt/format.h>

#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "evaluate/pool/install_layout.hpp"

namespace hone::detail {
namespace {

double limit_seconds(Phase phase, const Limits& limits)
{
    // Copying and comparing are Hone's own work, and take this long only if the driver has hung.
    constexpr double working_seconds = 300;
    return phase == Phase::running     ? limits.run_seconds
           : phase == Phase::compiling ? limits.compile_seconds
                                       : working_seconds;
}

Reply timeout_in(Phase phase, const Limits& limits)
{
    const double seconds = limit_seconds(phase, limits);
    if (phase == Phase::working)
        return Reply::failed(Status::timeout, fmt::format("the driver did not answer for {} s", seconds),
                             Blame::unclear);
    const bool is_run = phase == Phase::running;
    if (is_run && limits.may_compile_in_run)
        return Reply::failed(
            Status::timeout,
            fmt::format("the first run, in which the driver may compile, passed its limit of "
                        "{:g} s (timeouts.compile_seconds and run_seconds)",
                        seconds));
    return Reply::failed(Status::timeout,
                         fmt::format("the {} passed its limit of {:.3g} s (timeouts.{}_seconds)",
                                     is_run ? "kernel" : "build", seconds, is_run ? "run" : "compile"));
}

Reply ask_for_devices(const std::string& backend, const std::vector<std::string>& launcher)
{
    WorkerPauser pauser;
    for (int attempt = 1;; ++attempt) {
        Reply reply =
            WorkerLink({launcher}, pauser, [] { return false; }).call(request::ListDevices{backend}, {});
        if (reply.is_ok())
            return reply;
        if (reply.blame != Blame::outside || attempt == 10)
            throw MachineError(fmt::format("cannot list the {} devices: {}",
                                           backend == "opencl" ? "OpenCL" : backend, reply.outcome.message));
    }
}

}  // namespace

std::string worker_path()
{
    if (const auto chosen = environment_variable("HONE_WORKER"))
        return *chosen;
    // In a build folder, then as installed from the program's folder and from the library's.
    const auto folder = own_folder();
    for (const char* place :
         {".", "../tools", "../../tools", HONE_WORKER_FROM_BINDIR, HONE_WORKER_FROM_LIBDIR}) {
        std::error_code ignored;
        if (const auto path = folder / place / "hone-worker"; std::filesystem::exists(path, ignored))
            return path.lexically_normal();
    }
    throw MachineError(
        fmt::format("hone-worker is not installed with {}; set HONE_WORKER to its path", folder.string()));
}

WorkerLink::WorkerLink(Command command, WorkerPauser& pauser, std::function<bool()> is_abandoned)
    : pauser_(pauser), is_abandoned_(std::move(is_abandoned))
{
    command.arguments.insert(command.arguments.end(),
                             {worker_path(), HONE_VERSION, std::to_string(own_process_id())});
    auto [channel, far_end] = Channel::make_pair();
    auto [output, output_end] = make_pipe();
    process_.emplace(command, std::vector{output_end.get(), output_end.get(), far_end.get()});
    channel.watch_output(std::move(output));
    channel_ = std::move(channel);
    pauser_.enter(process_id());
}

WorkerLink::~WorkerLink()
{
    end(0);
}

std::optional<Exit> WorkerLink::end(int grace_ms)
{
    is_usable_ = false;
    if (!std::exchange(has_left_, true))
        pauser_.leave(process_id());
    return process_->finish(grace_ms);
}

Reply WorkerLink::explain_death(std::string_view who)
{
    const auto exit = end(2000);
    std::string message =
        fmt::format("{} ended with {}", who, exit ? exit->to_string() : "a garbled message");
    const std::string printed = take_output();
    constexpr std::size_t shown_bytes = 1000;
    if (const auto last_words =
            trim(std::string_view(printed).substr(printed.size() - std::min(printed.size(), shown_bytes)));
        !last_words.empty())
        message += fmt::format(":\n{}", last_words);
    const int signal = exit ? exit->signal : 0;
    if (signal == SIGXFSZ)
        return Reply::failed(Status::crashed, message + "; raise the limit on a file's size (ulimit -f)",
                             Blame::machine);
    const bool is_outside = signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
    return Reply::failed(Status::crashed, message, is_outside ? Blame::outside : Blame::unclear);
}

Reply WorkerLink::call(const Request& request, const Limits& limits, const std::function<void()>& on_long_run)
{
    Phase phase = Phase::working;
    double spent_ms = 0;
    Stopwatch tick;
    const KeepWaiting keep_waiting = [&] {
        // Time in which the worker was paused, or this process was suspended, is not held against it.
        spent_ms += pauser_.is_paused(process_id()) ? 0 : std::min(tick.elapsed_ms(), 250.0);
        tick = {};
        if (on_long_run && phase == Phase::running && spent_ms > 100)
            on_long_run();
        return spent_ms < limit_seconds(phase, limits) * 1000 + heartbeat_gap_ms && !is_abandoned_();
    };

    Bytes message;
    Attachments attachments;
    Transfer transfer = channel_->send(encode(request, &attachments), keep_waiting);
    for (const auto attachment : attachments)
        if (transfer == Transfer::done)
            transfer = channel_->send(attachment, keep_waiting);
    while (transfer == Transfer::done &&
           (transfer = channel_->receive(message, keep_waiting)) == Transfer::done) {
        Reply reply;
        try {
            reply = decode_reply(message);
        } catch (const Error&) {
            break;
        }
        if (!reply.heartbeat) {
            is_usable_ = !reply.must_restart;
            return reply;
        }
        phase = *reply.heartbeat;
        spent_ms = 0;
        tick = {};
        if (is_abandoned_())
            transfer = Transfer::gave_up;
    }
    if (transfer != Transfer::gave_up)
        return explain_death(std::holds_alternative<request::Compile>(request) ? "the compiler"
                                                                               : "the worker");
    end(0);
    if (is_abandoned_())
        throw Abandoned();
    return timeout_in(phase, limits);
}

std::vector<Device> discover_devices(const std::vector<std::string>& launcher, const std::string& backend)
{
    return ask_for_devices(backend, launcher).devices;
}

std::string explain_missing_devices(const std::string& backend)
{
    std::string text;
    for (const std::string& fault : ask_for_devices(backend, {}).notices)
        text += "\n" + fault;
    return text;
}

}  // namespace hone::detail
