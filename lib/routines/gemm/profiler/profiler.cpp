#include "routines/gemm/profiler/profiler.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/random.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "plan/timing/statistics.hpp"
#include "plan/timing/stop_rule.hpp"
#include "plan/verify/compare.hpp"
#include "routines/gemm/reference.hpp"
#include "search/tuner/workspace.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t timed_rounds = 5;
constexpr double min_round_ms = 20;
constexpr std::size_t max_mismatches_listed = 100000;

/// The host's clock around runs that follow each other is the one measure that every library allows.
double time_round(const Product& product, std::uint64_t runs)
{
    const Stopwatch clock;
    for (std::uint64_t run = 0; run < runs && (run == 0 || !was_interrupted()); ++run)
        product.start();
    product.finish();
    return clock.elapsed_ms();
}

double time_product(const Product& product, std::optional<std::uint64_t> iterations)
{
    // Finding the length of a round is the warm-up.
    std::uint64_t runs = 1;
    while (time_round(product, runs) < min_round_ms && runs < iterations.value_or(1 << 20))
        runs *= 2;
    const std::uint64_t total = iterations.value_or(0), rounds = std::min(total, timed_rounds);
    // Each round is a sample, and without a fixed count sampling stops as it does in tuning.
    const StopRule rule =
        iterations ? StopRule::fixed(static_cast<int>(rounds)) : StopRule{.min_samples = timed_rounds};
    std::vector<double> means_ms;
    for (const Stopwatch sampling; !should_stop(means_ms, sampling.elapsed_ms(), rule);) {
        if (iterations)
            runs = total / rounds + (means_ms.size() < total % rounds ? 1 : 0);
        means_ms.push_back(time_round(product, runs) / static_cast<double>(runs));
    }
    return median(means_ms);
}

/// A problem's operands and reference, made when the first provider needs them.
struct ProblemData {
    BlasOperands operands;
    std::optional<Array> reference;
    Acceptance acceptance;
};

void check_room(const GemmProblem& problem, const Device& device, std::uint64_t a, std::uint64_t b,
                std::uint64_t c)
{
    const GemmTypes& types = problem.types();
    const std::uint64_t largest =
        std::max(std::max(a, b) * types.stored.size_bytes(), c * types.result.size_bytes());
    if (largest > device.max_alloc_size)
        throw InputError(fmt::format("an operand takes {}, and the device holds at most {} in one buffer",
                                     format_bytes(static_cast<double>(largest)),
                                     format_bytes(static_cast<double>(device.max_alloc_size))));
    // The reference holds every operand again in doubles, and a complex one twice.
    const double needed =
        static_cast<double>(a + b + 2 * c) *
        static_cast<double>(types.stored.size_bytes() + 8 * types.sum.lanes * types.sum.lanes);
    if (needed > static_cast<double>(available_memory_bytes()))
        throw InputError(fmt::format("it needs about {} of host memory", format_bytes(needed)));
}

ProblemData make_data(const BlasProblem& blas, const Device& device, const ProfileSettings& settings)
{
    const GemmProblem problem = blas.row_major();
    problem.check();
    const GemmSide a = right_side(problem), b = left_side(problem);
    const Shape a_shape{blas.batch, a.rows(), a.columns()}, b_shape{blas.batch, b.rows(), b.columns()};
    const Shape c_shape{blas.batch, blas.n, blas.m};
    check_room(problem, device, element_count(a_shape), element_count(b_shape), element_count(c_shape));

    const GemmTypes& types = problem.types();
    ProblemData data{{settings.a.make(types.stored, a_shape, Random(settings.seed, 'a').next()),
                      settings.b.make(types.stored, b_shape, Random(settings.seed, 'b').next()),
                      settings.c.make(types.result, c_shape, Random(settings.seed, 'c').next())}};
    if (settings.verifies) {
        const GemmInputs inputs{data.operands.b, data.operands.a, data.operands.c};
        data.reference = gemm_reference(problem, inputs);
        data.acceptance =
            make_acceptance(gemm_tolerance(problem, inputs), types.result.scalar, *data.reference);
    }
    return data;
}

bool takes_its_factors(const BlasProblem& problem)
{
    return problem.kernel.precision != GemmPrecision::int8 ||
           (problem.alpha == std::floor(problem.alpha) && problem.beta == std::floor(problem.beta));
}

