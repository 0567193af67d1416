#include "routines/gemm/defaults.hpp"

#include <algorithm>
#include <array>
#include <bitset>

#include "base/text.hpp"
#include "plan/vendor.hpp"
#include "routines/gemm/estimate.hpp"

namespace hone::detail {
namespace {

using enum GemmMethod;

/// The portable kernel's configuration for a large problem. Those for AMD and Intel are untimed. Each has
/// 256 work-items, which is AMD's limit and whole waves of any width, and as many sums as leave room in the
/// registers: 256 bytes of the 1,024 that AMD gives a work-item, and 128 of Intel's 512.
GemmConfig large_tiled_config(const GemmProblem& problem, const Device& device)
{
    const Vendor vendor = gpu_vendor_of(device);
    if (vendor == Vendor::amd || vendor == Vendor::intel) {
        const std::uint64_t sums = (vendor == Vendor::amd ? 256 : 128) / problem.types().sum.size_bytes();
        const std::uint64_t part_m = sums >= 32 ? 8 : 4, part_n = sums >= 64 ? 8 : 4;
        return {tiled, 16 * part_m, 16 * part_n, part_m, part_n, 8, 8};
    }
    // Deeper slices need more registers and local memory, which only NVIDIA's chips are known to repay.
    const std::uint64_t depth =
        device.compute_capability > 0 && problem.precision == GemmPrecision::f32 ? 16 : 8;
    return {tiled, 128, 128, 8, 8, depth, depth};
}

GemmConfig vector_config(const GemmProblem& problem, const Device& device)
{
    // Twelve sums fill the registers of AVX2 and NEON, and 24 those of AVX-512.
    const bool is_wide = contains(device.name, "avx512") && problem.n > 2 * vector_elements(problem);
    const std::uint64_t width = vector_elements(problem) * (is_wide ? 4 : 1);
    const bool is_readable = !problem.a.is_transposed && problem.precision != GemmPrecision::f16 &&
                             problem.precision != GemmPrecision::int8;
    GemmConfig config{.method = vector,
                      .tile_m = 128,
                      .tile_n = 64,
                      .part_m = problem.types().sum.lanes == 1 ? 6U : 4U,
                      .part_n = width,
                      .unroll = 2,
                      .pack_a = !is_readable};
    for (const std::uint64_t split : {2, 4, 8, 16, 64})
        if (tile_count(config, problem) * split <= 2 * group_units(device) && problem.k >= 512 * split)
            config.split_k = split;
    return config;
}

/// A configuration that wins somewhere, and the products on which it is worth an estimate.
struct Contender {
    GemmConfig config;
    std::uint64_t narrowest = 1, widest = longest_gemm_side;  ///< the lesser of m and n
    bool turns = true;                           ///< its m and n change places if n is the greater
    std::uint64_t min_bytes = 1, max_bytes = 8;  ///< of a scalar of A and B
};

constexpr std::uint64_t any_side = longest_gemm_side;

/// A configuration lists the method, the tile, the part, tile_k, unroll, stages and prefetch.
constexpr auto contenders = std::to_array<Contender>({
    // A matrix times a vector, or a few.
    {{direct, 8, 1, 1, 1, 32, 8}, 1, 3},
    {{direct, 16, 1, 1, 1, 16, 8}, 1, 3},
    {{direct, 32, 1, 1, 1, 8, 8}, 1, 3},
    {{direct, 128, 1, 4, 1, 8, 4}, 1, 3},
    {{direct, 16, 4, 4, 4, 64, 2}, 2, 16},
    {{direct, 32, 4, 1, 4, 8, 4}, 2, 16},
    {{direct, 64, 4, 1, 1, 1, 4}, 1, 16},
    // A small result.
    {{direct, 4, 4, 4, 4, 256, 2}, 1, 12},
    {{direct, 4, 4, 1, 1, 16, 8}, 1, 200},
    {{direct, 8, 8, 2, 2, 16, 4}, 1, 200},
    {{direct, 16, 16, 2, 2, 4, 4}, 5, 256},
    // A very short k.
    {{direct, 32, 64, 4, 2, 1, 2}, 1, any_side, false},

    {{tiled, 128, 8, 4, 4, 16, 16}, 1, 40},
    {{tiled, 64, 16, 4, 4, 32, 16}, 1, 40},
    {{tiled, 32, 32, 4, 4, 32, 16}, 9},
    {{tiled, 64, 64, 4, 4, 16, 16}, 25},

    {{mma_unpacked, 64, 16, 16, 16, 8, 1, 4}, 1, 64},
    {{mma_unpacked, 64, 16, 32, 16, 8, 1, 4}, 3, 32, true, 4, 4},
    {{mma_unpacked, 32, 32, 16, 16, 8, 1, 4}, 3, 512},
    {{mma_unpacked, 64, 32, 32, 16, 8, 1, 3}, 3, any_side, true, 4},
    {{mma_unpacked, 64, 32, 16, 32, 8, 1, 3}, 3, any_side, true, 4, 4},
    {{mma_unpacked, 64, 64, 32, 32, 8, 1, 3}, 3},
    {{mma_unpacked, 128, 64, 32, 32, 8, 1, 3}, 49, any_side, true, 2, 2},
    {{mma, 64, 32, 32, 16, 8, 1, 3, 1}, 17, any_side, false, 4},
    {{mma, 64, 32, 16, 32, 8, 1, 3, 1}, 17, any_side, false, 4, 4},
    {{mma, 64, 64, 32, 32, 8, 1, 3, 1}, 17},
    {{mma, 128, 128, 64, 32, 8, 1, 3, 1}, 65, any_side, false, 1, 2},
    {{wgmma, 64, 128, 64, 128, 8, 1, 6}, 1, any_side, false, 1, 2},
    {{wgmma, 128, 128, 64, 128, 8, 1, 5}, 65, any_side, false, 1, 2},
    {{wgmma, 128, 256, 64, 256, 8, 1, 4}, 65, any_side, false, 1, 2},
});

GemmConfig config_for(const Contender& contender, const GemmProblem& problem)
{
    GemmConfig config = contender.config;
    if (contender.turns && problem.n > problem.m) {
        std::swap(config.tile_m, config.tile_n);
        std::swap(config.part_m, config.part_n);
    }
    if (config.method == tiled) {
        config.tile_k = std::max<std::uint64_t>(config.tile_k * 4 / problem.types().sum.size_bytes(), 8);
        config.unroll = std::min(config.unroll, config.tile_k);
    }
    // Halves that are not aligned pass through registers, so more stages put no more of them in flight.
    if (config.method == mma_unpacked && problem.precision == GemmPrecision::f16 &&
        !(is_aligned(config, problem, left_side(problem)) &&
          is_aligned(config, problem, right_side(problem))))
        config.stages = 2;
    return config;
}

using Methods = std::bitset<static_cast<std::size_t>(wgmma) + 1>;

/// If `is_choosy`, only of those that suit the product's sides and are in the searched space.
std::optional<EstimatedConfig> best_contender(const GemmProblem& problem, const Device& device,
                                              Methods methods, bool is_choosy)
{
    const std::uint64_t side = std::min(problem.m, problem.n),
                        bytes = size_bytes(problem.types().stored.scalar);
    const GemmEstimator estimator(problem, device);
    std::optional<EstimatedConfig> best;
    const auto consider = [&](const GemmConfig& config) {
        if (!methods[static_cast<std::size_t>(config.method)] ||
            (is_choosy && !is_promising(config, problem, device)) || gemm_obstacle(config, problem, device))
            return;
        if (const EstimatedConfig split = estimator.with_best_split(config);
            !best || split.cycles < best->cycles)
            best = split;
    };
    for (const Contender& contender : contenders)
        if (bytes >= contender.min_bytes && bytes <= contender.max_bytes &&
            (!is_choosy || (side >= contender.narrowest && side <= contender.widest)))
            consider(config_for(contender, problem));
    if (side > 48)
        consider(large_tiled_config(problem, device));
    return best;
}

}  // namespace

bool is_thin_and_complex(const GemmProblem& problem)
{
    return problem.types().stored.lanes == 2 && (problem.m < 64 || std::min(problem.n, problem.k) < 32);
}

bool is_safe_guess(GemmMethod method, const GemmProblem& problem, const Device& device)
{
    if (method == mma && is_thin_and_complex(problem))
        return false;
    // mma takes floats to the double-precision units, of which most chips have few, the H20 and H800
    // included.
    if ((method == mma || method == mma_unpacked) && problem.types().stored.scalar == Scalar::f32)
        return contains(device.name, "H100") || contains(device.name, "H200");  // and so GH200
    return method != vector || device.type == "cpu";
}

GemmConfig default_gemm_config(const GemmProblem& problem, const Device& device,
                               std::initializer_list<GemmMethod> methods)
{
    const auto is_wanted = [&](GemmMethod method) {
        return methods.size() > 0 ? std::ranges::count(methods, method) > 0
                                  : is_safe_guess(method, problem, device);
    };
    if (device.type != "gpu" && is_wanted(vector))
        return vector_config(problem, device);

    Methods wanted;
    for (const GemmMethod method : {tiled, direct, mma, mma_unpacked, wgmma})
        wanted[static_cast<std::size_t>(method)] = is_offered(method, problem, device) && is_wanted(method);
    for (const bool is_choosy : {true, false})
        if (const auto best = best_contender(problem, device, wanted, is_choosy))
            return best->config;
    return square_gemm_config(16);
}

}  // namespace hone::detail
