#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "backend/opencl/memory.hpp"
#include "plan/verify/compare.hpp"

namespace hone::detail {

/// Compares buffers on the device, which is many times quicker than reading them back. It can only pass an
/// output: one that it doubts goes to the host's `compare`.
class DeviceComparer {
public:
    DeviceComparer(const DeviceContext& device, cl::CommandQueue queue)
        : device_(device), queue_(std::move(queue))
    {
    }

    [[nodiscard]] bool can_compare(const Argument& output, DataType reference) const;

    [[nodiscard]] bool are_equal(const ArgumentMemory& memory, const cl::Buffer& reference);

    /// The errors, if the output certainly passes.
    [[nodiscard]] std::optional<Errors> pass(const ArgumentMemory& output, const cl::Buffer& reference,
                                             Scalar reference_scalar, const Acceptance& acceptance,
                                             const Bytes& poison);

private:
    struct Kernels {
        cl::Kernel floats;
        cl::Kernel bytes;
    };

    Kernels& kernels_for(Scalar output, Scalar reference, bool is_pair = false);
    template <class Real>
    std::optional<Errors> pass_floats(const ArgumentMemory& output, const cl::Buffer& reference,
                                      Scalar reference_scalar, const Acceptance& acceptance, double poison);
    template <class... Arguments>
    void run(cl::Kernel& kernel, const Arguments&... arguments);
    [[nodiscard]] std::size_t group_count() const { return 16 * device_.info.compute_units; }

    const DeviceContext& device_;
    cl::CommandQueue queue_;
    std::map<std::tuple<Scalar, Scalar, bool>, Kernels> kernels_;
    cl::Buffer results_;
};

}  // namespace hone::detail
