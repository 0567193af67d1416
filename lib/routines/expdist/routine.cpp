#include <algorithm>
#include <bit>

#include "base/parallel.hpp"
#include "plan/vendor.hpp"
#include "routines/expdist/plan.hpp"
#include "routines/expdist/reference.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

Value::List expdist_doublings(std::uint64_t most)
{
    Value::List values;
    for (std::uint64_t value = 1; value <= most; value *= 2)
        values.emplace_back(value);
    return values;
}

/// 2 v v^T - I is a half turn about the unit vector v. Two of those make a rotation that is not symmetric.
Array expdist_random_rotation(const Argument& argument, Random& random)
{
    std::array<std::array<double, 9>, 2> turns{};
    for (auto& turn : turns) {
        const std::array axis{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(0.1, 1)};
        const double square = axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2];
        for (std::size_t i = 0; i < 9; ++i)
            turn.at(i) = 2 * axis.at(i / 3) * axis.at(i % 3) / square - (i % 4 == 0 ? 1 : 0);
    }
    return generate_array(argument.type, argument.shape, 0, [&](std::size_t i, Random&) {
        double sum = 0;
        for (std::size_t k = 0; k < 3; ++k)
            sum += turns[0].at(i / 3 * 3 + k) * turns[1].at(3 * k + i % 3);
        return sum;
    });
}

