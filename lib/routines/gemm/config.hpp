#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/routine.hpp"
#include "routines/gemm/problem.hpp"

namespace hone::detail {

/// Each has a file kernels/gemm_NAME.cl.
enum class GemmMethod : std::uint8_t { tiled, vector, mma, wgmma };

[[nodiscard]] const std::string& name_of(GemmMethod method);

/// One configuration. A parameter that its method does not read has the value given here.
struct GemmConfig {
    GemmMethod method = GemmMethod::tiled;
    std::uint64_t tile_m = 32, tile_n = 32;  ///< of a work-group
    std::uint64_t part_m = 4, part_n = 4;    ///< of a work-item; of a warp for mma, and of four for wgmma
    std::uint64_t tile_k = 8;
    std::uint64_t unroll = 1;
    std::uint64_t stages = 2;
    std::uint64_t prefetch = 0;
    std::uint64_t pack_a = 0, pack_b = 0;  ///< an operand that the kernel cannot read is packed regardless
    std::uint64_t split_k = 1;

    /// Takes the values that are given. Throws InputError on a name or a value that no configuration has.
    void set(const Configuration& values);
    /// The same, from the values above.
    [[nodiscard]] static GemmConfig of(const Configuration& values);
    [[nodiscard]] Configuration values() const;

    [[nodiscard]] bool uses_tensor_cores() const { return method >= GemmMethod::mma; }
    /// Work-items in a group.
    [[nodiscard]] std::uint64_t items() const;
    /// The columns of a tile that one of D takes: 2 where tensor cores take a complex product as a real one.
    [[nodiscard]] std::uint64_t widening(const GemmProblem& problem) const
    {
        return uses_tensor_cores() ? problem.types().stored.lanes : 1;
    }
};

/// Whether tensor cores need both operands along k: they transpose neither bytes nor complex numbers.
[[nodiscard]] bool must_lie_along_k(const GemmProblem& problem);

/// How many work-groups the device has local memory for at once.
[[nodiscard]] std::uint64_t resident_groups(const GemmConfig& config, const GemmProblem& problem,
                                            const Device& device);

/// Why it cannot run this problem on this device, if it cannot.
[[nodiscard]] std::optional<std::string> gemm_obstacle(const GemmConfig& config, const GemmProblem& problem,
                                                       const Device& device);

/// Whether the device could be short of work without splitting k.
[[nodiscard]] bool may_split(const GemmConfig& config, const GemmProblem& problem, const Device& device);

/// The space to search: what can run, without duplicates and hopeless shapes.
[[nodiscard]] std::vector<Parameter> gemm_parameters(const GemmProblem& problem, const Device& device);
[[nodiscard]] std::vector<Rule> gemm_rules(const GemmProblem& problem, const Device& device);

/// Such a product would not repay the padded and expanded copy of B that tensor cores need.
[[nodiscard]] bool is_thin_and_complex(const GemmProblem& problem);

/// Whether the method is worth taking on this device without having been timed there.
[[nodiscard]] bool is_safe_guess(GemmMethod method, const GemmProblem& problem, const Device& device);

/// A configuration of that space for a device that was never tuned; one of `method`, if that can run there.
[[nodiscard]] GemmConfig default_gemm_config(const GemmProblem& problem, const Device& device,
                                             std::optional<GemmMethod> method = {});

/// The portable kernel with square tiles of this width, which may not fit a device.
[[nodiscard]] GemmConfig square_gemm_config(std::uint64_t width);

}  // namespace hone::detail
