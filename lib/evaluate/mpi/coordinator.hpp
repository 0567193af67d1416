#pragma once

#include "evaluate/mpi/rank_server.hpp"
#include "evaluate/pool/device_set.hpp"

namespace hone::detail {

/// Rank 0's hold on the other ranks, which are in `serve_rank_zero`.
class Coordinator {
public:
    Coordinator(Transport& transport, RankMachine machine);
    Coordinator(const Coordinator&) = delete;
    Coordinator& operator=(const Coordinator&) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): a directive always holds a value
    ~Coordinator() { dismiss(1); }

    /// The devices that `selector` stands for on each rank, this one included. `compilers` is for each rank.
    /// Throws if no rank has any.
    [[nodiscard]] std::unique_ptr<DeviceSet> gather_devices(const std::string& selector,
                                                            std::optional<std::size_t> compilers = {});

    /// Ends the other ranks with this status, and waits until their workers are gone.
    void dismiss(int exit_status);

    // For the evaluator.

    [[nodiscard]] Transport& transport() { return transport_; }
    [[nodiscard]] const RankMachine& machine() const { return machine_; }
    /// A number that it never gave before, and larger: for epochs and jobs.
    [[nodiscard]] std::uint64_t next_number() { return ++last_number_; }
    /// An answer and its rank, if one has come.
    [[nodiscard]] std::optional<std::pair<int, Answer>> poll();

private:
    void send_to_all(const Directive& directive);
    [[nodiscard]] std::vector<RankProfile> survey(const std::string& selector);

    Transport& transport_;
    RankMachine machine_;
    std::vector<bool> is_greeted_;  ///< by rank: its version has come
    std::uint64_t last_number_ = 0;
    bool is_dismissed_ = false;
};

}  // namespace hone::detail
