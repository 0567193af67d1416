#include "evaluate/mpi/rank_evaluator.hpp"

#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <set>

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// Gets each workload to the ranks that run its jobs, once, and tells them when it can go.
class Courier {
public:
    explicit Courier(Transport& transport) : transport_(transport) {}

    void supply(int rank, const std::shared_ptr<const SharedWorkload>& workload)
    {
        Parcel& parcel = parcels_[workload->id()];
        parcel.workload = workload;
        if (!parcel.ranks.insert(rank).second)
            return;
        parcel.owed.push_back(rank);
        // On a thread, since making a workload can take as long as the first builds.
        if (!parcel.packing.valid())
            parcel.packing = std::async(std::launch::async, [held = workload]() mutable {
                return pack_delivery(*std::exchange(held, nullptr));
            });
    }

    void advance()
    {
        for (auto place = parcels_.begin(); place != parcels_.end();) {
            Parcel& parcel = place->second;
            if (parcel.packing.valid() &&
                parcel.packing.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
                const auto bytes = parcel.packing.get();
                for (const int rank : std::exchange(parcel.owed, {}))
                    transport_.send(rank, bytes);
            }
            if (parcel.packing.valid() || !parcel.workload.expired()) {
                ++place;
                continue;
            }
            for (const int rank : parcel.ranks)
                transport_.send(rank, pack(directive::Forget{place->first}));
            place = parcels_.erase(place);
        }
    }

private:
    struct Parcel {
        std::weak_ptr<const SharedWorkload> workload;
        std::set<int> ranks;
        std::vector<int> owed;
        std::future<std::shared_ptr<const Bytes>> packing;
    };

    Transport& transport_;
    std::map<std::uint64_t, Parcel> parcels_;
};

struct Member {
    std::string name;
    std::size_t first_device = 0;
    std::size_t device_count = 1;
    std::size_t capacity = 1;
    std::map<std::uint64_t, Job> jobs;  ///< in flight, by a number of ours: the tuner's ids can recur

    [[nodiscard]] double load() const
    {
        return static_cast<double>(jobs.size()) / static_cast<double>(device_count);
    }
};

class RankEvaluator : public Evaluator {
public:
    RankEvaluator(Coordinator& coordinator, const std::vector<RankProfile>& profiles, Division division)
        : coordinator_(coordinator), pacer_(coordinator.transport()), courier_(coordinator.transport()),
          first_epoch_(coordinator.next_number()), epoch_(first_epoch_), notices_(std::move(division.notices))
    {
        if (division.shares.at(0).rank == 0)
            local_ = open_share(coordinator.machine(), division.shares[0]);
        for (const RankShare& share : division.shares) {
            const std::size_t count = share.devices.size();
            members_[share.rank] = {fmt::format("rank {} on {}", share.rank, profiles[share.rank].host),
                                    device_count_, count, share.rank == 0 ? local_->capacity() : count};
            device_count_ += count;
            if (share.rank != 0)
                coordinator_.transport().send(share.rank, pack(directive::Open{epoch_, share}));
        }
    }

    // NOLINTNEXTLINE(bugprone-exception-escape): a directive always holds a value
    ~RankEvaluator() override { send_to_others(directive::Close{}); }

    std::size_t device_count() const override { return device_count_; }

    std::size_t capacity() const override
    {
        std::size_t total = 0;
        for (const auto& entry : members_)
            total += entry.second.capacity;
        return std::max<std::size_t>(total, 1);
    }

    void submit(Job job) override
    {
        queue_.push_back(std::move(job));
        hand_out();
    }

    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
    {
        const Stopwatch waiting;
        for (bool is_last_look = false;;) {
            exchange_messages();
            if (!job_results_.empty()) {
                JobResult job_result = std::move(job_results_.front());
                job_results_.pop_front();
                job_result.notices.insert(job_result.notices.end(), notices_.begin(), notices_.end());
                notices_.clear();
                return job_result;
            }
            if (bad_input_)
                throw InputError(*bad_input_);
            if (members_.empty())
                throw MachineError("every rank has dropped out:" + losses_);
            if (is_last_look)
                return std::nullopt;
            is_last_look = waiting.elapsed_ms() >= static_cast<double>(patience.count());
            wait_here(!is_last_look);
        }
    }

