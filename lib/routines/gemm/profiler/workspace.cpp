#include "routines/gemm/profiler/workspace.hpp"

#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "search/tuner/workspace.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_mismatches_listed = 100000;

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

std::string list_mismatches(const BlasProblem& problem, const Array& d, const BlasReference& reference)
{
    std::string text = "batch,row,column,part,result,reference,ulp\n";
    const std::size_t parts = d.type.lanes;
    for (std::size_t i = 0, listed = 0; i < d.scalar_count() && listed < max_mismatches_listed; ++i) {
        const double got = d.get(i), want = reference.d.get(i), ulp = ulp_distance(d.type.scalar, got, want);
        const double allowed = reference.acceptance.atol + reference.acceptance.rtol * std::abs(want);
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

}  // namespace

std::filesystem::path save_blas_workspace(const std::filesystem::path& root, const ProfileRow& row,
                                          const BlasOperands& operands, const Array& d,
                                          const BlasReference* reference)
{
    const BlasProblem& p = row.problem;
    auto folder =
        root / fmt::format("{}_{}_{}x{}x{}_{}", row.provider, p.kernel.name, p.m, p.n, p.k, p.batch);
    save_arrays(folder, {{"a", by_rows(operands.a, p.kernel.is_a_row_major)},
                         {"b", by_rows(operands.b, p.kernel.is_b_row_major)},
                         {"c", by_rows(operands.c, false)},
                         {"d", by_rows(d, false)}});
    if (reference != nullptr) {
        save_arrays(folder, {{"reference", by_rows(reference->d, false)}});
        write_file(folder / "mismatches.csv", list_mismatches(p, d, *reference));
    }
    return folder;
}

}  // namespace hone::detail
