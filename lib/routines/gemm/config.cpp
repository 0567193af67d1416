#include "routines/gemm/config.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

using enum GemmMethod;
using Obstacle = std::optional<std::string>;

const std::vector<std::string>& method_names()
{
    static const std::vector<std::string> names{"tiled", "vector", "direct", "mma", "mma_unpacked", "wgmma"};
    return names;
}

struct Tunable {
    std::uint64_t GemmConfig::* field;
    std::vector<std::uint64_t> values;  ///< those that are searched
    std::vector<GemmMethod> readers;    ///< empty for all
};

const Named<Tunable>& tunables()
{
    static const Named<Tunable> table{
        {"tile_m", {&GemmConfig::tile_m, {1, 2, 4, 8, 16, 32, 64, 128, 256}}},
        {"tile_n", {&GemmConfig::tile_n, {1, 2, 4, 8, 16, 32, 64, 128, 256}}},
        {"part_m", {&GemmConfig::part_m, {1, 2, 4, 6, 8, 12, 16, 32, 64, 128}}},
        {"part_n", {&GemmConfig::part_n, {1, 2, 4, 8, 16, 32, 64, 128, 256}}},
        {"tile_k", {&GemmConfig::tile_k, {1, 2, 4, 8, 16, 32, 64, 128, 256}, {tiled, direct}}},
        {"unroll", {&GemmConfig::unroll, {1, 2, 4, 8, 16}, {tiled, vector, direct}}},
        {"stages", {&GemmConfig::stages, {2, 3, 4, 5, 6}, {mma, mma_unpacked, wgmma}}},
        {"prefetch", {&GemmConfig::prefetch, {0, 1}, {mma}}},
        {"pack_a", {&GemmConfig::pack_a, {0, 1}, {tiled, vector}}},
        {"pack_b", {&GemmConfig::pack_b, {0, 1}, {tiled}}},
        {"split_k", {&GemmConfig::split_k, {gemm_splits.begin(), gemm_splits.end()}}},
    };
    return table;
}

std::uint64_t local_bytes(const GemmConfig& t, const GemmProblem& problem)
{
    if (t.method == tiled)
        return 2 * t.tile_k * (t.tile_m + t.tile_n + 8) * problem.types().sum.size_bytes();
    if (t.method == direct)
        return t.tile_k == 1 ? 0 : t.tile_m * t.tile_n * (t.tile_k + 1) * problem.types().sum.size_bytes();
    if (t.method == mma_unpacked)
        return std::max(t.stages * (t.tile_m + t.tile_n) * 128,
                        t.tile_m * (t.tile_n + 8) * problem.types().sum.size_bytes());
    // With wgmma, each warp that multiplies has two boxes for its results.
    const std::uint64_t extra = t.method == wgmma ? t.items() / 128 * 16384 + 1536 : 0;
    return t.method == vector ? 0 : t.stages * (t.tile_m + t.tile_n) * 128 + extra;
}

/// NVIDIA reports 48 KiB whatever the chip has.
std::uint64_t local_limit(const Device& device)
{
    return device.compute_capability == 90 ? 227 << 10 : device.local_mem_size;
}

/// The least part that a warp can read of an operand, and the least tile.
std::pair<std::uint64_t, std::uint64_t> mma_grain(const GemmSide& side, const GemmProblem& problem)
{
    if (side.is_along_k || must_lie_along_k(problem))
        return {16, 16};
    return {problem.precision == GemmPrecision::f32 ? 32 : 16,
            problem.precision == GemmPrecision::f16 ? 64 : 16};
}

Obstacle group_obstacle(const GemmConfig& t, const Device& device)
{
    const std::uint64_t most = std::min(device.max_work_group_size, device.max_work_item_sizes[0]);
    if (t.items() <= most)
        return std::nullopt;
    return fmt::format("a tile of {} x {} needs {} work-items in a group, and the device allows {}", t.tile_m,
                       t.tile_n, t.items(), most);
}

