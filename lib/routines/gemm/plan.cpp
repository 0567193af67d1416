#include "routines/gemm/plan.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>

#include "routines/registry.hpp"

namespace hone::detail {
namespace {

// These three mirror kernels/gemm/gemm.cl.
struct Placement {
    std::uint64_t offset = 0, pitch = 0, stride = 0;
};

struct Geometry {
    Placement a, b, c, d;
    std::uint32_t m = 0, n = 0, k = 0, batch = 0, splits = 1, split_depth = 0;
};

struct Packing {
    Placement from, to;
    std::uint32_t rows = 0, columns = 0, parts = 1;
    std::uint16_t transposes = 0, expands = 0;
};

/// A call at a new size makes a plan, and growing its lists would be much of that cost.
constexpr std::size_t most_arguments = 14, most_defines = 27;

constexpr std::uint64_t pack_side = 32;
constexpr std::uint64_t small_group = 64;
constexpr std::uint64_t map_bytes = 128;

Placement placement_of(const GemmOperand& operand)
{
    return {operand.offset, operand.pitch, operand.stride};
}

std::uint32_t narrow(std::uint64_t size)
{
    return static_cast<std::uint32_t>(size);
}

/// Users' stored results are tied to the texts of `tiled`, `vector`, `mma` and `wgmma`, comments included.
std::shared_ptr<const std::string> gemm_source(GemmMethod method)
{
    static const auto sources = [] {
        const auto join_files = [](std::initializer_list<std::string_view> names) {
            std::string text;
            for (const std::string_view name : names)
                text += gemm_files().at(name);
            return std::make_shared<const std::string>(std::move(text));
        };
        return std::array{
            join_files({"gemm.cl", "gemm_pack.cl", "gemm_tiled.cl"}),
            join_files({"gemm.cl", "gemm_vector.cl"}),
            join_files({"gemm.cl", "gemm_element.cl", "gemm_direct.cl"}),
            join_files({"gemm.cl", "gemm_pack.cl", "gemm_tensor.cl", "gemm_async.cl", "gemm_fragments.cl",
                        "gemm_mma.cl"}),
            join_files({"gemm.cl", "gemm_element.cl", "gemm_tensor.cl", "gemm_async.cl", "gemm_fragments.cl",
                        "gemm_unaligned.cl", "gemm_mma_unpacked.cl"}),
            join_files({"gemm.cl", "gemm_pack.cl", "gemm_tensor.cl", "gemm_bulk.cl", "gemm_wgmma.cl"})};
    }();
    return sources.at(static_cast<std::size_t>(method));
}

/// An operand as the main kernel gets it.
struct Feed {
    std::size_t argument = 0;
    Placement placement;
};

class GemmPlanner {
public:
    GemmPlanner(const GemmProblem& problem, const GemmConfig& config, const Device& device)
        : problem_(problem), types_(problem.types()), device_(device), config_(config)
    {
        if (is_vector()) {
            config_.tile_m = round_up(config.tile_m, config.part_m);
            config_.tile_n = round_up(config.tile_n, config.part_n);
        }
    }

    Plan make() &&
    {
        plan_.arguments.reserve(most_arguments);
        add_operands();
        // Some drivers print the count of warnings, such as for a constant condition, on the user's terminal.
        plan_.programs.push_back({.source = gemm_source(config_.method), .options = "-w"});
        plan_.programs[0].defines.reserve(most_defines);
        define_types();
        define_tuning();
        const Feed a = feed("A", gemm_a, left_side(problem_), config_.part_m);
        const Feed b = feed("B", gemm_b, right_side(problem_), config_.part_n);
        multiply(a, b);
        return std::move(plan_);
    }

private:
    [[nodiscard]] bool is_vector() const { return config_.method == GemmMethod::vector; }
    /// One program of these methods serves operands of any alignment.
    [[nodiscard]] bool ignores_alignment() const
    {
        return is_vector() || config_.method == GemmMethod::direct;
    }
    [[nodiscard]] std::uint64_t run_elements() const
    {
        return is_vector() ? 64 / types_.sum.size_bytes() : 4 / config_.widening(problem_);
    }
    [[nodiscard]] std::uint64_t tile_columns() const { return config_.tile_n / config_.widening(problem_); }
    [[nodiscard]] std::uint64_t slice_depth() const
    {
        return config_.uses_tensor_cores() ? 128 / types_.stored.size_bytes() : config_.tile_k;
    }

