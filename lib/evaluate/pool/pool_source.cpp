#include "evaluate/pool/pool.hpp"
#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {
namespace {

/// Passes on everything but the hint to let the compilers go.
class LentPool : public Evaluator {
public:
    explicit LentPool(std::shared_ptr<Pool> pool) : pool_(std::move(pool)) {}
    ~LentPool() override { pool_->drain(); }

    [[nodiscard]] std::size_t capacity() const override { return pool_->capacity(); }
    [[nodiscard]] std::size_t backlog() const override { return pool_->backlog(); }
    [[nodiscard]] std::size_t device_count() const override { return pool_->device_count(); }
    void submit(Job job) override { pool_->submit(std::move(job)); }
    std::optional<JobResult> wait(std::chrono::milliseconds patience) override
    {
        return pool_->wait(patience);
    }
    void expect_finalists(const std::vector<Plan>& plans) override { pool_->expect_finalists(plans); }
    void cancel() override { pool_->cancel(); }

private:
    std::shared_ptr<Pool> pool_;
};

}  // namespace

const std::vector<Device>& PoolSource::devices(const std::string& backend)
{
    std::vector<Device>& known = devices_[backend];
    if (known.empty())
        known = discover_devices({}, backend);
    return known;
}

std::unique_ptr<Evaluator> PoolSource::open(PoolOptions options)
{
    if (!keeps_workers_ || kept_.use_count() > 1)
        return make_pool(std::move(options));
    if (!kept_ || !kept_->serves(options)) {
        kept_.reset();
        kept_ = make_pool(std::move(options));
    }
    return std::make_unique<LentPool>(kept_);
}

}  // namespace hone::detail