/// Reads the method, the tile and the part.
Obstacle shape_obstacle(const GemmConfig& t, const GemmProblem& problem, const Device& device)
{
    if (t.method == vector) {
        if (t.part_n % vector_elements(problem) != 0 || t.part_m * t.part_n > 1024)
            return fmt::format("part_n must be a multiple of {}, and a part at most 1024 elements",
                               vector_elements(problem));
        return std::nullopt;
    }
    const std::uint64_t least = t.method == direct ? 1 : 4;
    for (const std::uint64_t side : {t.tile_m, t.tile_n, t.part_m, t.part_n})
        if (side < least || !std::has_single_bit(side))
            return fmt::format("the sides of a tile and a part must be powers of two from {} up", least);
    if (t.part_m > t.tile_m || t.part_n > t.tile_n)
        return "a part must be no larger than the tile";
    if (Obstacle obstacle = t.method == direct ? std::nullopt : group_obstacle(t, device))
        return obstacle;
    if (!t.uses_tensor_cores())
        return t.part_m * t.part_n > 256 ? Obstacle("a part may be at most 256 elements") : std::nullopt;
    if (t.method != wgmma && (t.items() < 64 || t.items() > 8 * std::min(t.tile_m, t.tile_n)))
        return "a group needs at least two warps, and at most 8 work-items for each row or column";
    if (t.method == mma_unpacked && t.items() > 256)
        return "a group may have at most eight warps";
    if (t.method == wgmma &&
        (t.part_m < 64 || t.tile_m > 256 || t.part_n != t.tile_n || t.tile_n < 128 || t.tile_n > 256))
        return "wgmma needs a tile of at most 256 rows and 128 or 256 columns, and parts as wide and at "
               "least 64 high";
    if (t.method == wgmma && t.tile_m * t.tile_n > 32768)
        return "a tile's sums must fit in registers";
    if (t.part_m * t.part_n > (t.method == wgmma ? 16384 : 4096))
        return "a part's sums must fit in registers";
    const auto [min_part_m, min_tile_m] = mma_grain(left_side(problem), problem);
    const auto [min_part_n, min_tile_n] = mma_grain(right_side(problem), problem);
    if (t.part_m < min_part_m || t.part_n < min_part_n || t.tile_m < min_tile_m || t.tile_n < min_tile_n)
        return fmt::format("this layout needs parts of at least {} x {} and tiles of at least {} x {}",
                           min_part_m, min_part_n, min_tile_m, min_tile_n);
    return std::nullopt;
}

/// Reads the method, the tile, the part, tile_k and the stages.
Obstacle memory_obstacle(const GemmConfig& t, const GemmProblem& problem, const Device& device)
{
    if (t.method == tiled && t.tile_k % 4 != 0)
        return "tile_k must be a multiple of 4";
    if (t.method == direct && !std::has_single_bit(t.tile_k))
        return "tile_k must be a power of two";
    if (Obstacle obstacle = t.method == direct ? group_obstacle(t, device) : std::nullopt)
        return obstacle;
    if (t.uses_tensor_cores() && (t.stages < 2 || t.stages > 8))
        return "tensor cores need from 2 to 8 stages";
    if (local_bytes(t, problem) > local_limit(device))
        return fmt::format("a tile of {} x {} needs {} of local memory, and the device has {}", t.tile_m,
                           t.tile_n, format_bytes(static_cast<double>(local_bytes(t, problem))),
                           format_bytes(static_cast<double>(local_limit(device))));
    return std::nullopt;
}

template <class Condition>
Rule make_rule(std::string text, std::vector<std::string> parameters, const Condition& holds)
{
    return {std::move(text), std::move(parameters),
            [holds](const Configuration& values) { return holds(GemmConfig::of(values)); }};
}

}  // namespace

const std::string& name_of(GemmMethod method)
{
    return method_names()[static_cast<std::size_t>(method)];
}

void GemmConfig::set(const Configuration& values)
{
    for (const auto& [name, value] : values) {
        if (const Tunable* tunable = tunables().find(name)) {
            const std::int64_t least = tunable->values[0] == 0 ? 0 : 1, most = least == 0 ? 1 : 4096;
            if ((!value.is_int() && !value.is_bool()) || value.as_int() < least || value.as_int() > most)
                throw InputError(fmt::format("'{}' must be a whole number from {} to {}, not {}", name, least,
                                             most, value.to_string()));
            this->*tunable->field = value.as_int();
        } else if (name == "method") {
            const auto found = std::ranges::find(method_names(), value.to_string());
            if (found == method_names().end())
                throw InputError(fmt::format("'method' is one of {}, not '{}'", join(method_names(), ", "),
                                             value.to_string()));
            method = static_cast<GemmMethod>(found - method_names().begin());
        } else {
            std::vector<std::string> names{"method"};
            for (const auto& entry : tunables())
                names.push_back(entry.first);
            throw InputError(fmt::format("GEMM has no parameter '{}'{}", name, did_you_mean(name, names)));
        }
    }
}

