#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "plan/vendor.hpp"
#include "routines/registry.hpp"
#include "routines/sum/plan.hpp"
#include "routines/sum/reference.hpp"

namespace hone::detail {
namespace {

SumProblem sum_problem_of(const Variables& variables, bool is_dot)
{
    const std::uint64_t n = size_variable(variables, "n");
    if (n > std::uint64_t{1} << 40)
        throw InputError(fmt::format("'n' must be at most 2^40, not {}", n));
    const Value& bound = variables.at("max_error");
    if (!bound.is_number() || bound.is_bool() || !std::isfinite(bound.as_float()) || bound.as_float() < 0)
        throw InputError(
            fmt::format("'max_error' must be a finite number from 0 up, not {}", bound.to_string()));
    return {is_dot, n, single_or_double(variables), bound.as_float()};
}

class SumRoutine : public Routine {
public:
    SumRoutine(const SumProblem& problem, Device device) : problem_(problem), device_(std::move(device))
    {
        check_scalar(device_, problem_.scalar);
        const double best = sum_error_bound(problem_, SumMethod::double_word, 0);
        if (problem_.max_error > 0 && problem_.max_error < best)
            throw InputError(
                fmt::format("no method guarantees a 'max_error' of {}; the least in this precision "
                            "is {:.2e}, which 0 stands for",
                            problem_.max_error, 1.01 * best));
    }

    [[nodiscard]] std::vector<Parameter> parameters() const override
    {
        Value::List group_sizes;
        for (const std::uint64_t size : is_cpu() ? std::vector<std::uint64_t>{1, 4, 16}
                                                 : std::vector<std::uint64_t>{64, 128, 256, 512, 1024})
            if (const Value fitting = std::min(size, largest_group());
                std::ranges::find(group_sizes, fitting) == group_sizes.end())
                group_sizes.push_back(fitting);
        return {{"method", sum_method_names()},
                {"group_size", group_sizes},
                {"width", is_cpu() ? Value::List{4, 8, 16} : Value::List{2, 4}},
                {"unroll", {1, 2, 4, 8}},
                {"steps", {8, 16, 32, 64, 128}},
                {"interleave", {false, true}},
                {"aligned", is_cpu() ? Value::List{false} : Value::List{false, true}}};
    }

    /// A method that passed on one input may fail on the next, so its worst case decides.
    [[nodiscard]] std::vector<Rule> rules() const override
    {
        // Rounded up, so that the number shown is enough.
        const auto bound = [&](SumMethod method) {
            return 1.01 * sum_error_bound(problem_, method, 128 * 8);
        };
        return {{fmt::format("method is double_word, or its error bound is within max_error (kahan {:.2e}, "
                             "pairwise {:.2e}, naive up to {:.2e})",
                             bound(SumMethod::kahan), bound(SumMethod::pairwise), bound(SumMethod::naive)),
                 {"method", "unroll", "steps"},
                 [problem = problem_](const Configuration& read) {
                     const SumConfig config = SumConfig::of(overlaid(SumConfig{}.values(), read));
                     return config.method == SumMethod::double_word ||
                            sum_error_bound(problem, config.method, config.steps * config.unroll) <=
                                problem.max_error;
                 }}};
    }

    /// A GPU's work-item has 128 bytes in flight, in loads of 16, and few enough registers that a compute
    /// unit runs four groups at once. A CPU's reads whole cache lines, in order.
    [[nodiscard]] Configuration defaults() const override
    {
        const std::uint64_t size = size_bytes(problem_.scalar);
        if (is_cpu())
            return SumConfig{.width = 64 / size, .unroll = 4, .steps = 128}.values();
        SumConfig config{.group_size = std::min<std::uint64_t>(256, largest_group()),
                         .width = 16 / size,
                         .unroll = problem_.is_dot ? 4U : 8U,
                         .steps = 128,
                         .interleave = true,
                         .aligned = true};
        // Untimed: AMD's units hold 32 waves of 64 work-items, and Intel's 128 threads of 16.
        const Vendor vendor = gpu_vendor_of(device_);
        const std::uint64_t resident = vendor == Vendor::amd || vendor == Vendor::intel ? 8 : 4;
        const std::uint64_t wave =
            resident * config.group_size * config.width * config.unroll * group_units(device_);
        while (config.steps > 8 && config.steps / 2 * wave >= problem_.n)
            config.steps /= 2;
        return config.values();
    }

    [[nodiscard]] Plan plan(const Configuration& values) const override
    {
        return sum_plan(problem_, SumConfig::of(values), device_);
    }

