#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/routine.hpp"
#include "routines/gemm/problem.hpp"

namespace hone::detail {

/// Each has a file kernels/gemm_NAME.cl.
enum class GemmMethod : std::uint8_t { tiled, vector, direct, mma, mma_unpacked, wgmma };

[[nodiscard]] const std::string& name_of(GemmMethod method);

/// The values of split_k that are searched.
inline constexpr std::array<std::uint64_t, 10> gemm_splits{1, 2, 3, 4, 6, 8, 12, 16, 32, 64};

/// One configuration. A parameter that its method does not read has the value given here.
struct GemmConfig {
    GemmMethod method = GemmMethod::tiled;
    std::uint64_t tile_m = 32, tile_n = 32;  ///< of a work-group
    std::uint64_t part_m = 4, part_n = 4;    ///< of a work-item; of a warp for mma, and of four for wgmma
    std::uint64_t tile_k = 8;                ///< for direct, the work-items that share each sum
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

[[nodiscard]] bool is_offered(GemmMethod method, const GemmProblem& problem, const Device& device);

/// Elements in the 64-byte vectors of the CPU kernel.
[[nodiscard]] std::uint64_t vector_elements(const GemmProblem& problem);

[[nodiscard]] std::uint64_t tile_count(const GemmConfig& config, const GemmProblem& problem);

/// Whether the sums fit a processor's registers, and there is enough to do for each load.
[[nodiscard]] bool is_promising(const GemmConfig& config, const GemmProblem& problem, const Device& device);

/// Whether tensor cores need both operands along k: they transpose neither bytes nor complex numbers.
[[nodiscard]] bool must_lie_along_k(const GemmProblem& problem);

/// Whether A or B holds the whole vectors that the method loads.
[[nodiscard]] bool is_aligned(const GemmConfig& config, const GemmProblem& problem, const GemmSide& side);

/// Whether the method reads A or B best along k. The portable kernel prefers not to transpose.
[[nodiscard]] bool is_best_along_k(const GemmConfig& config, const GemmProblem& problem,
                                   const GemmSide& side);

/// Whether A or B is first copied to the form that the method reads best.
[[nodiscard]] bool is_packed(const GemmConfig& config, const GemmProblem& problem, bool is_b);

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

/// The portable kernel with square tiles of this width, which may not fit a device.
[[nodiscard]] GemmConfig square_gemm_config(std::uint64_t width);

}  // namespace hone::detail
