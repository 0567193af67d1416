#include "routines/gemm/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "plan/vendor.hpp"

// A unit works through its share of the work-groups, a few at a time. It is held up by its own arithmetic and
// loads, by the device's memory, or by the wait for each slice. All constants are cycles, fitted to timings
// on an H100 as docs/benchmarks.md describes.

namespace hone::detail {
namespace {

struct MethodCosts {
    double product;  ///< for 128 multiply-adds
    double read;     ///< for 128 bytes of factors that go to registers
    double load;     ///< for 128 bytes that a work-group loads
    double gather;   ///< on top of that, for each access of a warp that is not to whole vectors
    double store;    ///< for 128 bytes of sums
    double scatter;  ///< on top of that, for those that leave in runs which are not aligned
    double start;    ///< that a work-group waits once
    double wait;     ///< that it waits for each slice
};

const MethodCosts& costs_of(GemmMethod method, std::uint64_t scalar_bytes)
{
    static constexpr MethodCosts tiled{0.54, 0.46, 3.4, 1.35, 4.0, 14, 170, 320},
        direct{0.59, 2.35, 2.8, 0.18, 4.5, 0, 870, 490}, wide_mma{0.72, 0.14, 1.95, 1.9, 5.4, 9.9, 590, 210},
        narrow_mma{0.056, 0.43, 1.5, 1.7, 7.9, 20, 180, 260}, wgmma{0.052, 0.075, 0.34, 0, 3.6, 22, 500, 240};
    return method == GemmMethod::tiled    ? tiled
           : method == GemmMethod::direct ? direct
           : method == GemmMethod::wgmma  ? wgmma
           : scalar_bytes >= 4            ? wide_mma
                                          : narrow_mma;
}

constexpr double first_launch = 10900, next_launch = 8500;  // on the host
constexpr double between_launches = 3500;                   // on the device
constexpr double memory_bytes_each_cycle = 16;              // for each unit
constexpr double packing_a_square = 430, adding_a_split = 113, adding_32_terms = 0.8;
constexpr double warps_to_hide_stalls = 2.7;

double real(std::uint64_t count)
{
    return static_cast<double>(count);
}

/// All that the split of k leaves alone. Tensor cores see a complex product as a real one of twice the n and
/// k.
class Estimate {
public:
    Estimate(const GemmConfig& config, const GemmProblem& problem, const Device& device, std::uint64_t units)
        : config_(config), problem_(problem), widening_(config.widening(problem)),
          element_bytes_(problem.types().stored.size_bytes() / widening_),
          sum_bytes_(real(problem.types().sum.size_bytes() / widening_)),
          costs_(costs_of(config.method, element_bytes_)), units_(real(units)),
          tiles_(real(tile_count(config, problem))), resident_(resident(device)),
          slice_(real(config.uses_tensor_cores() ? 128 / element_bytes_
                                                 : config.tile_k * (is_direct() ? config.unroll : 1)))
    {
        const double area = real(config.tile_m * config.tile_n), bytes = real(element_bytes_);
        const double products = config.uses_tensor_cores() ? std::min(bytes / 2, 1.0)
                                                           : sum_bytes_ / 4 * problem.types().sum.lanes;
        const double factor_bytes = config.uses_tensor_cores() ? bytes : is_direct() ? 4 : sum_bytes_;
        const double factors = area / real(config.part_m) + area / real(config.part_n);
        arithmetic_ = (area * products * costs_.product + factors * factor_bytes * costs_.read) / 128;
        add_operand(left_side(problem), false);
        add_operand(right_side(problem), true);
    }

    [[nodiscard]] double cycles(std::uint64_t split_k) const
    {
        const double k = real(problem_.k * widening_);
        const double slices = std::max(std::ceil(k / real(split_k) / slice_), 1.0);
        const double splits = std::max(std::ceil(k / (slices * slice_)), 1.0);
        const double share = std::ceil(tiles_ * splits / units_), waves = std::max(share / resident_, 1.0);
        const double busy = share * (slices * slice_ * norm(arithmetic_, loading_) + storing(splits > 1));
        const double stalls =
            warps_to_hide_stalls / (real(config_.items()) / 32 * std::min(share, resident_));

        const double results = real(problem_.batch) * real(problem_.m * problem_.n * widening_);
        const double result_bytes = real(problem_.types().result.size_bytes() / widening_);
        const double written = results * (splits > 1 ? splits * sum_bytes_ : result_bytes);
        const double bandwidth = units_ * memory_bytes_each_cycle;
        double device =
            norm(norm(busy, (operand_bytes_ + written) / bandwidth), waves * slices * costs_.wait) +
            waves * costs_.start + busy * stalls + packed_squares_ * packing_a_square / units_;
        if (splits > 1)
            device += splits * adding_a_split + written / bandwidth;
        const double more_launches = packings_ + (splits > 1 ? 1 : 0);
        device += (1 + more_launches) * between_launches;
        // Where the host sets the pace, the one that leaves the device sooner is still the better.
        return std::max(first_launch + more_launches * next_launch, device) + 0.01 * device;
    }

private:
    /// Two costs that overlap in part.
    static double norm(double one, double other) { return std::sqrt(one * one + other * other); }

    [[nodiscard]] bool is_direct() const { return config_.method == GemmMethod::direct; }

