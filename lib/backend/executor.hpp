#pragma once

#include "backend/backend.hpp"

namespace hone::detail {

/// Runs a plan: the tuner, applications and routines all do so through it. Not safe across threads.
class Executor {
public:
    /// `modules` are the plan's programs, built. Sets every argument that needs no memory.
    /// Throws BadSignature, OverLimits or DeviceError.
    Executor(Plan plan, const Modules& modules);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const Kernel& kernel(std::size_t launch) const { return *kernels_[launch]; }

    /// Takes over a plan that launches the same kernels at other sizes. Its memory must be bound again.
    void resize(Plan plan);

    /// Gives the plan's argument with this index a buffer or an image, or new bytes if it is a value.
    void bind_memory(std::size_t argument, void* handle);
    void bind_value(std::size_t argument, std::span<const std::byte> value);

    void run(Stream& stream) const;

private:
    struct Use {
        std::size_t launch;
        std::size_t position;
    };

    Plan plan_;
    std::vector<std::unique_ptr<Kernel>> kernels_;
    std::vector<std::vector<Use>> uses_;  ///< by argument
};

}  // namespace hone::detail
