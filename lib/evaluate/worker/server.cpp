#include "evaluate/worker/server.hpp"

#include <cstdio>

#include <fmt/format.h>

#include "backend/opencl/build.hpp"
#include "backend/opencl/devices.hpp"
#include "backend/opencl/driver.hpp"
#include "backend/opencl/signature.hpp"
#include "base/os/file.hpp"
#include "base/os/process.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "evaluate/worker/measurer.hpp"
#include "evaluate/worker/precompile.hpp"

namespace hone::detail {
namespace {

/// A number that no driver's cache has seen.
std::string unseen_number()
{
    return std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
}

/// Needs the driver's headers and its library of built-in functions, and is in no cache.
Program trivial_program()
{
    return {std::make_shared<std::string>(fmt::format(
        "kernel void probe(global ulong* out) {{ out[get_global_id(0)] = {}UL + (ulong)sqrt((float)*out); }}",
        unseen_number()))};
}

Reply refusal(Status status, std::string message, Blame blame = Blame::configuration)
{
    return {.outcome = failure(status, std::move(message)), .blame = blame};
}

Reply explain(const ClError& error, bool is_launch)
{
    const cl_int code = error.code();
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        return refusal(Status::over_limits, error.what(), Blame::unclear);
    if (is_launch) {
        const bool is_limit = code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE ||
                              code == CL_OUT_OF_RESOURCES;
        return refusal(is_limit ? Status::over_limits : Status::launch_error, error.what());
    }
    // After a wild write, NVIDIA refuses even a new context in this process.
    Reply reply =
        refusal(Status::crashed, fmt::format("the context was lost: {}", error.what()), Blame::unclear);
    reply.must_restart = true;
    return reply;
}

class Server {
public:
    explicit Server(Channel& channel) : channel_(channel) {}

    Reply answer(Request request)
    {
        const bool is_set_up = std::holds_alternative<request::SetUp>(request);
        Reply reply = attempt(std::move(request));
        // A driver that has lost its headers or its library finds fault with every source, in the usual
        // words.
        const bool is_build = reply.outcome.status == Status::compile_error || (is_set_up && !reply.is_ok());
        const bool blames_source = reply.blame == Blame::configuration || reply.blame == Blame::campaign;
        if (is_build && blames_source && reply.outcome.message != last_source_error_) {
            beat(Phase::compiling);
            if (build_program(device_.value(), trivial_program()).is_ok())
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
            return std::visit([this](auto& chosen) { return handle(std::move(chosen)); }, request);
        } catch (const BadSignature& error) {
            return refusal(Status::launch_error, error.what(), Blame::signature);
        } catch (const InputError& error) {
            return refusal(Status::launch_error, error.what(), Blame::campaign);
        } catch (const OverLimits& error) {
            return refusal(Status::over_limits, error.what());
        } catch (const LaunchRefused& error) {
            return explain(error, true);
        } catch (const ClError& error) {
            Reply reply = explain(error, is_load);
            reply.blame = is_load ? Blame::unclear : reply.blame;
            return reply;
        } catch (const std::bad_alloc&) {
            return refusal(Status::crashed, "a worker ran out of memory", Blame::unclear);
        } catch (const std::exception& error) {
            return refusal(Status::crashed, error.what(), Blame::machine);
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

    static Reply handle(request::ListDevices)
    {
        Reply reply;
        reply.devices = describe_all_devices();
        reply.notices = find_driver_faults();
        return reply;
    }

    Reply handle(request::Open open)
    {
        has_guards_ = open.has_guards;
        runner_.emplace(device_.emplace(open_device(open.device_index)),
                        [this](Phase phase) { beat(phase); });
        // At its first build LLVM sets a handler that hides SIGXFSZ. PoCL then goes on with a file that is
        // cut short, and fails later as if the kernel were at fault.
        if (enforce_file_size_limit()) {
            std::ignore = build_program(*device_, trivial_program());
            enforce_file_size_limit();
        }
        return {.devices = {device_->info}};
    }

    Reply handle(request::Probe)
    {
        const Plan plan{.arguments = {{.name = "out", .type = {Scalar::u64}, .shape = {1}}},
                        .programs = {trivial_program()},
                        .launches = {{.kernel = "probe", .arguments = {0}, .global = {1}}}};
        beat(Phase::compiling);
        const std::array programs{build_or_throw(device_.value(), plan.programs[0])};
        Executable executable(*device_, plan, programs);
        const cl::Buffer out = make_buffer(*device_, sizeof(cl_ulong), "out");
        executable.bind(0, out());
        runner_->run_first(executable);
        return {};
    }

    Reply handle(const request::Compile& compile)
    {
        const DriverTraits& driver = driver_traits(device_.value().info);
        std::string options = signature_option;
        // A build that the driver finds in its cache logs nothing.
        if (compile.is_verbose && !driver.verbose_option.empty())
            options += fmt::format(" {} -DHONE_UNCACHED={}", driver.verbose_option, unseen_number());
        beat(Phase::compiling);
        const Build build = build_program(*device_, compile.program, options);
        last_built_ = build.program;
        if (build.is_ok()) {
            Bytes binary = driver.hands_over_binaries ? binary_of(build.program, device_->device) : Bytes{};
            return {.compiled = {std::move(binary), compile.is_verbose ? build.log : ""}};
        }
        if (!driver.over_limits_text.empty() && contains(build.log, driver.over_limits_text))
            return refusal(Status::over_limits, build.explanation());
        // A compiler that finds fault with the source says "error:". One that lacks disk or memory may not.
        const bool is_diagnosed = build.code == CL_INVALID_BUILD_OPTIONS ||
                                  (contains(build.log, "error:") && !shortage_in(build.log));
        return refusal(Status::compile_error, build.explanation(),
                       is_diagnosed ? Blame::configuration : Blame::unclear);
    }

    Reply handle(request::Precompile asked)
    {
        return {.must_restart = !precompile(device_.value(), *runner_, std::move(asked.plan), asked.program,
                                            last_built_)};
    }

    Reply handle(request::SetUp setup)
    {
        return measurer_.emplace(device_.value(), *runner_, std::move(setup), has_guards_)
            .compute_reference();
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
    std::optional<DeviceContext> device_;
    std::optional<Runner> runner_;
    std::optional<Measurer> measurer_;
    cl::Program last_built_;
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
