#pragma once

#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "hone/device.hpp"
#include "plan/description.hpp"
#include "plan/evaluator.hpp"
#include "plan/timing/stop_rule.hpp"

namespace hone::detail {

/// A build of several programs in one.
struct MergedBuild {
    std::string key;
    Program program;
    Bytes binary;
};

struct MergedPart {
    std::shared_ptr<const MergedBuild> whole;
    std::size_t index = 0;
};

/// A build as it passes from a compile worker to a measuring one.
struct Compiled {
    Bytes binary;  ///< empty where the driver's disk cache carries it
    std::string log;
    std::optional<MergedPart> part;  ///< in place of the binary, if it was not built alone
};

/// How hard a check tries. Each does what the one before does, and more.
enum class Rigor : std::uint8_t {
    quick,     ///< one poison; as `thorough` for a kernel so short that more runs cost nothing
    thorough,  ///< every poison, and a run on what the run before left
    final,     ///< a run on what other inputs left, and many more to catch a fault that shows now and then
};

/// What the pool asks of a worker. Each request gets any number of heartbeats, then one reply.
namespace request {

struct ListDevices {
    std::string backend;
};

struct Open {
    Device device;
    bool has_guards = true;
    bool only_compiles = false;
};

/// Builds and runs a trivial kernel, to learn whether the machine still can.
struct Probe {};

struct Compile {
    Program program;
    bool is_verbose = false;
};

/// Builds programs that differ only in their defines as one. The reply holds the first part, or none if the
/// back end declines.
struct CompileMerged {
    std::vector<Program> programs;
    std::vector<std::string> kernels;  ///< those that will be launched
};

struct Describe {
    Program program;
    std::string kernel;
};

/// Has the driver finish compiling the program just built, for the work-group sizes of this plan.
struct Precompile {
    Plan plan;
    std::size_t program = 0;
    std::optional<std::size_t> part;  ///< of a merged build
};

/// Drops the workload, so that the next one is never in memory beside it.
struct TearDown {};

struct SetUp {
    std::shared_ptr<const Workload> workload;
    MeasureSettings settings;
    Named<Array> known_reference;   ///< what an earlier worker got from `workload->reference`
    std::vector<Argument> results;  ///< of some candidate, to prepare for
};

/// Puts a candidate in a slot, and empties the later slots. A race fills several.
struct Load {
    std::size_t slot = 0;
    Plan plan;
    std::vector<Compiled> programs;
};

struct Check {
    std::size_t slot = 0;
    Rigor rigor = Rigor::quick;
    KeepArrays keep_arrays = KeepArrays::never;
};

struct Time {
    std::size_t slot = 0;
    StopRule rule;
    std::optional<int> warmup;
    /// A short kernel's sample may be the mean of several runs, and a very slow one's the checked run.
    bool may_cut_short = false;
};

struct Observe {
    std::size_t slot = 0;
};

/// Checks what the slot's timed or observed runs have left.
struct Inspect {
    std::size_t slot = 0;
    KeepArrays keep_arrays = KeepArrays::never;
};

}  // namespace request

using Request =
    std::variant<request::ListDevices, request::Open, request::Probe, request::Compile, request::Precompile,
                 request::SetUp, request::Load, request::Check, request::Time, request::Observe,
                 request::Inspect, request::TearDown, request::CompileMerged, request::Describe>;

/// What a worker is doing, which decides how long it may stay silent.
enum class Phase : std::uint8_t { working, compiling, running };

using Heartbeat = std::function<void(Phase)>;

/// Heartbeats of one phase are at least this far apart, so that they do not disturb short kernels.
inline constexpr double heartbeat_gap_ms = 50;

/// Whose fault a failure is.
enum class Blame : std::uint8_t {
    configuration,
    signature,  ///< the campaign's `args`, unless they fit other configurations
    campaign,   ///< its inputs or reference
    unclear,    ///< perhaps an earlier configuration's or the machine's: a fresh worker will tell
    outside,    ///< something else killed the worker
    machine,
};

struct Reply {
    std::optional<Phase> heartbeat;  ///< if set, this is not yet the reply
    Outcome outcome;
    Blame blame = Blame::configuration;
    bool must_restart = false;  ///< the process can no longer be trusted
    std::vector<Device> devices;
    Compiled compiled;
    Named<Array> outputs;
    Named<Array> expected;
    std::vector<std::string> notices;
    ProgramDescription description;

    [[nodiscard]] static Reply failed(Status status, std::string message, Blame blame = Blame::configuration)
    {
        return {.outcome = failure(status, std::move(message)), .blame = blame};
    }

    [[nodiscard]] bool is_ok() const { return outcome.is_ok(); }
};

/// A message's large arrays, which follow it one by one so that neither end copies them. Where none are
/// asked for, they are part of the message.
using Attachments = std::vector<std::span<const std::byte>>;
using NextAttachment = std::function<Bytes()>;

[[nodiscard]] Bytes encode(const Request& request, Attachments* attachments = nullptr);
[[nodiscard]] Bytes encode(const Reply& reply);

/// These throw Error on bytes that are no message.
[[nodiscard]] Request decode_request(std::span<const std::byte> bytes, const NextAttachment& next = {});
[[nodiscard]] Reply decode_reply(std::span<const std::byte> bytes);

}  // namespace hone::detail
