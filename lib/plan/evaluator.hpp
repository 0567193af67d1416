#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "plan/outcome.hpp"
#include "plan/plan.hpp"
#include "plan/settings.hpp"
#include "plan/workload.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// A workload and how to measure on it, shared by many jobs. The data is made when first needed, so that it
/// overlaps with compiling, and a run that only reuses results never makes it.
class SharedWorkload {
public:
    SharedWorkload(std::function<Workload()> make, MeasureSettings settings)
        : settings_(std::move(settings)), make_(std::move(make))
    {
    }

    /// Differs between any two shared workloads of a process.
    [[nodiscard]] std::uint64_t id() const { return id_; }
    [[nodiscard]] const MeasureSettings& settings() const { return settings_; }
    [[nodiscard]] const Workload& data() const
    {
        const std::lock_guard lock(mutex_);
        if (!workload_)
            workload_ = make_();
        return *workload_;
    }

private:
    static inline std::atomic<std::uint64_t> made_count = 0;
    std::uint64_t id_ = ++made_count;
    MeasureSettings settings_;
    std::function<Workload()> make_;
    mutable std::mutex mutex_;
    mutable std::optional<Workload> workload_;
};

struct Candidate {
    ValueIndices config;
    Plan plan;
};

enum class Task : std::uint8_t {
    measure,  ///< check and time one candidate
    check,    ///< check one candidate
    confirm,  ///< give one candidate the final checks, which a verified winner must pass
    race,     ///< check several, then time them in interleaved rounds while nothing compiles
};

/// When a report should bring the outputs back.
enum class KeepArrays : std::uint8_t { never, incorrect, always };

struct Job {
    std::uint64_t id = 0;
    Task task = Task::measure;
    std::vector<Candidate> candidates;
    std::shared_ptr<const SharedWorkload> workload;
    /// If set, sampling stops early on a candidate that is far slower than this, or than any time seen since.
    std::optional<double> time_to_beat_ms;
    KeepArrays keep_arrays = KeepArrays::never;
    double known_time_ms = 0;  ///< the most that a candidate took before, which an adaptive limit must allow
    bool is_short_race = false;     ///< it has the fewest rounds that a full one has
    bool may_merge_builds = false;  ///< its programs may be built as parts of larger ones
};

/// A finished job.
struct JobResult {
    std::uint64_t id = 0;
    /// One for each candidate. After a race that could not finish, none has samples.
    std::vector<Outcome> outcomes;
    /// The kernel is missing or its arguments do not fit, which is the campaign's fault unless others did
    /// fit.
    bool has_bad_signature = false;
    std::vector<std::string> notices;  ///< for the user, such as an observer being unavailable
    std::string printed;               ///< the end of what the kernel printed
    Named<Array> outputs;              ///< see Job::keep_arrays
    Named<Array> expected;
    std::size_t device_index = 0;  ///< which of the evaluator's devices ran it
};

/// Runs jobs: a pool of processes, other machines, a recording. Only one thread may use it.
class Evaluator {
public:
    virtual ~Evaluator() = default;

    /// How many jobs in flight keep it busy.
    [[nodiscard]] virtual std::size_t capacity() const = 0;

    /// How many more are worth queuing, when no result could change what comes next.
    [[nodiscard]] virtual std::size_t backlog() const { return 0; }

    virtual void submit(Job job) = 0;

    /// A hint that only the final is still to come, so that what it will not need can be let go meanwhile.
    virtual void wind_down() {}

    /// A hint that the final will want these built alone, which idle compilers can do now. It replaces the
    /// last.
    virtual void expect_finalists(const std::vector<Plan>& /*plans*/) {}

    /// A finished job, in any order, or nothing if none finishes within `patience`.
    /// Throws MachineError if it cannot go on, and InputError if the workload or its reference is wrong.
    [[nodiscard]] virtual std::optional<JobResult> wait(std::chrono::milliseconds patience) = 0;

    /// Forgets every job in flight.
    virtual void cancel() = 0;

    /// How many devices measure at once.
    [[nodiscard]] virtual std::size_t device_count() const { return 1; }

    /// False when measuring again tells nothing new, as in a recording. Such an evaluator gets only
    /// Task::measure, and each configuration once.
    [[nodiscard]] virtual bool is_live() const { return true; }

    /// The clock that time limits follow, if it is not the wall's.
    [[nodiscard]] virtual std::optional<double> simulated_ms() const { return std::nullopt; }
};

}  // namespace hone::detail
