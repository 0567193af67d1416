// What the tuning loop itself costs: the search, a campaign's plans and metrics, and a database on disk, with
// an evaluator that does no work. Run it for several sizes to see time and memory grow linearly.

#include <cstdio>
#include <deque>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/os/process.hpp"
#include "campaign/campaign.hpp"
#include "search/tuner/tuner.hpp"

namespace {

using namespace hone::detail;

constexpr const char* campaign_text = R"(
parameters: {block: 'range(1, 101)', tile: 'range(1, 101)', unroll: 'range(1, 101)'}
arguments: {y: {type: float, shape: [1000000], role: output}}
kernels: [{name: k, global: [1000000 / tile], local: [block], code: 'kernel void k(global float* y) { tile; unroll; }'}]
metrics: {GB/s: 4 / time}
)";

class IdleEvaluator : public Evaluator {
public:
    [[nodiscard]] std::size_t capacity() const override { return 16; }
    void submit(Job job) override { jobs_.push_back(std::move(job)); }
    void cancel() override { jobs_.clear(); }

    std::optional<JobResult> wait(std::chrono::milliseconds) override
    {
        if (jobs_.empty())
            return std::nullopt;
        const double time_ms = random_.uniform(1, 2);
        JobResult report{.id = jobs_.front().id};
        report.outcomes.assign(jobs_.front().candidates.size(),
                               {.verified = true, .time_ms = time_ms, .samples_ms = std::vector(7, time_ms)});
        jobs_.pop_front();
        return report;
    }

private:
    std::deque<Job> jobs_;
    Random random_{1};
};

void measure(std::uint64_t count)
{
    const auto problem = CampaignFile::parse(campaign_text, "loop").bind({}, {}, 1);
    const TemporaryFolder folder;
    Store store(folder.path() / "hone.db", Store::Access::write);
    const TunerOptions options{.search = {.strategy = "random_sample", .max_evals = count}, .store = &store};
    const auto strategy = make_strategy({problem->space(), options.search});
    IdleEvaluator evaluator;
    const std::uint64_t bytes_before = resident_bytes(own_process_id());
    const TunerResult result = run_tuner(*problem, *strategy, evaluator, options);
    const auto each = [&](auto total) {
        return static_cast<double>(total) / static_cast<double>(result.trials.size());
    };
    fmt::print("{} results: {:.4f} ms and {:.0f} bytes each\n", result.trials.size(), each(result.wall_ms),
               each(resident_bytes(own_process_id()) - bytes_before));
}

}  // namespace

int main(int argc, char** argv)
try {
    measure(argc > 1 ? std::stoull(argv[1]) : 10'000);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
