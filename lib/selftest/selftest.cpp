#include "selftest/selftest.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/kernel_files.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "plan/verify/pairs.hpp"
#include "routines/registry.hpp"
#include "selftest/cases.hpp"
#include "selftest/routine_checks.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t operand_lanes = 16;

/// The operands come from memory, so that the compiler cannot work out an answer in its own arithmetic.
Program selftest_program(Scalar scalar, const std::vector<CaseGroup>& groups, const std::string& options)
{
    std::string source(kernel_files().at("compensated.cl"));
    source += sum_files().at("selftest.cl");
    for (const CaseGroup& group : groups) {
        source += fmt::format("kernel void {}(global const terms* operands, global pair* results)\n{{\n",
                              group.name);
        for (std::size_t i = 0; i < group.cases.size(); ++i)
            source += fmt::format("    CASE({}, {});\n", i, group.cases[i].expression);
        source += "}\n";
    }
    return {
        std::make_shared<const std::string>(std::move(source)), {{"REAL", DataType{scalar}.name()}}, options};
}

/// One group at one precision, with its operands: each case's samples in turn.
class GroupTrial {
public:
    GroupTrial(const CaseGroup& group, Scalar scalar, std::uint64_t seed) : group_(group), scalar_(scalar)
    {
        for (const ArithmeticCase& each : group.cases) {
            Random random(seed, hash_text(each.name));
            for (std::size_t i = 0; i < group.samples; ++i)
                operands_.push_back(each.make(random));
        }
    }

    [[nodiscard]] Job job(Program program) const
    {
        Array input = Array::zeros({scalar_, operand_lanes}, {operands_.size(), 2});
        std::size_t at = 0;
        for (const CaseOperands& sample : operands_)
            for (const auto* vector : {&sample.a, &sample.b})
                for (const double value : *vector)
                    input.set(at++, value);
        Plan plan{.arguments = {{.name = "operands", .type = input.type, .shape = input.shape},
                                {.name = "results",
                                 .type = {scalar_, 2},
                                 .shape = {operands_.size()},
                                 .role = Role::output}},
                  .programs = {std::move(program)},
                  .launches = {{.kernel = group_.name, .arguments = {0, 1}, .global = {group_.samples}}}};
        const auto make = [input = std::move(input)] { return Workload{.inputs = {{"operands", input}}}; };
        return {.task = Task::check,
                .candidates = {{{0}, std::move(plan)}},
                .workload = std::make_shared<SharedWorkload>(make, MeasureSettings{}),
                .keep_arrays = KeepArrays::always};
    }

    [[nodiscard]] CaseResult judge(std::size_t index, const Array& results) const
    {
        const ArithmeticCase& each = group_.cases[index];
        CaseResult result{.name = each.name, .samples = group_.samples, .bound = each.bound};
        std::size_t worst = 0;
        for (std::size_t i = index * group_.samples; i < (index + 1) * group_.samples; ++i) {
            const CasePair got{results.get(2 * i), results.get(2 * i + 1)};
            const double error =
                std::isfinite(got[0] + got[1]) && is_tidy(got)
                    ? std::ldexp(each.error(operands_[i], got), 2 * significand_bits(scalar_))
                    : HUGE_VAL;
            result.wrong += error <= each.bound ? 0 : 1;
            if (error > result.worst_error) {
                result.worst_error = error;
                worst = i;
            }
        }
        if (result.wrong > 0) {
            result.status = CaseStatus::failed;
            result.message = explain(each, result, worst, results);
        }
        return result;
    }

private:
    /// The functions take only pairs whose high word is their rounded sum, so they must give no others.
    [[nodiscard]] bool is_tidy(const CasePair& pair) const
    {
        return scalar_ == Scalar::f64 ? pair[0] + pair[1] == pair[0]
                                      : static_cast<float>(pair[0]) + static_cast<float>(pair[1]) == pair[0];
    }

