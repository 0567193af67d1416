#include "routines/expdist/plan.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/rounding.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// NVIDIA's limit on the work-groups of a grid's second and third dimensions.
constexpr std::uint64_t max_expdist_rows = 65535;
constexpr std::uint64_t expdist_batch_bytes = 64 << 20;

constexpr std::array<std::pair<const char*, std::uint64_t ExpDistConfig::*>, 9> expdist_fields{{
    {"block_size_x", &ExpDistConfig::block_size_x},
    {"block_size_y", &ExpDistConfig::block_size_y},
    {"tile_size_x", &ExpDistConfig::tile_size_x},
    {"tile_size_y", &ExpDistConfig::tile_size_y},
    {"use_shared_mem", &ExpDistConfig::use_shared_mem},
    {"vector_width", &ExpDistConfig::vector_width},
    {"use_newton", &ExpDistConfig::use_newton},
    {"exp_table_size", &ExpDistConfig::exp_table_size},
    {"reduce_block_size", &ExpDistConfig::reduce_block_size},
}};

/// `Sizes` in kernels/expdist/expdist_points.cl.
struct ExpDistSizes {
    std::int32_t m, n, motion;
};

/// Of `Point` there, with its padding.
std::uint64_t expdist_point_scalars(const ExpDistProblem& problem)
{
    return problem.dim == 2 ? 4 : problem.has_covariances ? 12 : 10;
}

/// Along A and along B.
std::array<std::uint64_t, 2> expdist_tiles(const ExpDistProblem& problem, const ExpDistConfig& t)
{
    return {divide_up(problem.m, t.block_size_x * t.tile_size_x * t.vector_width),
            divide_up(problem.n, t.block_size_y * t.tile_size_y)};
}

Program expdist_program(const ExpDistProblem& problem, const ExpDistConfig& config, const Device& device)
{
    static const auto source = [] {
        std::string text;
        for (const char* name : {"expdist_math.cl", "expdist_points.cl", "expdist_terms.cl", "expdist.cl"})
            text += expdist_files().at(name);
        return std::make_shared<const std::string>(std::move(text));
    }();
    // Some drivers print the count of warnings, such as for a constant condition, on the user's terminal.
    Program program{.source = source, .options = "-w"};
    const Named<Value> facts{{"IS_DOUBLE", problem.scalar == Scalar::f64},
                             {"DIM", problem.dim},
                             {"NORMALISED", problem.is_normalised},
                             {"COVARIANCES", problem.has_covariances},
                             {"HAS_PTX", device.compute_capability > 0 && config.vector_width == 1}};
    for (const auto& [name, value] : facts)
        program.defines.set(name, define_text(value));
    for (const auto& [name, field] : expdist_fields) {
        std::string macro = name;
        for (char& letter : macro)
            letter = static_cast<char>(std::toupper(letter));
        program.defines.set(macro, std::to_string(config.*field));
    }
    return program;
}

}  // namespace

ExpDistConfig ExpDistConfig::of(const Configuration& values)
{
    ExpDistConfig config;
    for (const auto& [name, field] : expdist_fields)
        if (const Value* value = values.find(name))
            config.*field = value->as_int();
    return config;
}

Configuration ExpDistConfig::values() const
{
    Configuration values;
    for (const auto& [name, field] : expdist_fields)
        values.set(name, this->*field);
    return values;
}

std::uint64_t ExpDistConfig::local_bytes(const ExpDistProblem& problem) const
{
    const std::uint64_t staged = use_shared_mem != 0 ? block_size_y * tile_size_y : 1;
    return round_up(staged * expdist_point_scalars(problem) + exp_table_size + items(), 2) *
           size_bytes(problem.scalar);
}

bool needs_column_kernel(const ExpDistProblem& problem, const ExpDistConfig& config)
{
    const auto [along_a, along_b] = expdist_tiles(problem, config);
    return along_a * along_b > problem.capacity || along_b > max_expdist_rows;
}

