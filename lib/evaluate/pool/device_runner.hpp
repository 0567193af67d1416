#pragma once

#include "evaluate/pool/supervisor.hpp"
#include "evaluate/pool/time_limits.hpp"
#include "hone/observer.hpp"

namespace hone::detail {

/// Runs `timing` when the rest of Hone is quiet enough for it. `is_race` asks for silence on any device.
using WhenQuiet = std::function<void(int process, bool is_race, const std::function<void()>& timing)>;

/// A job whose programs are all built.
struct ReadyJob {
    Job job;
    std::vector<std::vector<Compiled>> programs;  ///< by candidate, then as in its plan
    std::shared_ptr<TimeLimits> limits;
};

/// Checks and times jobs on one device, through its measuring worker. Only one thread may use it.
class DeviceRunner {
public:
    DeviceRunner(const WorkerSetup& setup, WorkerPauser& pauser, std::function<bool()> is_abandoned,
                 WhenQuiet when_quiet, std::vector<std::shared_ptr<Observer>> observers);

    /// Puts the job's workload on the device, if it is not there. Throws InputError if its reference fails.
    void prepare(const Job& job);

    [[nodiscard]] JobResult run(const ReadyJob& ready);

private:
    struct Mishap {
        std::size_t candidate = 0;
        Reply reply;
    };

    Reply set_up(WorkerLink& worker, const Job& job);
    Reply time(WorkerLink& worker, const ReadyJob& ready, request::Time request);
    Reply load_and_check(WorkerLink& worker, const ReadyJob& ready, std::size_t candidate, std::size_t slot);
    Reply time_and_observe(WorkerLink& worker, const ReadyJob& ready, Reply checked);
    Reply evaluate(const ReadyJob& ready, std::size_t candidate);
    std::optional<Mishap> try_race(const ReadyJob& ready, std::vector<Outcome>& outcomes);
    void race(const ReadyJob& ready, JobResult& job_result);

    Supervisor supervisor_;
    WorkerPauser& pauser_;
    bool is_cpu_;
    bool compiles_in_first_run_;
    WhenQuiet when_quiet_;
    std::vector<std::shared_ptr<Observer>> observers_;
    std::uint64_t workload_id_ = 0;
    std::uint64_t set_up_generation_ = 0;
    Named<Array> known_reference_;
    double fastest_ms_ = 0;  ///< on this workload, among jobs that may be dropped
    std::string printed_;
    std::vector<std::string> notices_;  ///< from timings, for the next result
};

}  // namespace hone::detail
