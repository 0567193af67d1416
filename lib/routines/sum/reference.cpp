#include "routines/sum/reference.hpp"

#include <mutex>

#include "base/parallel.hpp"
#include "plan/verify/exact_sum.hpp"

namespace hone::detail {
namespace {

/// Calls `add(sum, left, right)` with the two factors of each term, on every core.
template <class Adder>
ExactSum over_sum_terms(const SumProblem& problem, const Array& x, const Array& y, const Adder& add)
{
    ExactSum total;
    std::mutex mutex;
    const auto add_all = [&]<class Real>(Real) {
        const auto lefts = x.as<Real>(), rights = y.as<Real>();
        share_out(divide_up(problem.n, scalars_in_task), [&](std::size_t task) {
            ExactSum part;
            const std::size_t end = std::min<std::size_t>((task + 1) * scalars_in_task, problem.n);
            for (std::size_t i = task * scalars_in_task; i < end; ++i)
                add(part, lefts[i], problem.is_dot ? rights[i] : 1);
            const std::scoped_lock lock(mutex);
            total.add(part);
        });
    };
    if (problem.scalar == Scalar::f32)
        add_all(float{});
    else
        add_all(double{});
    return total;
}

}  // namespace

Array sum_reference(const SumProblem& problem, const Array& x, const Array& y)
{
    const bool is_rounded = problem.is_dot && problem.scalar == Scalar::f64;
    const ExactSum total = over_sum_terms(problem, x, y, [=](ExactSum& sum, double left, double right) {
        if (is_rounded)
            sum.add_product(left, right);
        else
            sum.add(left * right);
    });
    Array pair = Array::zeros({Scalar::f64}, {2});
    std::ranges::copy(total.pair(), pair.as<double>().begin());
    return pair;
}

double sum_of_magnitudes(const SumProblem& problem, const Array& x, const Array& y)
{
    const ExactSum total = over_sum_terms(problem, x, y, [](ExactSum& sum, double left, double right) {
        if (std::isfinite(left * right))
            sum.add(std::abs(left * right));
    });
    return std::min(total.value(), std::numeric_limits<double>::max());
}

}  // namespace hone::detail
