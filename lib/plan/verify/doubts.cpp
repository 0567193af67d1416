#include "plan/verify/doubts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "plan/verify/pairs.hpp"

namespace hone::detail {
namespace {

struct ReferenceSurvey {
    std::size_t count = 0;
    std::size_t finite = 0;
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
};

template <class T>
ReferenceSurvey survey_of(const Array& expected)
{
    ReferenceSurvey survey;
    const auto values = expected.as<T>();
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (is_padding(expected, i))
            continue;
        ++survey.count;
        if (const auto value = static_cast<double>(values[i]); std::isfinite(value)) {
            ++survey.finite;
            survey.lowest = std::min(survey.lowest, value);
            survey.highest = std::max(survey.highest, value);
        }
    }
    return survey;
}

bool passes_for(double got, double want, Scalar output, const Acceptance& acceptance)
{
    Array answer = Array::zeros({output}, {1}), reference = Array::zeros({Scalar::f64}, {1});
    answer.set(0, got);
    reference.set(0, want);
    const Acceptance alone{.rtol = acceptance.rtol,
                           .atol = acceptance.atol,
                           .max_ulp = acceptance.max_ulp,
                           .norm_rtol = HUGE_VAL,
                           .largest = 1};
    return compare({output, answer.bytes}, reference, alone).mismatch.empty();
}

}  // namespace

std::optional<std::string> find_doubt(Scalar output, const Array& expected, const Acceptance& acceptance)
{
    const Array sums = acceptance.is_pair ? sums_of_pairs(expected) : Array{};
    const Array& values = acceptance.is_pair ? sums : expected;
    const ReferenceSurvey survey =
        with_scalar(values.type.scalar, [&]<class T>(T) { return survey_of<T>(values); });
    // `norm` is that of the whole output's error, in units of the reference's largest value.
    const auto passes = [&](double got, double want, double norm) {
        return norm <= acceptance.norm_rtol * acceptance.norm &&
               passes_for(got, want, acceptance.is_pair ? Scalar::f64 : output, acceptance);
    };

    if (survey.count == 0)
        return std::nullopt;
    if (2 * survey.finite < survey.count)
        return fmt::format("{} of the reference's {} values are NaN or infinite; change the inputs",
                           survey.count - survey.finite, survey.count);
    if (survey.lowest == 0 && survey.highest == 0)
        return "the reference is zero everywhere, so an output of zeros would pass; change the inputs";
    if (passes(0, acceptance.largest, acceptance.norm))
        return fmt::format(
            "an output of zeros would pass, since the reference's largest value, {:.3g}, is within "
            "the tolerance of zero; tighten the tolerance or scale the inputs",
            acceptance.largest);
    const auto norm_of_all = [&](double error) {
        return error / acceptance.largest * std::sqrt(static_cast<double>(survey.count));
    };
    if (const double typical = typical_magnitude(values); passes(0, typical, norm_of_all(typical)))
        return "zero would pass in place of most of the reference's values; tighten the tolerance or scale "
               "the "
               "inputs";
    if (survey.count > 1 &&
        passes(survey.lowest, survey.highest, norm_of_all(survey.highest - survey.lowest)))
        return fmt::format("the reference is {:.6g} everywhere, within the tolerance, so a wrong index would "
                           "pass; use inputs that vary more",
                           survey.highest);
    return std::nullopt;
}

}  // namespace hone::detail
