#include "plan/verify/compare.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "plan/verify/pairs.hpp"
#include "plan/verify/poison.hpp"

namespace hone::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double default_rtol(Scalar scalar)
{
    switch (scalar) {
    case Scalar::f16: return 5e-3;
    case Scalar::f32: return 1e-4;
    case Scalar::f64: return 1e-12;
    default: return 0;
    }
}

template <class T>
void measure_reference(const Array& expected, Acceptance& acceptance)
{
    const auto values = expected.as<T>();
    const auto size_at = [&](std::size_t i) {
        const double size = std::abs(static_cast<double>(values[i]));
        return size < infinity && !is_padding(expected, i) ? size : 0;
    };
    double largest = std::numeric_limits<double>::min(), squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
        largest = std::max(largest, size_at(i));
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double scaled = size_at(i) * (1 / largest);
        squares += scaled * scaled;
    }
    acceptance.largest = squares > 0 ? largest : 1;
    acceptance.norm = std::sqrt(squares);
}

/// A number that grows by one from each value of the type to the next.
template <class T>
auto rank_of(T value)
{
    if constexpr (std::is_integral_v<T>) {
        return value;
    } else {
        using Bits = std::conditional_t<sizeof(T) == 2, std::int16_t,
                                        std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;
        const auto bits = std::bit_cast<Bits>(value);
        const std::int64_t magnitude = bits & std::numeric_limits<Bits>::max();
        return bits < 0 ? -magnitude : magnitude;
    }
}

template <class T>
double steps_between(T from, T to)
{
    const auto first = rank_of(from), second = rank_of(to);
    return static_cast<double>(static_cast<std::uint64_t>(std::max(first, second)) -
                               static_cast<std::uint64_t>(std::min(first, second)));
}

struct Tally {
    Errors errors;
    double squares = 0;
    std::size_t wrong = 0;
    std::size_t unwritten = 0;
    std::size_t worst = 0;
    double worst_excess = -1;
};

template <class Got, class Want>
Tally tally_elements(const Output& output, const Array& expected, const Acceptance& acceptance)
{
    const auto* gots = reinterpret_cast<const Got*>(output.bytes.data());
    const auto wants = expected.as<Want>();
    const double unit = 1 / acceptance.largest;
    Tally tally;
    for (std::size_t i = 0; i < wants.size(); ++i) {
        if (is_padding(expected, i))
            continue;
        const Got rounded = convert_scalar<Got>(wants[i]);
        const auto got = static_cast<double>(gots[i]), want = static_cast<double>(wants[i]);
        double excess = infinity;
        bool passes = false;
        if (std::isfinite(got) && std::isfinite(want)) {
            const double steps = steps_between(gots[i], rounded);
            const bool are_same_integers = std::is_integral_v<Got> && std::is_same_v<Got, Want>;
            const double error = are_same_integers ? steps : std::abs(got - want);
            tally.errors.absolute = std::max(tally.errors.absolute, error);
            if (error > tally.errors.relative * std::abs(want) && want != 0)
                tally.errors.relative = error / std::abs(want);
            tally.errors.ulp = std::max(tally.errors.ulp, steps);
            tally.squares += (error * unit) * (error * unit);
            excess = error - (acceptance.atol + acceptance.rtol * std::abs(want));
            // An integer has no rounding to forgive: 255 is not a reference of 300.
            passes = excess <= 0 || (std::is_integral_v<Got> ? error : steps) <= acceptance.max_ulp;
        } else if constexpr (!std::is_integral_v<Got>) {
            passes = std::isnan(want) ? std::isnan(got) : got == static_cast<double>(rounded);
        }
        const bool is_unwritten =
            std::ranges::equal(output.poison, output.bytes.subspan(i * sizeof(Got), sizeof(Got))) &&
            got != static_cast<double>(rounded);
        // A narrow type has so few values that a near miss can be the poison by chance. A finalist that
        // really wrote nothing there fails on the other poison.
        const bool may_be_chance = sizeof(Got) < 4 && !std::isnan(got);
        if (passes && (!is_unwritten || may_be_chance))
            continue;
        ++tally.wrong;
        tally.unwritten += is_unwritten ? 1 : 0;
        if (tally.wrong == 1 || excess > tally.worst_excess) {
            tally.worst = i;
            tally.worst_excess = excess;
        }
    }
    return tally;
}

template <class T>
std::string spell(T value)
{
    if constexpr (std::is_same_v<T, Half>)
        return fmt::format("{}", static_cast<float>(static_cast<double>(value)));
    else
        return fmt::format("{}", +value);
}

/// "2048", or "2048 = [4, 0]" in several dimensions, with the lane of a vector.
std::string spell_index(const Array& array, std::size_t scalar_index)
{
    const std::size_t element = scalar_index / array.type.stored_lanes();
    std::string text = std::to_string(element);
    if (array.shape.size() > 1) {
        std::string coordinates;
        std::size_t rest = element;
        for (auto side = array.shape.rbegin(); side != array.shape.rend(); rest /= *side++)
            coordinates.insert(0, std::to_string(rest % *side) + (coordinates.empty() ? "" : ", "));
        text += " = [" + coordinates + "]";
    }
    return array.type.lanes > 1 ? fmt::format("{}, lane {}", text, scalar_index % array.type.stored_lanes())
                                : text;
}

