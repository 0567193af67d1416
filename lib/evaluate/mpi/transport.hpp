#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "base/os/launcher.hpp"
#include "base/stopwatch.hpp"

namespace hone::detail {

class Evaluator;
struct JobResult;

struct Letter {
    int sender = 0;
    std::vector<std::byte> bytes;
};

/// Messages of any size between the ranks of a job; those from one rank to another keep their order.
/// Nothing here waits, since MPI waits by spinning. Only the thread that made it may use it.
class Transport {
public:
    /// Every rank must have received all that was sent to it.
    virtual ~Transport() = default;

    [[nodiscard]] virtual JobPlace place() const = 0;

    virtual void send(int rank, std::shared_ptr<const std::vector<std::byte>> bytes) = 0;

    /// Moves transfers along, in both directions, and gives a message if one is complete.
    [[nodiscard]] virtual std::optional<Letter> poll() = 0;

    /// Whether a message is under way, and needs polling to get on.
    [[nodiscard]] virtual bool is_busy() const = 0;
};

/// Loads the MPI module and initialises MPI; once in a process. Throws InputError if this build has no MPI,
/// or if MPI does not see the job that the launcher announced. Null if no sign of a second rank is found.
[[nodiscard]] std::unique_ptr<Transport> join_job(const JobPlace& announced);

/// Sleeps between polls: briefly while things happen, longer as they stop.
class Pacer {
public:
    explicit Pacer(const Transport& transport) : transport_(transport) {}

    void saw_activity() { idle_ = {}; }

    /// Spends the pause waiting on `evaluator`, if there is one, and gives its report.
    std::optional<JobResult> pause(Evaluator* evaluator = nullptr);

private:
    const Transport& transport_;
    Stopwatch idle_;
};

}  // namespace hone::detail