    /// A float that adds n terms in a row is off by about 2e-8 sqrt(n) of the sum. Wider sums are accurate
    /// enough, and rounding to half costs far more.
    [[nodiscard]] std::uint64_t stretch(std::uint64_t depth) const
    {
        const std::uint64_t terms = (is_vector() ? 512 : 1024) / types_.sum.lanes;
        const std::uint64_t length =
            config_.method == GemmMethod::direct ? terms * config_.tile_k : round_up(terms, slice_depth());
        return types_.result.scalar == Scalar::f32 && depth > length ? length : 0;
    }

    void define(const std::string& name, const Value& value)
    {
        plan_.programs[0].defines.set(name, define_text(value));
    }

    template <class Struct>
    std::size_t add_struct(std::string name, const Struct& value)
    {
        Argument argument = value_argument(std::move(name), {}, value);
        argument.is_struct = true;
        return plan_.add_argument(std::move(argument));
    }

    void launch(std::string kernel, std::vector<std::size_t> arguments, const Shape& groups,
                std::uint64_t items)
    {
        // Drivers differ on anything longer.
        if (element_count(groups) >= (std::uint64_t{1} << 31) / (kernel == "gemm_sum" ? items : 1))
            throw InputError(
                fmt::format("the product is too large: it needs {} work-groups", element_count(groups)));
        plan_.launches.push_back({.kernel = std::move(kernel),
                                  .arguments = std::move(arguments),
                                  .global = {element_count(groups) * items},
                                  .local = {items}});
    }

    void add_operands()
    {
        const auto shape_of = [&](std::uint64_t count, std::uint64_t rows, std::uint64_t columns) {
            return count > 1 ? Shape{count, rows, columns} : Shape{rows, columns};
        };
        for (const auto& [name, side] : {std::pair{"a", left_side(problem_)}, {"b", right_side(problem_)}})
            plan_.add_argument({.name = name,
                                .type = problem_.type_of(side.operand),
                                .shape = shape_of(side.count, side.rows(), side.columns())});
        const Shape shape = shape_of(problem_.batch, problem_.m, problem_.n);
        plan_.add_argument({.name = "c", .type = types_.result, .shape = shape});
        plan_.add_argument({.name = "d", .type = types_.result, .shape = shape, .role = Role::output});
        for (const auto& [name, factor] : {std::pair{"alpha", problem_.alpha}, {"beta", problem_.beta}})
            plan_.add_argument({.name = name,
                                .kind = ArgumentKind::value,
                                .type = types_.sum,
                                .value = gemm_factor(factor, types_.sum)});
    }

    void define_types()
    {
        define("STORED", DataType{types_.stored.scalar}.name());
        define("RESULT", DataType{types_.result.scalar}.name());
        define("SCALAR", DataType{types_.sum.scalar}.name());
        define("IS_HALF", types_.stored.scalar == Scalar::f16);
        define("PARTS", types_.sum.lanes);
        define("LANES", run_elements() * types_.sum.lanes);
        define("BYTES", DataType{types_.stored.scalar}.size_bytes());
    }

    void define_tuning()
    {
        define("TILE_M", config_.tile_m);
        define("TILE_N", config_.tile_n);
        define("PART_M", config_.part_m);
        define("PART_N", config_.part_n);
        if (!config_.uses_tensor_cores()) {
            define("TILE_K", config_.tile_k);
            define("UNROLL", config_.unroll);
            return;
        }
        define("ITEMS", config_.items());
        define("STAGES", config_.stages);
        if (config_.method == GemmMethod::wgmma) {
            define("HONE_PTX_TARGET", "sm_90a");
            return;
        }
        define("PREFETCH", config_.prefetch);
        define("WHOLE_TILES", config_.method == GemmMethod::mma && problem_.m % config_.tile_m == 0 &&
                                  problem_.n % tile_columns() == 0 && problem_.k % slice_depth() == 0);
    }