    /// It has the least work-group, no array of terms to speak of, and no aligned load.
    [[nodiscard]] std::optional<Configuration> fallback() const override
    {
        const std::uint64_t items = is_cpu() ? 1 : std::min<std::uint64_t>(64, largest_group());
        return SumConfig{.group_size = items, .width = 4, .steps = 128}.values();
    }

    /// The program depends on no size. Three groups add three tiles each, and the last tile is cut short.
    [[nodiscard]] std::vector<KnownAnswer> known_answers(const Configuration& values) const override
    {
        const SumConfig config = SumConfig::of(values);
        const std::uint64_t tile = config.group_size * config.width * config.unroll;
        SumProblem small = problem_;
        small.n = 9 * tile - 3;
        Device three_units = device_;
        three_units.compute_units = 3;
        // The method's own bound, since a generous `max_error` would let a lost term pass.
        small.max_error = sum_error_bound(small, config.method, 3 * config.unroll);
        return {known_answer_of(std::make_shared<const SumRoutine>(small, three_units), values)};
    }

    /// Spelling an assignment for one driver's sake makes no other kernel, so what was stored there applies.
    [[nodiscard]] Named<std::string> identity() const override
    {
        Device any_driver = device_;
        any_driver.platform.clear();
        return SumRoutine(problem_, any_driver).Routine::identity();
    }

    [[nodiscard]] std::vector<Configuration> probes() const override
    {
        return {SumConfig{SumMethod::naive, 1, 2, 1, 8, false, false}.values(),
                SumConfig{SumMethod::double_word, 256, 4, 4, 128, true, true}.values()};
    }

    /// Past the caches, one size is much like another.
    [[nodiscard]] bool can_learn_from(const Variables& tuned) const override
    {
        const SumProblem other = sum_problem_of(tuned, problem_.is_dot);
        const auto [less, more] = std::minmax(other.n, problem_.n);
        return other.scalar == problem_.scalar && (more <= 8 * less || less >= 1U << 25);
    }

    /// Random terms of many sizes. In x a few are so large that an uncompensated sum loses most of the rest,
    /// but not so large that a missing term would hide within the tolerance.
    [[nodiscard]] Array make_input(const Argument& argument, Random random) const override
    {
        const std::uint64_t gap = problem_.n / 16 | 1;
        const double large = argument.name == "x" ? static_cast<double>(gap) / 4 + 1 : 1;
        return generate_array({problem_.scalar}, {problem_.n}, random.next(),
                              [&](std::size_t i, Random& stream) {
                                  // Dividing fills the low bits, which a uniform double has not all got.
                                  const double value = stream.uniform(-1, 1);
                                  return i % gap == 0 ? value * large : value / stream.uniform(1, 8);
                              });
    }

    [[nodiscard]] Named<Array> reference(const Named<Array>& inputs) const override
    {
        return {{"result", sum_reference(problem_, inputs.at("x"), second_of(inputs))}};
    }

    [[nodiscard]] Named<Tolerance> tolerances(const Named<Array>& inputs) const override
    {
        const double share =
            std::max(problem_.max_error, sum_error_bound(problem_, SumMethod::double_word, 0));
        // A device may flush what falls below the normal numbers, in any of a term's operations.
        const double flushed =
            8 * static_cast<double>(problem_.n) * (problem_.scalar == Scalar::f32 ? FLT_MIN : DBL_MIN);
        const double atol = share * sum_of_magnitudes(problem_, inputs.at("x"), second_of(inputs)) + flushed;
        return {{"result", {.atol = atol, .is_pair = true}}};
    }

private:
    [[nodiscard]] bool is_cpu() const { return device_.type == "cpu"; }

    [[nodiscard]] std::uint64_t largest_group() const
    {
        if (device_.name.empty())
            return 1024;
        const std::uint64_t pairs = device_.local_mem_size / (2 * size_bytes(problem_.scalar));
        return std::bit_floor(
            std::min<std::uint64_t>({device_.max_work_group_size, device_.max_work_item_sizes[0], pairs}));
    }

    [[nodiscard]] const Array& second_of(const Named<Array>& inputs) const
    {
        return inputs.at(problem_.is_dot ? "y" : "x");
    }

    SumProblem problem_;
    Device device_;
};

RoutineKind sum_kind_of(const std::string& name)
{
    return {.name = name,
            .winners = sum_files().at(name + "_winners.json"),
            .defaults = SumProblem{.n = 1 << 24}.variables(),
            .size_variables = {"n"},
            .make = [is_dot = name == "dot"](const Variables& variables, const Device& device) {
                return std::make_unique<const SumRoutine>(sum_problem_of(variables, is_dot), device);
            }};
}

}  // namespace

std::vector<RoutineKind> sum_kinds()
{
    return {sum_kind_of("sum"), sum_kind_of("dot")};
}

}  // namespace hone::detail
