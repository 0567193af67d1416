#pragma once

#include <functional>
#include <memory>
#include <span>
#include <variant>

#include "hone/device.hpp"
#include "problem/evaluator.hpp"
#include "timing/stop_rule.hpp"

namespace hone::detail {

/// A build as it passes from a compile worker to a measuring one.
struct Compiled {
    Bytes binary;  ///< empty where the driver's disk cache carries it
    std::string log;
};

/// What the pool asks of a worker. Each request gets any number of heartbeats, then one reply.
namespace request {

struct ListDevices {};

struct Open {
    int device_index = 0;
    bool has_guards = true;
};

/// Builds and runs a trivial kernel, to learn whether the machine still can.
struct Probe {};

struct Compile {
    Program program;
    bool is_verbose = false;
};

/// Has the driver finish compiling the program just built, for the work-group sizes of this plan.
struct Prime {
    Plan plan;
    std::size_t program = 0;
};

struct SetUp {
    std::shared_ptr<const Workload> workload;
    MeasureSettings settings;
    Named<Array> known_reference;  ///< what an earlier worker got from `workload->reference`
};

/// Puts a candidate in a slot, and empties the later slots. A race fills several.
struct Load {
    std::size_t slot = 0;
    Plan plan;
    std::vector<Compiled> programs;
};

struct Check {
    std::size_t slot = 0;
    bool is_thorough = false;  ///< try every poison, even if the kernel is slow
    KeepArrays keep_arrays = KeepArrays::never;
};

struct Time {
    std::size_t slot = 0;
    StopRule rule;
    std::optional<int> warmup;
};

struct Observe {
    std::size_t slot = 0;
};

}  // namespace request

using Request =
    std::variant<request::ListDevices, request::Open, request::Probe, request::Compile, request::Prime,
                 request::SetUp, request::Load, request::Check, request::Time, request::Observe>;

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

    [[nodiscard]] bool is_ok() const { return outcome.is_ok(); }
};

[[nodiscard]] Bytes encode(const Request& request);
[[nodiscard]] Bytes encode(const Reply& reply);

/// These throw Error on bytes that are no message.
[[nodiscard]] Request decode_request(std::span<const std::byte> bytes);
[[nodiscard]] Reply decode_reply(std::span<const std::byte> bytes);

}  // namespace hone::detail