    Feed feed(const std::string& name, std::size_t argument, const GemmSide& side, std::uint64_t part)
    {
        const bool packs = is_packed(config_, problem_, argument == gemm_b);
        const bool along_k =
            packs && !is_vector() ? is_best_along_k(config_, problem_, side) : side.is_along_k;
        define(name + "_PARTS",
               packs && !is_vector() ? types_.stored.lanes : problem_.type_of(side.operand).lanes);
        define(name + "_PACKED", packs);
        define(name + "_ALONG_K", along_k);
        define(name + "_ALIGNED", !ignores_alignment() && (packs || is_aligned(config_, problem_, side)));
        if (!packs)
            return {argument, placement_of(side.operand)};
        return is_vector()
                   ? pack_panels(argument, side, part)
                   : pack_rows(argument, side, along_k, argument == gemm_b && config_.widening(problem_) > 1);
    }

    Feed add_copy(std::size_t original, DataType type, const Shape& shape)
    {
        const std::uint64_t stride = shape[0] > 1 ? shape[1] * shape[2] : 0;
        return {plan_.add_argument({.name = "packed_" + plan_.arguments[original].name,
                                    .type = type,
                                    .shape = shape,
                                    .role = Role::scratch}),
                {0, shape[2], stride}};
    }

    void launch_packing(std::string kernel, std::size_t original, const Feed& copy, const Packing& packing,
                        const Shape& groups)
    {
        const std::size_t sizes = add_struct("packing_" + plan_.arguments[original].name, packing);
        if (problem_.k > 0)
            launch(std::move(kernel), {sizes, original, copy.argument}, groups,
                   is_vector() ? 1 : small_group);
    }

    Feed pack_rows(std::size_t original, const GemmSide& side, bool along_k, bool expands)
    {
        const std::uint64_t outer = round_up(side.outer, pack_side), depth = round_up(side.depth, pack_side);
        const std::uint64_t rows = (along_k ? outer : depth) * (expands ? 2 : 1);
        const Feed copy = add_copy(original, types_.stored, {side.count, rows, along_k ? depth : outer});
        const Packing packing{placement_of(side.operand),
                              copy.placement,
                              narrow(side.rows()),
                              narrow(side.columns()),
                              narrow(problem_.type_of(side.operand).lanes),
                              along_k != side.is_along_k,
                              expands};
        launch_packing("gemm_pack", original, copy, packing,
                       {side.count, outer / pack_side, depth / pack_side});
        return copy;
    }

    Feed pack_panels(std::size_t original, const GemmSide& side, std::uint64_t width)
    {
        const std::uint64_t panels = divide_up(side.outer, width);
        const Feed copy = add_copy(original, types_.sum, {side.count, panels, side.depth * width});
        const Packing packing{placement_of(side.operand), copy.placement, narrow(side.outer),
                              narrow(side.depth)};
        launch_packing("gemm_pack_" + plan_.arguments[original].name, original, copy, packing,
                       {side.count, panels, divide_up(side.depth, pack_side)});
        return copy;
    }

