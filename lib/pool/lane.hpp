#pragma once

#include "hone/observer.hpp"
#include "pool/supervisor.hpp"
#include "pool/time_limits.hpp"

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
class Lane {
public:
    Lane(const WorkerSetup& setup, Floor& floor, std::function<bool()> is_abandoned, WhenQuiet when_quiet,
         std::vector<std::shared_ptr<Observer>> observers);

    /// Puts the workload on the device, if it is not there. Throws InputError if its reference fails.
    void prepare(const std::shared_ptr<const Bench>& bench);

    [[nodiscard]] Report run(const ReadyJob& ready);

private:
    struct Mishap {
        std::size_t candidate = 0;
        Reply reply;
    };

    Reply set_up(WorkerLink& worker, const std::shared_ptr<const Bench>& bench);
    Reply load_and_check(WorkerLink& worker, const ReadyJob& ready, std::size_t candidate, std::size_t slot);
    Reply time_and_observe(WorkerLink& worker, const ReadyJob& ready, Reply checked);
    Reply evaluate(const ReadyJob& ready, std::size_t candidate);
    std::optional<Mishap> try_race(const ReadyJob& ready, std::vector<Outcome>& outcomes);
    void race(const ReadyJob& ready, Report& report);

    Supervisor supervisor_;
    Floor& floor_;
    bool is_cpu_;
    WhenQuiet when_quiet_;
    std::vector<std::shared_ptr<Observer>> observers_;
    std::uint64_t bench_id_ = 0;
    std::uint64_t set_up_generation_ = 0;
    Named<Array> known_reference_;
    double fastest_ms_ = 0;  ///< on this bench, among jobs that may be dropped
    std::string printed_;
};

}  // namespace hone::detail