    void cancel() override
    {
        epoch_ = coordinator_.next_number();
        send_to_others(directive::Cancel{epoch_});
        if (local_)
            local_->cancel();
        for (auto& entry : members_)
            entry.second.jobs.clear();
        queue_.clear();
        job_results_.clear();
        bad_input_.reset();
    }

private:
    void send_to_others(const Directive& directive)
    {
        const auto bytes = pack(directive);
        for (const auto& entry : members_)
            if (entry.first != 0)
                coordinator_.transport().send(entry.first, bytes);
    }

    /// Jobs wait here until a rank has room, so that a slow rank holds up few of them.
    void hand_out()
    {
        for (; !queue_.empty(); queue_.pop_front()) {
            const auto idlest = std::ranges::min_element(members_, {}, [](const auto& entry) {
                return std::pair(entry.second.jobs.size() >= entry.second.capacity, entry.second.load());
            });
            if (idlest == members_.end() || idlest->second.jobs.size() >= idlest->second.capacity)
                return;
            Job job = queue_.front();
            job.id = coordinator_.next_number();
            idlest->second.jobs.emplace(job.id, std::move(queue_.front()));
            pacer_.saw_activity();
            if (const int rank = idlest->first; rank == 0) {
                local_->submit(std::move(job));
            } else {
                const auto workload = job.workload;
                coordinator_.transport().send(
                    rank, pack(directive::Run{std::move(job), workload->id(), workload->settings()}));
                courier_.supply(rank, workload);
            }
        }
    }

    void exchange_messages()
    {
        while (auto heard = coordinator_.poll()) {
            auto& [rank, answer] = *heard;
            if (answer.epoch < first_epoch_ || !members_.contains(rank))
                continue;
            if (auto* job_result = std::get_if<JobResult>(&answer.content))
                accept(rank, std::move(*job_result));
            else if (const auto* change = std::get_if<CapacityChange>(&answer.content))
                members_[rank].capacity = change->capacity;
            else if (const auto* trouble = std::get_if<Trouble>(&answer.content))
                suffer(rank, *trouble, answer.epoch);
        }
        hand_out();
        courier_.advance();
    }

    /// Looks at this rank's own devices, and sleeps on them if there is time.
    void wait_here(bool has_time)
    {
        try {
            auto job_result = has_time ? pacer_.pause(local_.get())
                              : local_ ? local_->wait(std::chrono::milliseconds(0))
                                       : std::nullopt;
            if (job_result)
                accept(0, std::move(*job_result));
            if (local_)
                members_[0].capacity = local_->capacity();
        } catch (const std::exception&) {
            suffer(0, Trouble::current(), epoch_);
        }
    }

    void accept(int rank, JobResult job_result)
    {
        Member& member = members_[rank];
        const auto job = member.jobs.extract(job_result.id);
        if (!job)
            return;
        pacer_.saw_activity();
        job_result.id = job.mapped().id;
        job_result.device_index += member.first_device;
        job_results_.push_back(std::move(job_result));
    }

    void suffer(int rank, const Trouble& trouble, std::uint64_t epoch)
    {
        if (trouble.is_bad_input) {
            if (epoch == epoch_ && !bad_input_)
                bad_input_ = trouble.message;
            return;
        }
        Member lost = std::move(members_.extract(rank).mapped());
        for (auto& entry : lost.jobs)
            queue_.push_front(std::move(entry.second));
        if (rank == 0)
            local_.reset();
        notices_.push_back(
            fmt::format("{} drops out, and its jobs go to the others: {}", lost.name, trouble.message));
        losses_ += fmt::format("\n  {}: {}", lost.name, trouble.message);
    }

    Coordinator& coordinator_;
    Pacer pacer_;
    Courier courier_;
    const std::uint64_t first_epoch_;
    std::uint64_t epoch_;
    std::unique_ptr<Evaluator> local_;
    std::map<int, Member> members_;  ///< by rank; those that are left
    std::size_t device_count_ = 0;
    std::deque<Job> queue_;
    std::deque<JobResult> job_results_;
    std::vector<std::string> notices_;
    std::optional<std::string> bad_input_;
    std::string losses_;
};

}  // namespace

std::unique_ptr<Evaluator> make_rank_evaluator(Coordinator& coordinator,
                                               const std::vector<RankProfile>& profiles, Division division)
{
    return std::make_unique<RankEvaluator>(coordinator, profiles, std::move(division));
}

}  // namespace hone::detail