    void multiply(const Feed& a, const Feed& b)
    {
        const auto& [precision, m, n, k, batch, first, second, c, d, alpha, beta] = problem_;
        const std::uint64_t depth =
            round_up(std::max<std::uint64_t>(divide_up(k, config_.split_k), 1), slice_depth());
        const std::uint64_t splits = std::max<std::uint64_t>(divide_up(k, depth), 1);
        define("IS_SPLIT", splits > 1);
        if (!config_.uses_tensor_cores())
            define("STRETCH", stretch(depth));
        define("D_ALIGNED",
               !ignores_alignment() && holds_whole_vectors(c, n, 4) && holds_whole_vectors(d, n, 4));

        Geometry geometry{a.placement, b.placement, placement_of(c), placement_of(d), narrow(m),
                          narrow(n),   narrow(k),   narrow(batch),   narrow(splits),  narrow(depth)};
        Geometry of_sum = geometry;
        std::size_t target = gemm_d;
        const std::uint64_t runs = divide_up(n, run_elements()), pitch = runs * run_elements();
        if (splits > 1) {
            target = plan_.add_argument({.name = "partial_sums",
                                         .type = types_.sum,
                                         .shape = {batch * splits, m, pitch},
                                         .role = Role::scratch});
            of_sum.a = geometry.d = {0, pitch, m * pitch};
        }
        launch(
            "gemm",
            {add_struct("geometry", geometry), gemm_alpha, gemm_beta, a.argument, b.argument, gemm_c, target},
            {batch, splits, divide_up(m, config_.tile_m), divide_up(n, tile_columns())}, config_.items());
        if (config_.method == GemmMethod::wgmma) {
            define("STORES_BOXES", splits == 1 && holds_whole_vectors(d, n, 16 / types_.result.size_bytes()));
            keep_groups_resident(plan_.launches.back());
        }
        if (splits > 1)
            launch("gemm_sum",
                   {add_struct("sum_geometry", of_sum), gemm_alpha, gemm_beta, target, gemm_c, gemm_d},
                   {divide_up(element_count({batch, m, runs}), small_group)}, small_group);
    }

    /// No more work-groups than fit in local memory at once, each with maps of its own for the copy engine.
    void keep_groups_resident(Launch& launch)
    {
        const std::uint64_t groups =
            std::min(launch.global[0] / config_.items(), resident_groups(config_, problem_, device_));
        launch.global[0] = groups * config_.items();
        launch.arguments.push_back(plan_.add_argument(
            {.name = "maps", .type = {Scalar::u8}, .shape = {groups, 3, map_bytes}, .role = Role::scratch}));
    }

    const GemmProblem& problem_;
    const GemmTypes& types_;
    const Device& device_;
    GemmConfig config_;
    Plan plan_;
};

}  // namespace

Plan gemm_plan(const GemmProblem& problem, const GemmConfig& config, const Device& device)
{
    return GemmPlanner(problem, config, device).make();
}

std::uint64_t offset_class(std::uint64_t offset)
{
    // The lowest bit that is set decides which vectors are whole, and none has more than 16 elements.
    return offset & (~offset + 1) & 15;
}

void move_operands(const Plan& plan, const GemmProblem& problem,
                   const std::function<void(std::size_t, std::span<const std::byte>)>& set)
{
    const auto change = [&]<class Struct>(std::size_t index, Struct value, const auto& move) {
        std::memcpy(&value, plan.arguments[index].value.data(), sizeof value);
        move(value);
        set(index, std::as_bytes(std::span(&value, 1)));
    };
    // A launch that takes scratch memory in place of an operand finds it at the start.
    for (const Launch& launch : plan.launches) {
        const auto start = [&](GemmArgument which, const GemmOperand& operand, Placement& placement) {
            if (std::ranges::count(launch.arguments, which) > 0)
                placement.offset = operand.offset;
        };
        if (launch.kernel.starts_with("gemm_pack")) {
            change(launch.arguments[0], Packing{}, [&](Packing& packing) {
                start(gemm_a, problem.a, packing.from);
                start(gemm_b, problem.b, packing.from);
            });
        } else {
            change(launch.arguments[0], Geometry{}, [&](Geometry& geometry) {
                start(gemm_a, problem.a, geometry.a);
                start(gemm_b, problem.b, geometry.b);
                start(gemm_c, problem.c, geometry.c);
                start(gemm_d, problem.d, geometry.d);
            });
        }
    }
}

Bytes gemm_factor(std::complex<double> factor, DataType type)
{
    Array value = Array::zeros(type, {1});
    value.set(0, factor.real());
    if (type.lanes == 2)
        value.set(1, factor.imag());
    return std::move(value.bytes);
}

}  // namespace hone::detail
