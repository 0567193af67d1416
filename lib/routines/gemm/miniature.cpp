#include "routines/gemm/miniature.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "routines/gemm/plan.hpp"

namespace hone::detail {
namespace {

/// A side below twice `most` that the same powers of two divide, as far as `most`. Those decide whether tiles
/// are whole and loads aligned.
std::uint64_t miniature_side(std::uint64_t side, std::uint64_t most)
{
    if (side == 0)
        return 0;
    const std::uint64_t high = std::bit_floor(std::min(side, most));
    const std::uint64_t low = std::uint64_t{1} << std::countr_zero(side);
    return low >= high ? high : high + (4 * low <= high ? 3 * low : low);
}

}  // namespace

GemmMiniature gemm_miniature(const GemmProblem& problem, const GemmConfig& config, const Device& device)
{
    GemmMiniature small{problem, config};
    small.problem.m = miniature_side(problem.m, std::clamp<std::uint64_t>(config.tile_m, 16, 256));
    small.problem.n = miniature_side(problem.n, 2 * std::clamp<std::uint64_t>(config.tile_n, 16, 256));
    small.problem.batch = std::min<std::uint64_t>(problem.batch, 2);
    small.problem.alpha = 2;
    small.problem.beta = -1;
    small.config.split_k = std::min<std::uint64_t>(config.split_k, 2);

    const Program wanted = gemm_plan(problem, config, device).programs.at(0);
    std::optional<GemmMiniature> smallest;
    // The stages of tensor cores wrap around within 1024 values of k, and long sums are set aside within
    // 4096.
    for (std::uint64_t depth = config.uses_tensor_cores() ? 1024 : 128; depth <= 4096; depth *= 2) {
        small.problem.k = miniature_side(problem.k, depth);
        small.problem.make_dense();
        // A flag stands in for an offset or a pitch that splits vectors.
        for (unsigned flags = 0; flags < 8; ++flags) {
            small.problem.a.is_misaligned = (flags & 1) != 0;
            small.problem.b.is_misaligned = (flags & 2) != 0;
            small.problem.c.is_misaligned = small.problem.d.is_misaligned = (flags & 4) != 0;
            if (gemm_plan(small.problem, small.config, device).programs.at(0).defines == wanted.defines)
                return small;
            if (!smallest)
                smallest = small;
        }
    }
    return smallest.value();
}

}  // namespace hone::detail
