#pragma once

#include "backend/backend.hpp"

namespace hone::detail {

class StepRunner;

/// A plan's set-up is its untimed steps that need nothing from the others, which may therefore run ahead.
enum class RunPart : std::uint8_t { whole, set_up, rest };

/// Runs a plan: the tuner, applications and routines all do so through it. Not safe across threads.
class Executor {
public:
    /// `modules` are the plan's programs, built. Sets every argument that needs no memory.
    /// Throws BadSignature, OverLimits or DeviceError.
    Executor(Plan plan, const Modules& modules);
    Executor(Executor&&) noexcept;
    ~Executor();

    [[nodiscard]] const Plan& plan() const { return *plan_; }
    [[nodiscard]] const Kernel& kernel(std::size_t launch) const { return *kernels_[launch]; }

    /// Takes over a plan that launches the same kernels at other sizes. Its memory must be bound again.
    void resize(Plan plan);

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
        std::size_t launch;
        std::size_t position;
    };

    std::unique_ptr<Plan> plan_;  ///< where a move leaves it, since the steps point into it
    std::vector<std::unique_ptr<Kernel>> kernels_;
    std::vector<std::vector<Use>> uses_;  ///< by argument
    std::unique_ptr<StepRunner> steps_;   ///< null if the plan has only launches
};

}  // namespace hone::detail
