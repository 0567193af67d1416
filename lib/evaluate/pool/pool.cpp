#include "evaluate/pool/pool.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>

#include "backend/driver.hpp"
#include "base/os/file_lock.hpp"
#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "evaluate/pool/build_queue.hpp"
#include "evaluate/pool/device_runner.hpp"

namespace hone::detail {
namespace {

struct PendingJob {
    ReadyJob ready;
    std::vector<std::vector<std::shared_ptr<SharedBuild>>> builds;  ///< by candidate
};

/// What a thread is doing for the pool.
struct Errand {
    std::uint64_t epoch = 0;
    std::optional<Stopwatch> since_cancel;
};

/// A thread for each worker process, so that each can block on its own while the tuner's thread thinks.
class WorkerPool : public Pool {
public:
    explicit WorkerPool(PoolOptions options)
        : options_(std::move(options)), is_cpu_(options_.devices.at(0).type == "cpu"),
          max_compilers_(options_.compilers.value_or(
              compiler_count(options_.devices, {usable_cores(), available_memory_bytes()}))),
          builds_(MergePolicy(max_compilers_, driver_traits(options_.devices[0]).compiles_at_launch))
    {
    }

    ~WorkerPool() override
    {
        {
            const std::lock_guard lock(mutex_);
            is_closing_ = true;
        }
        changed_.notify_all();
        for (std::thread& thread : threads_)
            thread.join();
    }

    std::size_t capacity() const override
    {
        // Jobs that queue for the device must not starve the compilers. But each one is a choice that the
        // strategy makes blind, so they are bounded.
        const std::lock_guard lock(mutex_);
        return max_compilers_ + device_count() + 1 + std::min(ready_.size(), max_compilers_ / 2 + 1);
    }

    /// Enough to keep compiling while the device still loads its workload, and to fill merged builds.
    std::size_t backlog() const override { return 32 * max_compilers_; }

    /// A driver takes a second to close fifteen contexts, which can pass while the last builds finish.
    void wind_down() override
    {
        const std::lock_guard lock(mutex_);
        // The device waits for the first two rounds of builds.
        if (!std::exchange(is_winding_down_, true) && max_compilers_ > 1)
            builds_.put_largest_first(2 * max_compilers_);
        changed_.notify_all();
    }

    void expect_finalists(const std::vector<Plan>& plans) override
    {
        const std::lock_guard lock(mutex_);
        if (workload_)
            builds_.expect(plans, {workload_->settings(), limits_});
        changed_.notify_all();
    }

    std::size_t device_count() const override { return options_.devices.size(); }

    void submit(Job job) override
    {
        const std::lock_guard lock(mutex_);
        if (job.workload != workload_) {
            workload_ = job.workload;
            // The check on fresh inputs keeps the limits that the search arrived at.
            if (job.task == Task::measure || !limits_)
                limits_ = std::make_shared<TimeLimits>();
        }
        if (job.known_time_ms > 0)
            limits_->saw_run(job.known_time_ms);
        if (job.task == Task::race)
            builds_.expect({}, {});
        PendingJob& pending = pending_.emplace_back(PendingJob{{.job = std::move(job), .limits = limits_}});
        for (const Candidate& candidate : pending.ready.job.candidates)
            pending.builds.push_back(builds_.order(candidate.plan, {workload_->settings(), limits_},
                                                   pending.ready.job.may_merge_builds));
        start_threads();
        advance();
    }

    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
    {
        std::unique_lock lock(mutex_);
        is_tuner_waiting_ = true;
        changed_.notify_all();
        const bool has_news = changed_.wait_for(
            lock, patience, [&] { return (!job_results_.empty() && quiet_timings_ == 0) || fault_; });
        is_tuner_waiting_ = false;
        if (!job_results_.empty() && (has_news || patience.count() == 0)) {
            JobResult job_result = std::move(job_results_.front());
            job_results_.pop_front();
            return job_result;
        }
        if (fault_)
            std::rethrow_exception(fault_);
        return std::nullopt;
    }

    void cancel() override
    {
        const std::lock_guard lock(mutex_);
        ++epoch_;
        pending_.clear();
        ready_.clear();
        job_results_.clear();
        builds_.cancel();
        fault_ = nullptr;
        workload_ = nullptr;
        changed_.notify_all();
    }

    bool serves(const PoolOptions& other) const override
    {
        return std::ranges::equal(options_.devices, other.devices, {}, &Device::index, &Device::index) &&
               options_.devices[0].backend == other.devices[0].backend &&
               options_.compilers == other.compilers && options_.observers == other.observers;
    }

