#pragma once

#include <optional>

#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {

/// Asks one device's compiler about programs. It does so in a worker, since compilers crash and hang.
class Describer {
public:
    Describer(Device device, std::function<bool()> is_cancelled)
        : device_(std::move(device)), is_cancelled_(std::move(is_cancelled))
    {
    }

    /// A compiler's crash is a `build_error`. Throws MachineError if the device cannot be opened, and
    /// Abandoned.
    [[nodiscard]] ProgramDescription describe(const Program& program, const std::string& kernel);

private:
    Device device_;
    std::function<bool()> is_cancelled_;
    WorkerPauser pauser_;
    std::optional<WorkerLink> worker_;
};

}  // namespace hone::detail
