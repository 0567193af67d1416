#include "evaluate/worker/server.hpp"

#include <cstdio>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "base/os/file.hpp"
#include "base/os/process.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "evaluate/worker/measurer.hpp"
#include "evaluate/worker/precompile.hpp"

namespace hone::detail {
namespace {

/// A number that no driver's cache has seen.
std::uint64_t unseen_number()
{
    return std::chrono::system_clock::now().time_since_epoch().count();
}

Reply explain(const DeviceError& error, bool is_launch)
{
    if (error.cause() == DeviceError::Cause::out_of_memory)
        return Reply::failed(Status::over_limits, error.what(), Blame::unclear);
    if (is_launch)
        return Reply::failed(error.cause() == DeviceError::Cause::over_limits ? Status::over_limits
                                                                              : Status::launch_error,
                             error.what());
    // After a wild write, NVIDIA refuses even a new context in this process.
    Reply reply =
        Reply::failed(Status::crashed, fmt::format("the context was lost: {}", error.what()), Blame::unclear);
    reply.must_restart = true;
    return reply;
}

class Server {
public:
    explicit Server(Channel& channel) : channel_(channel) {}

    Reply answer(Request request)
    {
        const bool is_set_up = std::holds_alternative<request::SetUp>(request);
        // Its parts are then built one by one, which tells whose fault it was.
        if (std::holds_alternative<request::CompileMerged>(request))
            return attempt(std::move(request));
        Reply reply = attempt(std::move(request));
        // A driver that has lost its headers or its library finds fault with every source, in the usual
        // words.
        const bool is_build = reply.outcome.status == Status::compile_error || (is_set_up && !reply.is_ok());
        const bool blames_source = reply.blame == Blame::configuration || reply.blame == Blame::campaign;
        if (is_build && blames_source && reply.outcome.message != last_source_error_) {
            beat(Phase::compiling);
            if (build_probe().module)
                last_source_error_ = reply.outcome.message;
            else
                reply.blame = Blame::unclear;
        }
        return reply;
    }

private:
    /// Turns whatever goes wrong into a reply.
    Reply attempt(Request request)
    {
        phase_ = Phase::working;
        const bool is_load = std::holds_alternative<request::Load>(request);
        try {
            return std::visit([&](auto& chosen) { return handle(std::move(chosen)); }, request);
        } catch (const BadSignature& error) {
            return Reply::failed(Status::launch_error, error.what(), Blame::signature);
        } catch (const InputError& error) {
            return Reply::failed(Status::launch_error, error.what(), Blame::campaign);
        } catch (const OverLimits& error) {
            return Reply::failed(Status::over_limits, error.what());
        } catch (const LaunchRefused& error) {
            return explain(error, true);
        } catch (const DeviceError& error) {
            Reply reply = explain(error, is_load);
            reply.blame = is_load ? Blame::unclear : reply.blame;
            return reply;
        } catch (const std::bad_alloc&) {
            return Reply::failed(Status::crashed, "a worker ran out of memory", Blame::unclear);
        } catch (const std::exception& error) {
            return Reply::failed(Status::crashed, error.what(), Blame::machine);
        }
    }

    void beat(Phase phase)
    {
        if (phase == phase_ && since_beat_.elapsed_ms() < heartbeat_gap_ms)
            return;
        phase_ = phase;
        since_beat_ = {};
        std::ignore = channel_.send(encode(Reply{.heartbeat = phase}));
    }

    [[nodiscard]] Backend& backend() const { return runner_.value().backend(); }

    [[nodiscard]] BuildResult build_probe() const
    {
        return backend().build(backend().probe_program(unseen_number()), "", {});
    }

    static Reply handle(const request::ListDevices& list)
    {
        const BackendKind& kind = backend_kind(list.backend);
        return {.devices = kind.list_devices(), .notices = kind.find_faults()};
    }

    Reply handle(const request::Open& open)
    {
        has_guards_ = open.has_guards;
        backend_ = backend_kind(open.device.backend).open(open.device);
        if (!open.only_compiles)
            backend_->prepare_to_run();
        runner_.emplace(*backend_, [this](Phase phase) { beat(phase); });
        // At its first build LLVM sets a handler that hides SIGXFSZ. PoCL then goes on with a file that is
        // cut short, and fails later as if the kernel were at fault.
        if (enforce_file_size_limit()) {
            std::ignore = build_probe();
            enforce_file_size_limit();
        }
        return {.devices = {backend_->device()}};
    }