GemmConfig GemmConfig::of(const Configuration& values)
{
    GemmConfig config;
    config.set(values);
    return config;
}

Configuration GemmConfig::values() const
{
    Configuration values;
    values.reserve(1 + tunables().size());
    values.set("method", name_of(method));
    for (const auto& [name, tunable] : tunables())
        values.set(name, this->*tunable.field);
    return values;
}

std::uint64_t GemmConfig::items() const
{
    const std::uint64_t parts = tile_m / part_m * (tile_n / part_n);
    switch (method) {
    case tiled: return parts;
    case vector: return 1;
    case direct: return parts * tile_k;
    case mma:
    case mma_unpacked: return parts * 32;
    case wgmma: break;
    }
    return parts * 128 + 32;
}

bool is_offered(GemmMethod method, const GemmProblem& problem, const Device& device)
{
    const DataType type = problem.types().stored;
    switch (method) {
    case tiled:
    case direct: return true;
    case vector: return device.type != "gpu";
    case mma_unpacked: return !must_lie_along_k(problem) && is_offered(mma, problem, device);
    case mma:
        return device.compute_capability >= (type.size_bytes() >= 4 ? 90 : 80) &&
               std::max(problem.n, problem.k) * type.lanes <= longest_gemm_side;
    case wgmma: break;
    }
    // Older drivers cannot describe a matrix to the copy engine in a kernel, or scale its pitch wrongly.
    return type.size_bytes() <= 2 && device.compute_capability == 90 &&
           std::strtol(device.driver.c_str(), nullptr, 10) >= 560;
}

std::uint64_t vector_elements(const GemmProblem& problem)
{
    return 64 / problem.types().sum.size_bytes();
}

std::uint64_t tile_count(const GemmConfig& config, const GemmProblem& problem)
{
    // Saturates, since three sides can pass 2^64.
    const std::uint64_t tiles =
        divide_up(problem.m, config.tile_m) * divide_up(problem.n * config.widening(problem), config.tile_n);
    return std::min<std::uint64_t>(tiles, 1U << 31) * problem.batch;
}

bool is_promising(const GemmConfig& config, const GemmProblem& problem, const Device& device)
{
    const std::uint64_t part = config.part_m * config.part_n, sum_bytes = problem.types().sum.size_bytes();
    switch (config.method) {
    case tiled:
        return part * sum_bytes <= 512 && std::max(config.part_m, config.part_n) <= 16 &&
               config.items() <= 256 &&
               config.items() >= std::min<std::uint64_t>(device.max_work_group_size / 4, 64);
    case vector:
        return config.part_m >= 4 && config.part_m <= 12 && part * sum_bytes <= 24 * 64 &&
               config.part_n <= config.tile_n && std::min(config.tile_m, config.tile_n) >= 16 &&
               config.part_n >= 4;
    case direct:
        return part * sum_bytes <= 256 && std::max(config.part_m, config.part_n) <= 8 &&
               std::min({problem.m, problem.n, problem.k}) <= 256;
    case mma:
    case mma_unpacked:
        return config.items() <= 512 && std::max(config.part_m, config.part_n) <= 64 &&
               (problem.types().stored.size_bytes() >= 4
                    ? part <= 2048 && config.tile_m * config.tile_n <= 16384
                    : (part >= 512 || config.method == mma_unpacked) &&
                          config.tile_m * config.tile_n <= 32768);
    case wgmma: break;
    }
    return true;
}

bool must_lie_along_k(const GemmProblem& problem)
{
    return problem.precision == GemmPrecision::int8 || problem.types().stored.lanes == 2;
}

bool is_aligned(const GemmConfig& config, const GemmProblem& problem, const GemmSide& side)
{
    const std::uint64_t elements = config.uses_tensor_cores() ? 16 / problem.types().stored.size_bytes() : 4;
    return !side.operand.is_real && holds_whole_vectors(side.operand, side.columns(), elements);
}

bool is_best_along_k(const GemmConfig& config, const GemmProblem& problem, const GemmSide& side)
{
    return config.uses_tensor_cores() && (side.is_along_k || must_lie_along_k(problem));
}

