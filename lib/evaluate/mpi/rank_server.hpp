#pragma once

#include <functional>

#include "evaluate/mpi/messages.hpp"
#include "evaluate/mpi/transport.hpp"
#include "evaluate/pool/pool.hpp"

namespace hone::detail {

/// How a rank reaches its own machine.
struct RankMachine {
    /// The devices that a selector stands for here. Throws Error if there is none.
    std::function<std::vector<Device>(const std::string&)> find_devices;
    std::function<std::unique_ptr<Evaluator>(PoolOptions)> make_evaluator = make_pool;
    /// On the other ranks, whether this one was told to stop. On rank 0, what to do when one was.
    std::function<bool()> is_interrupted;
    std::function<void()> on_interruption;
};

[[nodiscard]] RankProfile profile_of(const RankMachine& machine, const std::string& selector);

[[nodiscard]] std::unique_ptr<Evaluator> open_share(const RankMachine& machine, const RankShare& share);

/// All that a rank other than 0 does: runs the jobs that it is sent until it is dismissed. It reads no file
/// of the user's and prints nothing. Returns rank 0's exit status.
[[nodiscard]] int serve_rank_zero(Transport& transport, const RankMachine& machine);

}  // namespace hone::detail