    Reply handle(request::Probe)
    {
        const Plan plan{.arguments = {{.name = "out", .type = {Scalar::u64}, .shape = {1}}},
                        .programs = {Program{}},
                        .launches = {{.kernel = "probe", .arguments = {0}, .global = {1}}}};
        beat(Phase::compiling);
        const BuildResult build = build_probe();
        if (!build.module)
            throw Error(
                fmt::format("a kernel does not build on {}:\n{}", backend().device().name, build.log));
        Executor executor(plan, {build.module});
        const auto out = backend().allocate(plan.arguments[0], 0);
        executor.bind_memory(0, out->handle());
        runner_->run_first(executor);
        return {};
    }

    Reply handle(const request::Compile& compile)
    {
        const DriverTraits& driver = driver_traits(backend().device());
        std::string options;
        // A build that the driver finds in its cache logs nothing.
        if (compile.is_verbose && !driver.verbose_option.empty())
            options = fmt::format("{} -DHONE_UNCACHED={}", driver.verbose_option, unseen_number());
        beat(Phase::compiling);
        const BuildResult build = backend().build(compile.program, options, {});
        last_built_ = build.module;
        if (build.module) {
            Bytes binary = driver.hands_over_binaries ? build.module->binary() : Bytes{};
            return {.compiled = {std::move(binary), compile.is_verbose ? build.log : ""}};
        }
        if (!driver.over_limits_text.empty() && contains(build.log, driver.over_limits_text))
            return Reply::failed(Status::over_limits, build.log);
        // A compiler that finds fault with the source says "error:". One that lacks disk or memory may not.
        const bool is_diagnosed =
            build.has_bad_options || (contains(build.log, "error:") && !shortage_in(build.log));
        return Reply::failed(Status::compile_error, build.log,
                             is_diagnosed ? Blame::configuration : Blame::unclear);
    }

    Reply handle(const request::CompileMerged& asked)
    {
        std::optional<Program> merged = backend().merge(asked.programs, asked.kernels);
        if (!merged)
            return {};
        Reply reply = handle(request::Compile{*merged});
        if (!reply.is_ok())
            return reply;
        if (!last_built_->part(0))
            return {};
        MergedBuild whole{merged->key(), *merged, std::move(reply.compiled.binary)};
        return {.compiled = {.part = MergedPart{std::make_shared<const MergedBuild>(std::move(whole))}}};
    }

    Reply handle(const request::Describe& asked)
    {
        beat(Phase::compiling);
        return {.description = backend().describe(asked.program, asked.kernel)};
    }

    Reply handle(request::Precompile asked)
    {
        const auto built = asked.part ? last_built_->part(*asked.part) : last_built_;
        return {.must_restart = !precompile(*runner_, std::move(asked.plan), asked.program, built)};
    }

    Reply handle(request::SetUp setup)
    {
        return measurer_.emplace(*runner_, std::move(setup), has_guards_).compute_reference();
    }

    Reply handle(request::TearDown)
    {
        measurer_.reset();
        return {};
    }

    Reply handle(request::Inspect inspect) { return measurer_.value().inspect(inspect); }
    Reply handle(request::Load load) { return measurer_.value().load(std::move(load)); }
    Reply handle(request::Check check) { return measurer_.value().check(check); }
    Reply handle(request::Time time) { return measurer_.value().time(time); }
    Reply handle(request::Observe observe) { return measurer_.value().observe(observe); }

    Channel& channel_;
    Phase phase_ = Phase::working;
    Stopwatch since_beat_;
    bool has_guards_ = true;
    std::unique_ptr<Backend> backend_;
    std::optional<Runner> runner_;
    std::optional<Measurer> measurer_;
    std::shared_ptr<const Module> last_built_;
    std::string last_source_error_;  ///< after which a trivial program still built
};

std::optional<Request> next_request(Channel& channel)
{
    Bytes message;
    if (channel.receive(message) != Transfer::done)
        return std::nullopt;
    return decode_request(message, [&] {
        Bytes attachment;
        return channel.receive(attachment) == Transfer::done ? std::move(attachment) : Bytes{};
    });
}

}  // namespace

void serve(Channel& channel)
{
    Server server(channel);
    while (auto request = next_request(channel)) {
        const Reply reply = server.answer(std::move(*request));
        std::fflush(stdout);
        if (channel.send(encode(reply)) != Transfer::done)
            return;
    }
}

}  // namespace hone::detail