bool is_packed(const GemmConfig& config, const GemmProblem& problem, bool is_b)
{
    const bool is_asked = (is_b ? config.pack_b : config.pack_a) != 0;
    if (config.method == vector)
        return is_asked || is_b;
    if (config.method == direct || config.method == mma_unpacked || (config.method == tiled && !is_asked))
        return false;
    const GemmSide side = is_b ? right_side(problem) : left_side(problem);
    return !is_aligned(config, problem, side) || side.is_along_k != is_best_along_k(config, problem, side) ||
           (is_b && config.widening(problem) > 1);
}

std::uint64_t resident_groups(const GemmConfig& config, const GemmProblem& problem, const Device& device)
{
    const std::uint64_t each = local_limit(device) / (local_bytes(config, problem) + 1024);
    return std::max<std::uint64_t>(device.compute_units, 1) * std::max<std::uint64_t>(each, 1);
}

Obstacle gemm_obstacle(const GemmConfig& config, const GemmProblem& problem, const Device& device)
{
    if (!is_offered(config.method, problem, device))
        return fmt::format("the method '{}' is not offered for precision '{}' on this device",
                           name_of(config.method), problem.types().name);
    if (config.method == direct && config.unroll > 16)
        return "unroll may be at most 16";
    const Obstacle obstacle = shape_obstacle(config, problem, device);
    return obstacle ? obstacle : memory_obstacle(config, problem, device);
}

bool may_split(const GemmConfig& config, const GemmProblem& problem, const Device& device)
{
    return tile_count(config, problem) * config.split_k <=
               std::max<std::uint64_t>(8 * device.compute_units, 64) &&
           problem.k >= 32 * config.split_k;
}

std::vector<Parameter> gemm_parameters(const GemmProblem& problem, const Device& device)
{
    std::vector<Parameter> parameters{{"method"}};
    for (const GemmMethod method : {tiled, vector, direct, mma, mma_unpacked, wgmma})
        if (is_offered(method, problem, device))
            parameters[0].values.emplace_back(name_of(method));
    for (const auto& [name, tunable] : tunables())
        parameters.push_back({name, {tunable.values.begin(), tunable.values.end()}});
    return parameters;
}

std::vector<Rule> gemm_rules(const GemmProblem& problem, const Device& device)
{
    std::vector<Rule> rules{
        make_rule("the tile and its parts suit the method and the device",
                  {"method", "tile_m", "tile_n", "part_m", "part_n"},
                  [=](const GemmConfig& t) {
                      return !shape_obstacle(t, problem, device) && is_promising(t, problem, device);
                  }),
        make_rule("the slices fit in local memory",
                  {"method", "tile_m", "tile_n", "part_m", "part_n", "tile_k", "stages"},
                  [=](const GemmConfig& t) { return !memory_obstacle(t, problem, device); }),
        make_rule("tile_k is from 8 to 32 for 'tiled', and gives 'direct' groups of 64 to 256",
                  {"method", "tile_m", "tile_n", "part_m", "part_n", "tile_k"},
                  [](const GemmConfig& t) {
                      return t.method == direct ? t.items() >= 64 && t.items() <= 256
                                                : t.tile_k >= 8 && t.tile_k <= 32;
                  }),
        make_rule(
            "unroll is from 4 to tile_k for 'tiled', at most 8 for 'direct', and at most 4 for 'vector'",
            {"method", "tile_k", "unroll"},
            [](const GemmConfig& t) {
                return t.method == tiled ? t.unroll >= 4 && t.unroll <= t.tile_k
                                         : t.unroll <= (t.method == direct ? 8 : 4);
            }),
        make_rule("k is split only where it is long and tiles are few",
                  {"method", "tile_m", "tile_n", "split_k"},
                  [=](const GemmConfig& t) { return t.split_k == 1 || may_split(t, problem, device); }),
    };
    for (const auto& entry : tunables()) {
        const Tunable& tunable = entry.second;
        if (!tunable.readers.empty())
            rules.push_back(make_rule(fmt::format("{} is {} for a method that does not read it", entry.first,
                                                  GemmConfig{}.*tunable.field),
                                      {"method", entry.first}, [&tunable](const GemmConfig& t) {
                                          return std::ranges::count(tunable.readers, t.method) > 0 ||
                                                 t.*tunable.field == GemmConfig{}.*tunable.field;
                                      }));
    }
    return rules;
}

GemmConfig square_gemm_config(std::uint64_t width)
{
    const std::uint64_t part = width >= 128 ? 8 : 4;
    return {tiled, width, width, part, part, 8, 8};
}

}  // namespace hone::detail
