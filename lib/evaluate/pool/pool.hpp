#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "hone/device.hpp"
#include "hone/observer.hpp"
#include "plan/evaluator.hpp"

namespace hone::detail {

struct PoolOptions {
    std::vector<Device> devices;           ///< of one model; each gets a measuring worker
    std::optional<std::size_t> compilers;  ///< from cores and memory if not given
    std::vector<std::shared_ptr<Observer>> observers;
    std::vector<std::string> launcher;  ///< a program to start the workers under
    bool has_guards = true;
    std::filesystem::path timing_lock;  ///< if given, locked while timing: for pools that share a device
};

/// An evaluator whose workers can serve one call after another.
class Pool : public Evaluator {
public:
    [[nodiscard]] virtual bool serves(const PoolOptions& options) const = 0;

    /// Waits until no device's thread reads a job, and forgets the builds that failed, perhaps by a time
    /// limit.
    virtual void drain() = 0;
};

/// This machine's devices, and pools on them.
class PoolSource {
public:
    /// With `keeps_workers`, a pool is lent and not given: it serves the next call that has the same options.
    explicit PoolSource(bool keeps_workers = false) : keeps_workers_(keeps_workers) {}

    [[nodiscard]] const std::vector<Device>& devices(const std::string& backend);
    /// Once it is destroyed, nothing reads its jobs. A call from a callback, while the kept pool is lent,
    /// gets a pool of its own.
    [[nodiscard]] std::unique_ptr<Evaluator> open(PoolOptions options);

private:
    bool keeps_workers_;
    std::map<std::string, std::vector<Device>> devices_;  ///< by back end
    std::shared_ptr<Pool> kept_;                          ///< shared while it is lent
};

/// Evaluates jobs in worker processes: several that compile, feeding one for each device that checks and
/// times. Workers start when there is work for them, and end with the pool.
[[nodiscard]] std::unique_ptr<Pool> make_pool(PoolOptions options);

/// What the machine has to spare.
struct Resources {
    std::size_t cores = 1;
    std::uint64_t memory_bytes = 0;
};

/// How many compile workers fit beside the measuring ones.
[[nodiscard]] std::size_t compiler_count(const std::vector<Device>& devices, const Resources& resources);

}  // namespace hone::detail
