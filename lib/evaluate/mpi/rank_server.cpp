#include "evaluate/mpi/rank_server.hpp"

#include <future>
#include <map>
#include <thread>

#include "base/os/system.hpp"
#include "evaluate/worker/wire_types.hpp"

namespace hone::detail {
namespace {

class RankServer {
public:
    RankServer(Transport& transport, const RankMachine& machine)
        : transport_(transport), machine_(machine), pacer_(transport)
    {
    }

    int serve()
    {
        transport_.send(0, packed_version());
        while (!exit_status_) {
            try {
                step();
            } catch (const std::exception&) {
                give_up(Trouble::current());
            }
        }
        transport_.send(0, std::make_shared<const Bytes>());
        while (transport_.is_busy() && !transport_.poll())
            pacer_.pause();
        return *exit_status_;
    }

private:
    /// A workload whose data may still be on its way. A runner that needs it waits.
    struct AwaitedWorkload {
        std::shared_ptr<const SharedWorkload> workload;
        std::promise<std::shared_ptr<Workload>> arrival;
    };

    void step()
    {
        if (auto letter = transport_.poll()) {
            pacer_.saw_activity();
            auto directive = wire::decode<Directive>(std::exchange(letter->bytes, {}));
            std::visit([this](auto& content) { this->obey(content); }, directive);
        } else if (auto job_result = pacer_.pause(evaluator_.get())) {
            pacer_.saw_activity();
            answer(std::move(*job_result));
        }
        if (evaluator_ && evaluator_->capacity() != capacity_) {
            capacity_ = evaluator_->capacity();
            answer(CapacityChange{capacity_});
        }
        if (machine_.is_interrupted && machine_.is_interrupted() && !std::exchange(was_interrupted_, true))
            answer(Interruption{});
    }

    void answer(decltype(Answer::content) content)
    {
        transport_.send(0, pack(Answer{epoch_, std::move(content)}));
    }

    void give_up(const Trouble& trouble)
    {
        answer(trouble);
        if (trouble.is_bad_input && evaluator_)
            evaluator_->cancel();
        else
            close();
    }

    void close()
    {
        // First, so that no runner is left waiting for a workload.
        workloads_.clear();
        evaluator_.reset();
        capacity_ = 0;
    }

    void obey(const directive::Dismiss& dismiss)
    {
        close();
        exit_status_ = dismiss.exit_status;
    }

    void obey(const directive::Survey& survey) { answer(profile_of(machine_, survey.device)); }

    void obey(const directive::Open& open)
    {
        epoch_ = open.epoch;
        evaluator_ = open_share(machine_, open.share);
    }

    void obey(const directive::Cancel& cancel)
    {
        epoch_ = cancel.epoch;
        if (evaluator_)
            evaluator_->cancel();
    }

    void obey(const directive::Close&) { close(); }

    void obey(directive::Run& run)
    {
        if (!evaluator_)
            return;
        AwaitedWorkload& awaited = workloads_[run.workload_id];
        if (!awaited.workload) {
            const auto take = [arrival = awaited.arrival.get_future().share()] {
                return std::move(*arrival.get());
            };
            awaited.workload = std::make_shared<SharedWorkload>(take, run.settings);
        }
        run.job.workload = awaited.workload;
        evaluator_->submit(std::move(run.job));
    }

    void obey(directive::Deliver& deliver)
    {
        const auto found = workloads_.find(deliver.workload_id);
        if (found == workloads_.end())
            return;
        if (deliver.trouble)
            found->second.arrival.set_exception(deliver.trouble->as_exception());
        else
            found->second.arrival.set_value(std::make_shared<Workload>(std::move(deliver.workload)));
    }

    void obey(const directive::Forget& forget) { workloads_.erase(forget.workload_id); }

    Transport& transport_;
    const RankMachine& machine_;
    Pacer pacer_;
    std::unique_ptr<Evaluator> evaluator_;
    std::map<std::uint64_t, AwaitedWorkload> workloads_;
    std::uint64_t epoch_ = 0;
    std::size_t capacity_ = 0;  ///< as rank 0 was last told
    bool was_interrupted_ = false;
    std::optional<int> exit_status_;
};

}  // namespace

RankProfile profile_of(const RankMachine& machine, const std::string& selector)
{
    RankProfile profile{.host = host_name(),
                        .cores = allowed_cores(),
                        .usable_cores = usable_cores(),
                        .memory_bytes = available_memory_bytes()};
    if (environment_variable("OMPI_MCA_orte_bound_at_launch"))
        profile.unbound_cores = std::thread::hardware_concurrency();
    for (const char* name :
         {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"})
        profile.visibility += environment_variable(name).value_or("") + ";";
    try {
        profile.devices = machine.find_devices(selector);
    } catch (const std::exception&) {
        profile.trouble = Trouble::current();
    }
    return profile;
}

std::unique_ptr<Evaluator> open_share(const RankMachine& machine, const RankShare& share)
{
    PoolOptions options{.devices = share.devices, .compilers = share.compilers};
    if (!share.timing_lock.empty())
        options.timing_lock = std::filesystem::temp_directory_path() / share.timing_lock;
    return machine.make_evaluator(std::move(options));
}

int serve_rank_zero(Transport& transport, const RankMachine& machine)
{
    return RankServer(transport, machine).serve();
}

}  // namespace hone::detail