template <class Got, class Want>
OutputComparison compare_as(const Output& output, const Array& expected, const Acceptance& acceptance)
{
    const Tally tally = tally_elements<Got, Want>(output, expected, acceptance);
    OutputComparison result{tally.errors};
    result.errors.norm = tally.squares == 0 ? 0 : std::sqrt(tally.squares) / acceptance.norm;
    if (tally.wrong > 0) {
        const Got got = reinterpret_cast<const Got*>(output.bytes.data())[tally.worst];
        const Want want = expected.as<Want>()[tally.worst];
        const auto real = static_cast<double>(got);
        result.mismatch =
            fmt::format("{} of {} values are wrong; the worst is at index {}: got {}, expected {}",
                        tally.wrong, element_count(expected.shape) * expected.type.lanes,
                        spell_index(expected, tally.worst), spell(got), spell(want));
        if (!std::is_integral_v<Got> && !std::isnan(real) && !std::isnan(static_cast<double>(want)))
            result.mismatch += fmt::format(" ({} ULP apart)", steps_between(got, convert_scalar<Got>(want)));
        if (tally.unwritten > 0)
            result.mismatch += fmt::format("; {} were never written and still hold the poison that filled "
                                           "the output, or depend on its earlier content",
                                           tally.unwritten);
        else if (resembles_poison(output.scalar, real))
            result.mismatch +=
                "; that looks like the poison that fills outputs and scratch before a run, so the "
                "kernel may read memory that it has not written";
    }
    return result;
}

OutputComparison compare_elements(const Output& output, const Array& expected, const Acceptance& acceptance)
{
    // Any other pair of types meets in double, which keeps this to 22 loops instead of 121.
    if (expected.type.scalar != output.scalar && expected.type.scalar != Scalar::f64)
        return compare_elements(output, expected.converted(Scalar::f64), acceptance);
    return with_scalar(output.scalar, [&]<class Got>(Got) {
        return expected.type.scalar == output.scalar ? compare_as<Got, Got>(output, expected, acceptance)
                                                     : compare_as<Got, double>(output, expected, acceptance);
    });
}

}  // namespace

Errors worst_of(const Errors& left, const Errors& right)
{
    return {std::max(left.absolute, right.absolute), std::max(left.relative, right.relative),
            std::max(left.ulp, right.ulp), std::max(left.norm, right.norm)};
}

double typical_magnitude(const Array& array)
{
    std::vector<double> sizes;
    const std::size_t count = array.scalar_count();
    // A sparse array may show nothing at wide steps.
    for (std::size_t step = count / 4096 | 1; sizes.empty() && step > 0;
         step = step == 1 ? 0 : step / 64 | 1) {
        for (std::size_t i = 0; i < count; i += step)
            if (const double size = std::abs(array.get(i));
                size > 0 && size < infinity && !is_padding(array, i))
                sizes.push_back(size);
    }
    if (sizes.empty())
        return 0;
    const auto middle = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 2);
    std::nth_element(sizes.begin(), middle, sizes.end());
    return *middle;
}

Acceptance make_acceptance(const Tolerance& tolerance, Scalar output, const Array& expected)
{
    Acceptance acceptance{.rtol = tolerance.rtol.value_or(0),
                          .atol = tolerance.atol.value_or(0),
                          .max_ulp = tolerance.max_ulp.value_or(0),
                          .norm_rtol = tolerance.norm_rtol.value_or(infinity),
                          .is_pair = tolerance.is_pair};
    const Array sums = tolerance.is_pair ? sums_of_pairs(expected) : Array{};
    const Array& values = tolerance.is_pair ? sums : expected;
    if (!tolerance.rtol && !tolerance.atol && !tolerance.max_ulp) {
        acceptance.rtol = std::ldexp(default_rtol(output), tolerance.is_pair ? -significand_bits(output) : 0);
        acceptance.atol = tolerance.norm_rtol ? infinity : acceptance.rtol * typical_magnitude(values);
    }
    with_scalar(values.type.scalar, [&]<class T>(T) { measure_reference<T>(values, acceptance); });
    return acceptance;
}

OutputComparison compare(const Output& output, const Array& expected, const Acceptance& acceptance)
{
    OutputComparison result = acceptance.is_pair ? compare_pairs(output, expected, acceptance)
                                                 : compare_elements(output, expected, acceptance);
    if (result.mismatch.empty() && acceptance.norm_rtol < infinity &&
        !(result.errors.norm <= acceptance.norm_rtol))
        result.mismatch =
            fmt::format("the error's norm is {:.3g} of the reference's, above norm_rtol {}; the "
                        "largest error is {:.3g}{}",
                        result.errors.norm, acceptance.norm_rtol, result.errors.absolute,
                        is_float(output.scalar) ? fmt::format(" ({} ULP)", result.errors.ulp) : "");
    return result;
}

double ulp_distance(Scalar scalar, double from, double to)
{
    if (std::isnan(from) || std::isnan(to))
        return infinity;
    return with_scalar(
        scalar, [&]<class T>(T) { return steps_between(convert_scalar<T>(from), convert_scalar<T>(to)); });
}

}  // namespace hone::detail