std::uint64_t max_expdist_transforms(const ExpDistProblem& problem, const ExpDistConfig& config)
{
    const bool is_column = needs_column_kernel(problem, config);
    const auto [along_a, along_b] = expdist_tiles(problem, config);
    const std::uint64_t partials = std::max<std::uint64_t>(along_a * (is_column ? 1 : along_b), 1);
    const std::uint64_t fitting = expdist_batch_bytes / size_bytes(problem.scalar) /
                                  (problem.n * expdist_point_scalars(problem) + partials);
    return std::clamp<std::uint64_t>(is_column ? fitting : std::min(fitting, problem.capacity / partials), 1,
                                     max_expdist_rows);
}

Device expdist_device_within(const Device& device, std::uint64_t max_items)
{
    return max_items < device.max_work_group_size ? with_smaller_groups(device, max_items) : device;
}

Plan expdist_plan(const ExpDistProblem& problem, const ExpDistConfig& config, const Device& device)
{
    Plan plan{.programs = {expdist_program(problem, config, device)}};
    const auto add_buffer = [&](const char* name, Shape shape, Role role = Role::input) {
        return plan.add_argument(
            {.name = name, .type = {problem.scalar}, .shape = std::move(shape), .role = role});
    };
    const std::uint64_t transforms = problem.transforms;
    const std::size_t a = add_buffer("a", {problem.dim, problem.m}),
                      b = add_buffer("b", {problem.dim, problem.n}),
                      scale_a = add_buffer("scale_a", problem.scale_a_shape()),
                      scale_b = add_buffer("scale_b", problem.scale_b_shape());
    // Any buffer serves for one that is not read.
    const std::size_t rotation =
        problem.motion == ExpDistMotion::stays
            ? b
            : add_buffer("rotation",
                         problem.motion == ExpDistMotion::moves ? Shape{transforms, 12} : Shape{3, 3});
    const std::size_t cost = add_buffer("cost", {transforms}, Role::output);

    const bool is_column = needs_column_kernel(problem, config);
    const auto [along_a, along_b] = expdist_tiles(problem, config);
    const std::uint64_t rows = is_column ? 1 : along_b, count = along_a * rows;
    const std::size_t prepared = add_buffer(
                          "prepared", {transforms, problem.n, expdist_point_scalars(problem)}, Role::scratch),
                      partials = add_buffer("partials", {transforms, count}, Role::scratch);
    Argument sizes_value = value_argument("sizes", {},
                                          ExpDistSizes{static_cast<std::int32_t>(problem.m),
                                                       static_cast<std::int32_t>(problem.n),
                                                       static_cast<std::int32_t>(problem.motion)});
    sizes_value.is_struct = true;
    const std::size_t sizes = plan.add_argument(std::move(sizes_value));

    if (problem.m > 0 && problem.n > 0) {
        const std::uint64_t width = std::clamp<std::uint64_t>(device.max_work_item_sizes[0], 1, 64);
        plan.launches.push_back({.kernel = "expdist_prepare",
                                 .arguments = {sizes, a, scale_a, b, scale_b, rotation, prepared},
                                 .global = {round_up(problem.n, width), transforms},
                                 .local = {width, 1}});
        plan.launches.push_back(
            {.kernel = is_column ? "expdist_column" : "expdist_tiled",
             .arguments = {sizes, a, scale_a, b, scale_b, rotation, prepared, partials},
             .global = {along_a * config.block_size_x, rows * config.block_size_y, transforms},
             .local = {config.block_size_x, config.block_size_y, 1}});
    }
    plan.launches.push_back(
        {.kernel = "expdist_reduce",
         .arguments = {plan.add_argument(value_argument("count", {Scalar::u64}, count)), partials, cost},
         .global = {transforms * config.reduce_block_size},
         .local = {config.reduce_block_size}});
    return plan;
}

}  // namespace hone::detail
