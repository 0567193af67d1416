#pragma once

#include "backend/backend.hpp"

namespace hone::detail {

class StepRunner;

/// A plan's set-up is its untimed steps that need nothing from the others, which may therefore run ahead.
enum class RunPart : std::uint8_t { whole, set_up, rest };

/// By launch.
using Kernels = std::vector<std::shared_ptr<Kernel>>;

/// `modules` are the plan's programs, built. Throws BadSignature or DeviceError.
[[nodiscard]] Kernels kernels_of(const Plan& plan, const Modules& modules);

/// Runs a plan: the tuner, applications and routines all do so through it. Not safe across threads.
class Executor {
public:
    /// `modules` are the plan's programs, built. Sets every argument that needs no memory.
    /// Throws BadSignature, OverLimits or DeviceError.
    Executor(Plan plan, const Modules& modules);
    /// With kernels that executors of other sizes share. Only one of them may be in use at a time.
    Executor(Plan plan, Kernels kernels);
    Executor(Executor&&) noexcept;
    ~Executor();

    [[nodiscard]] const Plan& plan() const { return *plan_; }
    [[nodiscard]] const Kernel& kernel(std::size_t launch) const { return *kernels_[launch]; }

    /// Takes over a plan that launches the same kernels at other sizes. Its memory must be bound again.
    void resize(Plan plan);

    /// Sets every argument that needs no memory again, after another executor has used the kernels.
    void reclaim_kernels();

    /// Gives the plan's argument with this index a buffer or an image, or new bytes if it is a value.
    void bind_memory(std::size_t argument, void* handle);
    void bind_value(std::size_t argument, std::span<const std::byte> value);

    /// `rest` needs memory as `set_up` left it. Each result ends in the memory that it was bound to, whatever
    /// was swapped. Throws LaunchRefused if an expression of a step fails.
    void run(Stream& stream, RunPart part = RunPart::whole);

    /// The arguments that the set-up can write.
    [[nodiscard]] std::vector<std::size_t> written_by_set_up() const;

private:
    struct Use {
        std::size_t argument;
        std::size_t launch;
        std::size_t position;
    };

    [[nodiscard]] std::span<const Use> uses_of(std::size_t argument) const;

    std::unique_ptr<Plan> plan_;  ///< where a move leaves it, since the steps point into it
    Kernels kernels_;
    std::vector<Use> uses_;                ///< by argument
    std::vector<std::size_t> first_uses_;  ///< of each argument, and then the end
    std::unique_ptr<StepRunner> steps_;    ///< null if the plan has only launches
};

}  // namespace hone::detail
