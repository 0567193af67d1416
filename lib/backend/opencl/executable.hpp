#pragma once

#include <span>
#include <vector>

#include "backend/opencl/cl.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// A plan asks for more than the device has.
class OverLimits : public Error {
public:
    using Error::Error;
};

/// A kernel is missing, or a launch's arguments do not fit it.
class BadSignature : public InputError {
public:
    using InputError::InputError;
};

/// A plan's kernels, ready to enqueue once their memory is bound. The tuner times one, and an application
/// runs one. Not safe across threads.
class Executable {
public:
    /// `programs` are the plan's, built. Sets every argument that needs no memory.
    /// Throws BadSignature, OverLimits or ClError.
    Executable(const DeviceContext& device, Plan plan, std::span<const cl::Program> programs);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const cl::Kernel& kernel(std::size_t launch) const { return kernels_[launch]; }

    /// Gives the plan's argument with this index a buffer or an image, or new bytes if it is a value.
    void bind(std::size_t argument, cl_mem memory);
    void bind(std::size_t argument, std::span<const std::byte> value);

    /// Enqueues one launch. Returns OpenCL's code, and gives the event if asked.
    [[nodiscard]] cl_int enqueue(cl_command_queue queue, std::size_t launch, std::span<const cl_event> after,
                                 cl_event* event) const;

private:
    struct Use {
        std::size_t launch;
        cl_uint position;
    };

    void set(std::size_t argument, std::size_t size, const void* value);

    Plan plan_;
    std::vector<cl::Kernel> kernels_;
    std::vector<std::vector<Use>> uses_;  ///< by argument
    std::vector<cl::Sampler> samplers_;
};

/// "16 x 8".
[[nodiscard]] std::string spell_size(std::span<const std::uint64_t> size);

}  // namespace hone::detail