class ExpDistRoutine : public Routine {
public:
    ExpDistRoutine(const Variables& variables, Device device)
        : problem_(expdist_problem_of(variables)), device_(std::move(device))
    {
        check_scalar(device_, problem_.scalar);
    }

    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        return {{"block_size_x", expdist_doublings(max_items(0, 256))},
                {"block_size_y", expdist_doublings(max_items(1, 32))},
                {"tile_size_x", {1, 2, 3, 4, 6, 8}},
                {"tile_size_y", expdist_doublings(1024)},
                {"use_shared_mem", {0, 1}},
                {"vector_width", is_gpu() ? Value::List{1} : Value::List{1, 4, 8, 16}},
                {"use_newton", {0, 1}},
                {"exp_table_size", is_double() ? Value::List{1, 16, 256} : Value::List{1}},
                {"reduce_block_size", expdist_doublings(max_items(0, 1024))}};
    }

    [[nodiscard]] std::vector<Rule> rules() const override
    {
        const std::uint64_t most = std::min<std::uint64_t>(device_.max_work_group_size, 512);
        const std::uint64_t least = is_gpu() ? max_items(0, 32) : 1;
        return {{"a work-group fits the device, and has at most 512 items and on a GPU at least 32",
                 {"block_size_x", "block_size_y"},
                 [most, least](const Configuration& values) {
                     const std::uint64_t items = ExpDistConfig::of(values).items();
                     return items >= least && (most == 0 || items <= most);
                 }},
                {"vectors need a work-group of at most 4 items, and an exp_table_size of 1",
                 {"block_size_x", "block_size_y", "vector_width", "exp_table_size"},
                 [](const Configuration& values) {
                     const ExpDistConfig t = ExpDistConfig::of(values);
                     return t.vector_width == 1 || (t.items() <= 4 && t.exp_table_size == 1);
                 }},
                {"a tile fits local memory",
                 {"block_size_x", "block_size_y", "tile_size_y", "use_shared_mem", "exp_table_size"},
                 [problem = problem_, limit = device_.local_mem_size](const Configuration& values) {
                     return limit == 0 || ExpDistConfig::of(values).local_bytes(problem) <= limit;
                 }}};
    }

    /// They do not depend on the size, since an object keeps its first configuration as the clouds change.
    [[nodiscard]] Configuration defaults() const override
    {
        if (!is_gpu())
            return ExpDistConfig{.tile_size_x = 2, .tile_size_y = 512, .vector_width = is_double() ? 8U : 16U}
                .values();
        // Those for AMD and Intel are untimed. A row of a group is at least their widest wave, so that all
        // of a wave's lanes read one point of B. Twice the work-items share no more local memory, which
        // would otherwise keep their units from filling up.
        const Vendor vendor = gpu_vendor_of(device_);
        const bool is_amd_or_intel = vendor == Vendor::amd || vendor == Vendor::intel;
        ExpDistConfig config{.block_size_x = max_items(0, vendor == Vendor::amd ? 64 : 32),
                             .tile_size_x = problem_.dim == 2 ? 4U : 2U,
                             .tile_size_y = is_amd_or_intel ? 32U : 64U,
                             .use_shared_mem = 1,
                             .use_newton = device_.compute_capability > 0 ? 1U : 0U,
                             .exp_table_size = is_double() ? 16U : 1U,
                             .reduce_block_size = max_items(0, 256)};
        config.block_size_y = max_items(1, max_items(0, is_amd_or_intel ? 256 : 128) / config.block_size_x);
        while (config.tile_size_y > 1 && config.local_bytes(problem_) > device_.local_mem_size)
            config.tile_size_y /= 2;
        return config.values();
    }

    /// It has no vectors, no table and no staging in local memory.
    [[nodiscard]] std::optional<Configuration> fallback() const override
    {
        const std::uint64_t items = is_gpu() ? max_items(0, 32) : 1;
        return ExpDistConfig{.block_size_x = items, .tile_size_y = 16, .reduce_block_size = items}.values();
    }

    /// The program depends on no size, and a later call may need either kernel. Each cloud just passes a
    /// tile.
    [[nodiscard]] std::vector<KnownAnswer> known_answers(const Configuration& values) const override
    {
        const ExpDistConfig t = ExpDistConfig::of(values);
        ExpDistProblem small = problem_;
        small.m = std::min<std::uint64_t>(t.block_size_x * t.tile_size_x * t.vector_width, 512) + 3;
        small.n = std::min<std::uint64_t>(t.block_size_y * t.tile_size_y, 512) + 3;
        std::vector<KnownAnswer> answers;
        for (const std::uint64_t capacity : {ExpDistProblem{}.capacity, std::uint64_t{0}}) {
            small.capacity = capacity;
            answers.push_back(
                known_answer_of(std::make_shared<const ExpDistRoutine>(small.variables(), device_), values));
        }
        return answers;
    }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        return expdist_plan(problem_, ExpDistConfig::of(values), device_);
    }

    /// The second has tiles small enough for the column kernel to take over at most sizes.
    [[nodiscard]] std::vector<Configuration> probes() const override
    {
        return {ExpDistConfig{32, 4, 4, 64, 1, 1, 1, 16, 256}.values(), ExpDistConfig{}.values()};
    }

    [[nodiscard]] bool can_learn_from(const Variables& tuned) const override
    {
        const ExpDistProblem other = expdist_problem_of(tuned);
        return other.dim == problem_.dim && other.scalar == problem_.scalar;
    }

    [[nodiscard]] Array make_input(const Argument& argument, Random random) const override
    {
        if (argument.name == "rotation")
            return expdist_random_rotation(argument, random);
        if (!argument.name.starts_with("scale"))
            return Routine::make_input(argument, random);
        const bool is_matrix = argument.name == "scale_b" && problem_.has_covariances;
        return generate_array(argument.type, argument.shape, random.next(),
                              [&](std::size_t i, Random& stream) {
                                  return is_matrix && i % 9 % 4 != 0 ? stream.uniform(-0.009, 0.009)
                                                                     : stream.uniform(0.02, 0.2);
                              });
    }

    [[nodiscard]] Named<Array> neutral_inputs() const override
    {
        if (problem_.motion == ExpDistMotion::stays)
            return {};
        Array identity = Array::zeros({problem_.scalar}, {3, 3});
        for (const std::size_t i : {0, 4, 8})
            identity.set(i, 1);
        return {{"rotation", identity}};
    }

    [[nodiscard]] Named<Array> reference(const Named<Array>& inputs) const override
    {
        Array cost = Array::zeros({Scalar::f64}, {1});
        cost.set(0, expdist_reference(problem_, inputs));
        return {{"cost", cost}};
    }

    /// A float's error is multiplied by the exponent, which reaches 100 for clouds that are far apart. A
    /// device may flush each term below the least normal number to zero.
    [[nodiscard]] Named<Tolerance> tolerances(const Named<Array>& /*inputs*/) const override
    {
        const auto pairs = static_cast<double>(problem_.m * problem_.n);
        return {{"cost", is_double() ? Tolerance{.rtol = 1e-10, .atol = pairs * 0x1p-1074}
                                     : Tolerance{.rtol = 1e-4, .atol = pairs * 0x1p-126}}};
    }

private:
    [[nodiscard]] bool is_gpu() const { return device_.type == "gpu"; }
    [[nodiscard]] bool is_double() const { return problem_.scalar == Scalar::f64; }

    /// The largest power of two up to `wanted` that a work-group may have along an axis.
    [[nodiscard]] std::uint64_t max_items(std::size_t axis, std::uint64_t wanted) const
    {
        const std::uint64_t limit =
            std::min(device_.max_work_group_size, device_.max_work_item_sizes.at(axis));
        return limit == 0 ? wanted : std::bit_floor(std::min(limit, wanted));
    }

    ExpDistProblem problem_;
    Device device_;
};

}  // namespace

std::vector<RoutineKind> expdist_kinds()
{
    return {{.name = "expdist",
             .winners = expdist_files().at("expdist_winners.json"),
             .defaults = ExpDistProblem{.m = 4096, .n = 4096}.variables(),
             .size_variables = {"m", "n"},
             .make = [](const Variables& variables, const Device& device) {
                 return std::make_unique<const ExpDistRoutine>(variables, device);
             }}};
}

}  // namespace hone::detail