    void drain() override
    {
        cancel();
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return busy_devices_ == 0 && preparing_devices_ == 0; });
        builds_.forget_failed();
        limits_.reset();
    }

private:
    WorkerSetup setup_for(std::size_t device_index, bool only_compiles = false) const
    {
        return {options_.devices[device_index], options_.launcher, options_.has_guards, only_compiles};
    }

    /// How many compilers are worth keeping while they have nothing to do.
    std::size_t kept_compilers() const
    {
        constexpr std::size_t for_finalists = 4;
        if (!is_winding_down_)
            return max_compilers_;
        return is_last_build_done_ ? 0 : std::min(max_compilers_, builds_.has_merged() ? for_finalists : 1);
    }

    void start_threads()
    {
        for (; runners_started_ < std::min(device_count(), pending_.size() + ready_.size() + busy_devices_);
             ++runners_started_)
            threads_.emplace_back([this, device_index = runners_started_] { run_device(device_index); });
        is_last_build_done_ &= builds_.size() == 0;
        const std::size_t wanted = busy_compilers_ + std::min(kept_compilers(), builds_.size());
        for (; compilers_ < std::min(wanted, max_compilers_); ++compilers_)
            threads_.emplace_back(
                [this, device_index = compilers_ % device_count()] { run_compiler(device_index); });
    }

    /// Moves each job whose builds are done to the device's queue, or reports the build that failed.
    void advance()
    {
        std::erase_if(pending_, [&](PendingJob& pending) {
            for (const auto& builds : pending.builds)
                if (!std::ranges::all_of(builds, [](const auto& build) { return build->is_done; }))
                    return false;
            JobResult job_result{.id = pending.ready.job.id};
            for (const auto& builds : pending.builds) {
                Outcome& outcome = job_result.outcomes.emplace_back();
                auto& programs = pending.ready.programs.emplace_back();
                for (const auto& build : builds) {
                    outcome.spent.compile_ms += std::exchange(build->outcome.spent.compile_ms, 0);
                    programs.push_back(build->compiled);
                    if (outcome.is_ok()) {
                        outcome.status = build->outcome.status;
                        outcome.message = build->outcome.message;
                    }
                }
            }
            is_last_build_done_ |= is_winding_down_ && pending.ready.job.task == Task::race;
            if (std::ranges::all_of(job_result.outcomes, &Outcome::is_ok))
                ready_.emplace_back(std::move(pending.ready), std::move(job_result.outcomes));
            else
                job_results_.push_back(std::move(job_result));
            return true;
        });
        changed_.notify_all();
    }

    /// Cancelled work may finish a short step: replacing a worker costs more than waiting.
    bool is_abandoned(Errand& errand) const
    {
        if (errand.epoch != epoch_ && !errand.since_cancel)
            errand.since_cancel.emplace();
        return is_closing_ || (errand.since_cancel && errand.since_cancel->elapsed_ms() > 500);
    }

    /// Does `work` with the lock released. Returns whether it was done and is still wanted.
    bool unlocked(std::unique_lock<std::mutex>& lock, const std::function<void()>& work)
    {
        const std::uint64_t epoch = epoch_;
        std::exception_ptr fault;
        bool is_done = false;
        lock.unlock();
        try {
            work();
            is_done = true;
        } catch (const Abandoned&) {
            is_done = false;
        } catch (...) {
            fault = std::current_exception();
        }
        lock.lock();
        if (fault && !fault_ && epoch == epoch_)
            fault_ = fault;
        changed_.notify_all();
        return is_done && epoch == epoch_;
    }

    void run_compiler(std::size_t device_index)
    {
        const Device& device = options_.devices[device_index];
        Errand errand;
        Supervisor supervisor(setup_for(device_index, true), pauser_, [&] { return is_abandoned(errand); });
        std::unique_lock lock(mutex_);
        for (;;) {
            const auto is_spare = [&] {
                const bool is_kept = supervisor.has_worker() && idle_compilers_ <= kept_compilers();
                return is_winding_down_ && builds_.size() == 0 && !is_kept;
            };
            idle_compilers_ += supervisor.has_worker() ? 1 : 0;
            changed_.wait(lock, [&] { return is_closing_ || is_spare() || (builds_.size() > 0 && !fault_); });
            const bool leaves = is_closing_ || is_spare();
            idle_compilers_ -= supervisor.has_worker() ? 1 : 0;
            if (leaves)
                break;
            if (!supervisor.has_worker() && std::chrono::steady_clock::now() < next_start_) {
                changed_.wait_until(lock, std::chrono::steady_clock::time_point(next_start_));
                continue;
            }
            errand = {epoch_};
            ++busy_compilers_;
            if (!supervisor.has_worker()) {
                next_start_ = std::chrono::steady_clock::now() + driver_traits(device).context_gap;
                // First, so that the queue has filled by the time that it takes from it.
                unlocked(lock, [&] { supervisor.worker(); });
            } else if (BuildQueue::Batch batch = builds_.take(); !batch.orders.empty()) {
                MergedReplies result;
                const auto build = [&] {
                    if (batch.orders.size() == 1)
                        result.replies.push_back(compile(supervisor, batch.orders[0], device));
                    else
                        result = compile_merged(supervisor, batch.orders, device, batch.limit_seconds);
                };
                if (unlocked(lock, build))
                    builds_.finish(std::move(batch), std::move(result));
            }
            --busy_compilers_;
            advance();
        }
        --compilers_;
        lock.unlock();
    }