    /// The work-groups that fit in a unit's local memory and registers.
    [[nodiscard]] double resident(const Device& device) const
    {
        const double items = real(config_.items());
        const double sum_words = config_.uses_tensor_cores() && element_bytes_ == 4 ? 2 : sum_bytes_ / 4;
        const double sums =
            real(config_.tile_m * config_.tile_n * (is_direct() ? config_.tile_k : 1)) / items;
        const double held = real(config_.unroll * (config_.part_m + config_.part_n)) * sum_words;
        const double others = is_direct()                                  ? 24 + held
                              : config_.method == GemmMethod::tiled        ? 64
                              : config_.method == GemmMethod::mma_unpacked ? 100
                                                                           : 56;
        const double by_memory = real(resident_groups(config_, problem_, device)) /
                                 real(std::max<std::uint64_t>(device.compute_units, 1));
        return std::max(
            std::floor(std::min({by_memory, 65536 / (items * (sums * sum_words + others)), 2048 / items})),
            1.0);
    }

    /// The lines of 128 bytes that a warp of `direct` touches when it reads one factor.
    [[nodiscard]] double lines_touched(const GemmSide& side, bool is_b) const
    {
        const std::uint64_t across = config_.tile_n / config_.part_n, down = config_.tile_m / config_.part_m;
        const bool is_k_first =
            (config_.tile_m >= config_.tile_n ? left_side(problem_) : right_side(problem_)).is_along_k;
        const std::uint64_t deep = is_k_first ? std::min<std::uint64_t>(config_.tile_k, 32)
                                              : std::max<std::uint64_t>(32 / (across * down), 1);
        const std::uint64_t wide = std::min(across, 32 / deep);
        const std::uint64_t outer = std::min(is_b ? wide : std::min(down, 32 / deep / wide), side.outer);
        const double row_lines = std::min(real(side.columns() * element_bytes_) / 128, 1.0);
        return std::max(real(side.is_along_k ? outer : deep) * row_lines, 1.0);
    }

    void add_operand(const GemmSide& side, bool is_b)
    {
        const std::uint64_t tile = is_b ? config_.tile_n : config_.tile_m, copies = is_b ? widening_ : 1;
        const double inside = real(std::min(tile, side.outer * copies)), bytes = real(element_bytes_);
        operand_bytes_ += real(side.count) * real(side.outer * side.depth) * real(copies * widening_) * bytes;
        double waste = 1;
        if (is_direct()) {
            // Memory comes in sectors of 32 bytes.
            const double run = side.is_along_k ? std::min(slice_, real(side.depth)) : inside;
            waste = std::max(std::min(32 / bytes, real(side.columns())) / std::max(run, 1.0), 1.0);
            const double reads =
                real(config_.tile_m * config_.tile_n / (is_b ? config_.part_m : config_.part_n));
            arithmetic_ += reads / 32 * lines_touched(side, is_b) * costs_.gather;
        } else if (is_packed(config_, problem_, is_b)) {
            ++packings_;
            packed_squares_ +=
                real(side.count * copies) * real(divide_up(side.outer, 32) * divide_up(side.depth, 32));
        } else if (!is_aligned(config_, problem_, side)) {
            arithmetic_ += real(tile) / 32 * costs_.gather;
        }
        loading_ += inside * waste * bytes / 128 * costs_.load;
    }

    [[nodiscard]] double storing(bool is_split) const
    {
        const double sums =
            real(std::min(config_.tile_m, problem_.m) * std::min(config_.tile_n, problem_.n * widening_));
        const bool scatters = !is_split && config_.method != GemmMethod::mma_unpacked &&
                              !holds_whole_vectors(problem_.d, problem_.n, 4);
        const double terms =
            is_direct() && config_.tile_k > 1 ? real(config_.tile_m * config_.tile_n * config_.tile_k) : 0;
        return sums * sum_bytes_ / 128 * (costs_.store + (scatters ? costs_.scatter : 0)) +
               terms / 32 * adding_32_terms;
    }

    const GemmConfig& config_;
    const GemmProblem& problem_;
    std::uint64_t widening_, element_bytes_;
    double sum_bytes_;
    const MethodCosts& costs_;
    double units_, tiles_, resident_, slice_;
    double arithmetic_ = 0, loading_ = 0;  ///< of a work-group, for one value of k
    double operand_bytes_ = 0, packings_ = 0, packed_squares_ = 0;
};

}  // namespace

GemmEstimator::GemmEstimator(const GemmProblem& problem, const Device& device)
    : problem_(problem), device_(device), units_(group_units(device))
{
}

double GemmEstimator::cycles(const GemmConfig& config) const
{
    return Estimate(config, problem_, device_, units_).cycles(config.split_k);
}

EstimatedConfig GemmEstimator::with_best_split(GemmConfig config) const
{
    config.split_k = 1;
    const Estimate estimate(config, problem_, device_, units_);
    EstimatedConfig best{config, estimate.cycles(1)};
    for (const std::uint64_t split : gemm_splits | std::views::drop(1)) {
        config.split_k = split;
        if (best.cycles < first_launch + next_launch || !may_split(config, problem_, device_))
            break;
        if (const double cycles = estimate.cycles(split); cycles < best.cycles)
            best = {config, cycles};
    }
    return best;
}

}  // namespace hone::detail
