#include "routines/sum/plan.hpp"

#include <algorithm>
#include <bit>

#include "backend/driver.hpp"
#include "base/kernel_files.hpp"
#include "base/rounding.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// kernels/sum/sum_by_fields.cl says why.
std::string assigning_by_fields(std::string source)
{
    constexpr std::string_view whole = "terms[i] = ";
    for (std::size_t at = 0; (at = source.find(whole, at)) != std::string::npos;) {
        source.insert(source.find(';', at), ")");
        source.replace(at, whole.size(), "SET_PAIRS(terms[i], ");
    }
    return source.insert(0, sum_files().at("sum_by_fields.cl"));
}

Program sum_program(const SumProblem& problem, const SumConfig& config, const Device& device)
{
    static const auto source = std::make_shared<const std::string>(
        std::string(kernel_files().at("compensated.cl")).append(sum_files().at("sum.cl")));
    static const auto by_fields = std::make_shared<const std::string>(assigning_by_fields(*source));
    return {.source = driver_traits(device).miscopies_structs ? by_fields : source,
            .defines = {{"REAL", DataType{problem.scalar}.name()},
                        {"IS_DOT", define_text(problem.is_dot)},
                        {"METHOD", define_text(static_cast<int>(config.method))},
                        {"GROUP_SIZE", define_text(config.group_size)},
                        {"WIDTH", define_text(config.width)},
                        {"UNROLL", define_text(config.unroll)},
                        {"INTERLEAVE", define_text(config.interleave)},
                        {"ALIGNED", define_text(config.aligned)}}};
}

struct SumShares {
    std::uint64_t groups;
    std::uint64_t steps;
};

/// As nearly as whole tiles allow, every compute unit gets as many groups, and every group as many tiles.
SumShares share_sum(const SumProblem& problem, const SumConfig& config, const Device& device)
{
    const std::uint64_t units = std::max<std::uint64_t>(device.compute_units, 1);
    const std::uint64_t tiles =
        divide_up(std::max<std::uint64_t>(problem.n, 1), config.group_size * config.unroll * config.width);
    const std::uint64_t steps = divide_up(tiles, units * divide_up(tiles, units * config.steps));
    return {divide_up(tiles, steps), steps};
}

}  // namespace

const Value::List& sum_method_names()
{
    static const Value::List names{"naive", "pairwise", "kahan", "double_word"};
    return names;
}

SumConfig SumConfig::of(const Configuration& values)
{
    const Value::List& names = sum_method_names();
    const auto size = [&](const char* name) { return static_cast<std::uint64_t>(values.at(name).as_int()); };
    return {.method = static_cast<SumMethod>(std::ranges::find(names, values.at("method")) - names.begin()),
            .group_size = size("group_size"),
            .width = size("width"),
            .unroll = size("unroll"),
            .steps = size("steps"),
            .interleave = values.at("interleave").as_bool(),
            .aligned = values.at("aligned").as_bool()};
}

Configuration SumConfig::values() const
{
    return {{"method", sum_method_names().at(static_cast<std::size_t>(method))},
            {"group_size", group_size},
            {"width", width},
            {"unroll", unroll},
            {"steps", steps},
            {"interleave", interleave},
            {"aligned", aligned}};
}

Plan sum_plan(const SumProblem& problem, const SumConfig& config, const Device& device)
{
    const auto [groups, steps] = share_sum(problem, config, device);
    const DataType real{problem.scalar};
    const auto number = [](const char* name, std::uint64_t value) {
        return value_argument(name, {Scalar::u64}, value);
    };
    Plan plan;
    plan.programs.push_back(sum_program(problem, config, device));
    plan.arguments.reserve(12);
    plan.add_argument({.name = "x", .type = real, .shape = {problem.n}});
    plan.add_argument(problem.is_dot ? Argument{.name = "y", .type = real, .shape = {problem.n}}
                                     : number("y", 0));
    plan.add_argument({.name = "result", .type = real, .shape = {2}, .role = Role::output});
    for (const char* name : {"x_offset", "y_offset", "result_offset"})
        plan.add_argument(number(name, 0));
    // No kernel reads it, but it keeps apart the stored results and winners of different bounds.
    plan.add_argument(value_argument("max_error", {Scalar::f64}, problem.max_error));
    std::size_t parts = sum_result, parts_offset = sum_result_offset;
    if (groups > 1) {
        parts =
            plan.add_argument({.name = "parts", .type = real, .shape = {groups, 2}, .role = Role::scratch});
        parts_offset = plan.add_argument(number("parts_offset", 0));
    }
    const std::size_t y = problem.is_dot ? sum_y : sum_x, n = plan.add_argument(number("n", problem.n));
    const std::size_t tiles =
        plan.add_argument(value_argument("steps", {Scalar::u32}, static_cast<std::uint32_t>(steps)));
    plan.launches.push_back(
        {.kernel = "add_tiles",
         .arguments = {sum_x, sum_x_offset, y, sum_y_offset, n, tiles, parts, parts_offset},
         .global = {groups * config.group_size},
         .local = {config.group_size}});
    if (groups > 1)
        plan.launches.push_back(
            {.kernel = "add_parts",
             .arguments = {parts, plan.add_argument(number("count", groups)), sum_result, sum_result_offset},
             .global = {config.group_size},
             .local = {config.group_size}});
    return plan;
}

double sum_error_bound(const SumProblem& problem, SumMethod method, std::uint64_t chain)
{
    const double u = problem.roundoff();
    // A term passes through at most this many levels of the trees, whose widths all round up. The product
    // adds a rounding, and the rest covers the errors of errors.
    const auto levels = static_cast<double>(std::bit_width(problem.n) + 4);
    switch (method) {
    case SumMethod::naive: return (static_cast<double>(chain) + levels) * u;
    case SumMethod::pairwise: return levels * u;
    case SumMethod::kahan: return 5 * u;
    case SumMethod::double_word: break;
    }
    // 5 for each of up to 128 steps, 3 for each of up to 45 levels above them, and 35 within a tile.
    return 1024 * u * u;
}

}  // namespace hone::detail