    void run_device(std::size_t index)
    {
        Errand errand;
        std::uint64_t prepared = 0;
        DeviceRunner runner(
            setup_for(index), pauser_, [&] { return is_abandoned(errand); },
            [&](int process, bool is_race, const auto& timing) {
                when_quiet(errand.epoch, process, is_race, [&] {
                    std::optional<FileLock> turn;
                    if (!options_.timing_lock.empty())
                        turn.emplace(options_.timing_lock);
                    timing();
                });
            },
            options_.observers);
        std::unique_lock lock(mutex_);
        for (;;) {
            // While the first builds run, the runner loads the workload that they will need.
            const auto must_prepare = [&] {
                return !pending_.empty() && pending_.back().ready.job.workload->id() != prepared;
            };
            changed_.wait(lock,
                          [&] { return is_closing_ || (!fault_ && (!ready_.empty() || must_prepare())); });
            if (is_closing_)
                break;
            errand = {epoch_};
            if (ready_.empty()) {
                prepared = pending_.back().ready.job.workload->id();
                ++preparing_devices_;
                unlocked(lock, [&, job = pending_.back().ready.job] { runner.prepare(job); });
                --preparing_devices_;
                continue;
            }
            const auto job = std::move(ready_.front());
            ready_.pop_front();
            prepared = job.first.job.workload->id();
            JobResult job_result;
            ++busy_devices_;
            const bool is_wanted = unlocked(lock, [&] { job_result = runner.run(job.first); });
            --busy_devices_;
            if (!is_wanted)
                continue;
            for (std::size_t i = 0; i < job_result.outcomes.size(); ++i)
                job_result.outcomes[i].spent.compile_ms += job.second[i].spent.compile_ms;
            job_result.device_index = index;
            job_results_.push_back(std::move(job_result));
            changed_.notify_all();
        }
        lock.unlock();
    }

    /// On a CPU device the tuner's own thread must be idle too, and is kept so until the timing ends.
    void when_quiet(std::uint64_t epoch, int process, bool is_race, const std::function<void()>& timing)
    {
        if (!is_cpu_ && !is_race)
            return timing();
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] {
            return is_closing_ || epoch != epoch_ || (is_tuner_waiting_ && job_results_.empty());
        });
        if (is_closing_ || epoch != epoch_)
            throw Abandoned();
        ++quiet_timings_;
        lock.unlock();
        std::exception_ptr fault;
        try {
            const WorkerPauser::Hold hold(pauser_, process);
            timing();
        } catch (...) {
            fault = std::current_exception();
        }
        lock.lock();
        --quiet_timings_;
        changed_.notify_all();
        if (fault)
            std::rethrow_exception(fault);
    }

    const PoolOptions options_;
    const bool is_cpu_;
    const std::size_t max_compilers_;
    WorkerPauser pauser_;

    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<bool> is_closing_ = false;
    std::atomic<std::uint64_t> epoch_ = 0;  ///< moves on at each cancel
    std::shared_ptr<const SharedWorkload> workload_;
    std::shared_ptr<TimeLimits> limits_;
    BuildQueue builds_;
    std::list<PendingJob> pending_;
    std::deque<std::pair<ReadyJob, std::vector<Outcome>>> ready_;  ///< with what each candidate's builds cost
    std::deque<JobResult> job_results_;
    std::exception_ptr fault_;
    std::chrono::steady_clock::time_point next_start_;  ///< of a compile worker, at the earliest
    std::size_t compilers_ = 0;
    std::size_t busy_compilers_ = 0;
    std::size_t idle_compilers_ = 0;  ///< of those with a worker
    std::size_t runners_started_ = 0;
    std::size_t busy_devices_ = 0;
    std::size_t preparing_devices_ = 0;
    int quiet_timings_ = 0;
    bool is_tuner_waiting_ = false;
    bool is_winding_down_ = false;
    bool is_last_build_done_ = false;  ///< as far as can be told: the race has its programs
    std::vector<std::thread> threads_;
};

}  // namespace

std::unique_ptr<Pool> make_pool(PoolOptions options)
{
    return std::make_unique<WorkerPool>(std::move(options));
}

}  // namespace hone::detail