    [[nodiscard]] std::string explain(const ArithmeticCase& each, const CaseResult& result, std::size_t worst,
                                      const Array& results) const
    {
        const auto spell = [&](const auto& vector) {
            std::vector<std::string> words(each.used);
            for (std::size_t i = 0; i < each.used; ++i)
                words[i] = fmt::format("{:a}", vector.at(i));
            return join(words, ", ");
        };
        std::string text = fmt::format(
            "{} gave {} + {}, {}", each.expression, results.get(2 * worst), results.get(2 * worst + 1),
            std::isinf(result.worst_error) ? "which is no right pair"
            : each.bound == 0
                ? "which is not exact"
                : fmt::format("off by {:.3g} u^2 where {:.3g} is allowed", result.worst_error, each.bound));
        if (each.used > 0)
            text += fmt::format(", for a = ({}) and b = ({}); {} of {} samples are wrong",
                                spell(operands_[worst].a), spell(operands_[worst].b), result.wrong,
                                result.samples);
        return text;
    }

    const CaseGroup& group_;
    Scalar scalar_;
    std::vector<CaseOperands> operands_;
};

GroupResult unjudged_group(const CaseGroup& group, CaseStatus status, const std::string& message)
{
    GroupResult result{.name = group.name, .status = status, .message = message};
    for (const ArithmeticCase& each : group.cases)
        result.cases.push_back(
            {.name = each.name, .status = status, .bound = each.bound, .message = message});
    return result;
}

GroupResult run_case_group(Evaluator& evaluator, const CaseGroup& group, Scalar scalar,
                           const Program& program, const SelftestOptions& options)
{
    const GroupTrial trial(group, scalar, options.seed);
    JobResult report;
    try {
        report = run_selftest_job(evaluator, trial.job(program), options);
    } catch (const Error& error) {
        return unjudged_group(group, CaseStatus::error, error.what());
    }
    if (const Outcome& outcome = report.outcomes.at(0); !outcome.is_ok())
        return unjudged_group(group, CaseStatus::error,
                              fmt::format("{}: {}", to_string(outcome.status), outcome.message));

    GroupResult result{.name = group.name};
    for (std::size_t i = 0; i < group.cases.size(); ++i) {
        const CaseResult& judged = result.cases.emplace_back(trial.judge(i, report.outputs.at("results")));
        if (result.status == CaseStatus::passed) {
            result.status = judged.status;
            result.message = judged.message;
        }
    }
    return result;
}

}  // namespace

bool Selftest::has_passed() const
{
    const auto is_good = [](CaseStatus status) {
        return status == CaseStatus::passed || status == CaseStatus::skipped;
    };
    return !interrupted && std::ranges::all_of(groups, is_good, &GroupResult::status) &&
           std::ranges::all_of(routines, is_good, &RoutineResult::status);
}

JobResult run_selftest_job(Evaluator& evaluator, Job job, const SelftestOptions& options)
{
    try {
        evaluator.submit(std::move(job));
        while (!(options.is_cancelled && options.is_cancelled()))
            if (std::optional<JobResult> result = evaluator.wait(std::chrono::milliseconds(100)))
                return std::move(*result);
        throw Error("interrupted");
    } catch (const Error&) {
        evaluator.cancel();
        throw;
    }
}

Selftest run_selftest(Evaluator& evaluator, const Device& device, const SelftestOptions& options)
{
    Selftest selftest{device, options.build_options, options.seed};
    for (const Scalar scalar : {Scalar::f32, Scalar::f64}) {
        const std::vector<CaseGroup> groups = case_groups(scalar);
        const Program program = selftest_program(scalar, groups, options.build_options);
        for (const CaseGroup& group : groups) {
            const Stopwatch running;
            GroupResult& result = selftest.groups.emplace_back(
                scalar == Scalar::f64 && !device.has_double
                    ? unjudged_group(group, CaseStatus::skipped, "the device has no double precision")
                    : run_case_group(evaluator, group, scalar, program, options));
            result.precision = scalar == Scalar::f32 ? "single" : "double";
            result.time_ms = running.elapsed_ms();
            selftest.interrupted = options.is_cancelled && options.is_cancelled();
            if (selftest.interrupted)
                return selftest;
        }
    }
    if (options.build_options.empty())
        selftest.routines = check_routines(evaluator, device, options);
    selftest.interrupted = options.is_cancelled && options.is_cancelled();
    return selftest;
}

}  // namespace hone::detail
