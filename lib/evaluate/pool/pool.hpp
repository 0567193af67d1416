#pragma once

#include <filesystem>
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

/// Evaluates jobs in worker processes: several that compile, feeding one for each device that checks and
/// times. Workers start when there is work for them, and end with the pool.
[[nodiscard]] std::unique_ptr<Evaluator> make_pool(PoolOptions options);

/// What the machine has to spare.
struct Resources {
    std::size_t cores = 1;
    std::uint64_t memory_bytes = 0;
};

/// How many compile workers fit beside the measuring ones.
[[nodiscard]] std::size_t compiler_count(const std::vector<Device>& devices, const Resources& resources);

}  // namespace hone::detail