/// The checked run and the timed ones. Returns the checked run's result.
Array run_provider(const Provider& provider, const ProblemData& data, const ProfileSettings& settings,
                   ProfileRow& row)
{
    const Product product = provider.load(row.problem, data.operands);
    Array d = Array::zeros(data.operands.c.type, data.operands.c.shape);
    time_round(product, 1);
    product.read(d);
    row.detail = product.detail;
    row.disposition = Disposition::not_verified;
    if (data.reference) {
        const auto [errors, mismatch] = compare({d.type.scalar, d.bytes}, *data.reference, data.acceptance);
        row.error = errors.norm;
        row.disposition = mismatch.empty() ? Disposition::passed : Disposition::incorrect;
        row.detail = mismatch.empty() ? row.detail : mismatch;
    }
    row.runtime_ms = time_product(product, settings.iterations);
    return d;
}

/// With the row as its second index, so that NumPy's `a @ b` is the product.
Array by_rows(const Array& stored, bool is_row_major)
{
    if (is_row_major)
        return stored;
    const std::size_t columns = stored.shape[1], rows = stored.shape[2], size = stored.type.size_bytes();
    Array turned = Array::zeros(stored.type, {stored.shape[0], rows, columns});
    for (std::size_t i = 0; i < stored.bytes.size() / size; ++i) {
        const std::size_t place = i - i % (rows * columns) + i % rows * columns + i / rows % columns;
        std::memcpy(&turned.bytes[place * size], &stored.bytes[i * size], size);
    }
    return turned;
}

std::string list_mismatches(const BlasProblem& problem, const Array& d, const ProblemData& data)
{
    std::string text = "batch,row,column,part,result,reference,ulp\n";
    const std::size_t parts = d.type.lanes;
    for (std::size_t i = 0, listed = 0; i < d.scalar_count() && listed < max_mismatches_listed; ++i) {
        const double got = d.get(i), want = data.reference->get(i),
                     ulp = ulp_distance(d.type.scalar, got, want);
        const double allowed = data.acceptance.atol + data.acceptance.rtol * std::abs(want);
        if (ulp == 0 ||
            (std::isfinite(want) ? std::abs(got - want) <= allowed : std::isnan(got) && std::isnan(want)))
            continue;
        const std::size_t element = i / parts;
        text += fmt::format("{},{},{},{},{},{},{}\n", element / (problem.m * problem.n), element % problem.m,
                            element / problem.m % problem.n, i % parts == 0 ? "real" : "imaginary", got, want,
                            ulp);
        ++listed;
    }
    return text;
}

/// Writes to a folder in `root` that is named for the row, and returns that folder.
std::filesystem::path save_blas_workspace(const std::filesystem::path& root, const ProfileRow& row,
                                          const ProblemData& data, const Array& d)
{
    const BlasProblem& p = row.problem;
    auto folder =
        root / fmt::format("{}_{}_{}x{}x{}_{}", row.provider, p.kernel.name, p.m, p.n, p.k, p.batch);
    save_arrays(folder, {{"a", by_rows(data.operands.a, p.kernel.is_a_row_major)},
                         {"b", by_rows(data.operands.b, p.kernel.is_b_row_major)},
                         {"c", by_rows(data.operands.c, false)},
                         {"d", by_rows(d, false)}});
    if (data.reference) {
        save_arrays(folder, {{"reference", by_rows(*data.reference, false)}});
        write_file(folder / "mismatches.csv", list_mismatches(p, d, data));
    }
    return folder;
}

}  // namespace

void profile_problem(const BlasProblem& problem, const Named<std::shared_ptr<Provider>>& providers,
                     const Device& device, const ProfileSettings& settings,
                     const std::function<void(const ProfileRow&)>& report)
{
    std::optional<ProblemData> data;
    for (const auto& [name, provider] : providers) {
        ProfileRow row{.provider = name, .problem = problem, .device = device.name};
        std::optional<Array> d;
        try {
            if (!provider->offers(problem.kernel.precision))
                row.detail = "the provider or the device lacks this type";
            else if (!takes_its_factors(problem))
                row.detail = "this type takes only whole numbers for alpha and beta";
            else
                d = run_provider(*provider, data ? *data : data.emplace(make_data(problem, device, settings)),
                                 settings, row);
        } catch (const Error& error) {
            row.disposition = Disposition::failed;
            row.detail = error.what();
        }
        // An interrupted round is short, and its time would be wrong.
        if (was_interrupted())
            return;
        const bool is_wrong = row.disposition == Disposition::incorrect;
        if (data && d &&
            settings.save_workspace >= (is_wrong ? SaveWorkspace::incorrect : SaveWorkspace::always)) {
            const auto folder = save_blas_workspace(settings.workspace, row, *data, *d);
            row.detail += is_wrong ? "; saved in " + folder.string() : "";
        }
        report(row);
    }
}

}  // namespace hone::detail
