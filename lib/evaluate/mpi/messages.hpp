#pragma once

#include <exception>
#include <variant>

#include "hone/device.hpp"
#include "plan/evaluator.hpp"

// What rank 0 and the other ranks tell each other. Before any of it, each sends rank 0 its version as text.

namespace hone::detail {

/// An exception on its way to another rank.
struct Trouble {
    bool is_bad_input = false;
    std::string message;

    /// The one being handled.
    [[nodiscard]] static Trouble current();
    /// An InputError or a MachineError.
    [[nodiscard]] std::exception_ptr as_exception() const;
};

/// What a rank has to offer.
struct RankProfile {
    std::string host;
    std::vector<Device> devices;
    std::optional<Trouble> trouble;  ///< why it has none
    /// The variables that hide GPUs. Where they differ, one index is not one device.
    std::string visibility;
    std::vector<int> cores;
    std::size_t usable_cores = 1;  ///< fewer than `cores` under a quota
    std::uint64_t memory_bytes = 0;
    std::size_t unbound_cores = 0;  ///< if mpirun bound it, how many its host has
};

/// A rank's part in the work on one model of device.
struct RankShare {
    int rank = 0;
    std::vector<Device> devices;
    std::size_t compilers = 1;
    std::string timing_lock;  ///< if it shares a device, the name of a temporary file to take turns by
};

/// From rank 0.
namespace directive {

struct Dismiss {
    int exit_status = 0;
};

struct Survey {
    std::string device;  ///< a selector
};

/// Every Open and Cancel begins an epoch, by which late answers are known.
struct Open {
    std::uint64_t epoch = 0;
    RankShare share;
};

struct Cancel {
    std::uint64_t epoch = 0;
};

struct Close {};

struct Run {
    Job job;  ///< its workload stays behind
    std::uint64_t workload_id = 0;
    MeasureSettings settings;
};

/// Follows the first Run of a workload, so that compiling need not wait for the data.
struct Deliver {
    std::uint64_t workload_id = 0;
    std::optional<Trouble> trouble;  ///< why there is no workload
    Workload workload;
};

struct Forget {
    std::uint64_t workload_id = 0;
};

}  // namespace directive

/// Dismiss stays first, so that a rank of another version can still be sent home.
using Directive = std::variant<directive::Dismiss, directive::Survey, directive::Open, directive::Cancel,
                               directive::Close, directive::Run, directive::Deliver, directive::Forget>;

struct CapacityChange {
    std::size_t capacity = 0;
};

struct Interruption {};

/// To rank 0. A rank's last message is not one of these, but empty.
struct Answer {
    std::uint64_t epoch = 0;
    std::variant<RankProfile, CapacityChange, JobResult, Trouble, Interruption> content;
};

[[nodiscard]] std::shared_ptr<const Bytes> pack(const Directive& directive);
[[nodiscard]] std::shared_ptr<const Bytes> pack(const Answer& answer);
/// A Deliver of this workload, which is made if need be, and not copied on the way.
[[nodiscard]] std::shared_ptr<const Bytes> pack_delivery(const SharedWorkload& workload);

/// This build's version, as it is sent.
[[nodiscard]] std::shared_ptr<const Bytes> packed_version();

}  // namespace hone::detail
