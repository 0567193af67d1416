#pragma once

#include <optional>

#include "evaluate/pool/worker_link.hpp"

namespace hone::detail {

/// Asks one device's compiler about programs. It does so in a worker, since compilers crash and hang.
class Describer {
public:
    Describer(const Device& device, std::function<bool()> is_cancelled)
        : device_index_(device.index), is_cancelled_(std::move(is_cancelled))
    {
    }

    /// A compiler's crash is a `build_error`. Throws MachineError if the device cannot be opened, and
    /// Abandoned.
    [[nodiscard]] ProgramDescription describe(const Program& program, const std::string& kernel);

private:
    int device_index_;
    std::function<bool()> is_cancelled_;
    WorkerPauser pauser_;
    std::optional<WorkerLink> worker_;
};

}  // namespace hone::detail
