#include "routines/fft/view.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hone::detail {
namespace {

/// The digits of a flat index into `shape` whose steps lie in [low, high). These may cut an axis in two.
void add_fft_terms(std::vector<FftTerm>& terms, const Shape& shape, const Strides& weights,
                   std::pair<std::uint64_t, std::uint64_t> bounds)
{
    std::uint64_t step = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
        const std::uint64_t low = std::max(bounds.first, step);
        const std::uint64_t high = std::min(bounds.second, step * shape[axis]);
        if (low < high)
            terms.push_back({high / low, weights[axis] * static_cast<std::int64_t>(low / step)});
    }
}

/// The weighted indices of the element at `place` in `line`.
std::string fft_index_sum(const Shape& shape, const Strides& weights, const FftAxis& line, const char* type)
{
    std::vector<FftTerm> of_line, of_place;
    add_fft_terms(of_line, shape, weights, {1, line.inner});
    add_fft_terms(of_place, shape, weights, {line.inner, line.inner * line.length});
    add_fft_terms(of_line, shape, weights, {line.inner * line.length, element_count(shape)});
    return digit_sum("line", type, of_line) + " + " + digit_sum("place", type, of_place);
}

/// From `place` to where the index along each mirrored axis is negated.
std::string fft_mirror_sum(const FftView& view, const Strides& weights, const char* type)
{
    std::string text = "(0";
    std::uint64_t step = view.shape[view.real_axis];
    for (const std::uint64_t axis : view.mirrored) {
        text += fmt::format(" + ({0})NEGATED(place / {1} % {2}, {2}) * {3}", type, step, view.shape[axis],
                            weights[axis]);
        step *= view.shape[axis];
    }
    return text + ")";
}

}  // namespace

FftView FftView::of(const FftPhase& phase, FftForm form, const FftLayout& layout)
{
    FftView view{form, phase.shape, layout.strides, phase.real_axis, layout.strides[phase.real_axis]};
    if (form == FftForm::halved || form == FftForm::tangled)
        view.mirrored = phase.fused_axes;
    if (form != FftForm::pair)
        return view;
    view.strides[phase.real_axis] *= 2;
    const auto is_even = [](std::int64_t stride) { return stride % 2 == 0; };
    if (view.real_stride == 1 && !layout.has_odd_offset && std::ranges::all_of(view.strides, is_even)) {
        view.form = FftForm::complex;
        for (std::int64_t& stride : view.strides)
            stride /= 2;
    }
    return view;
}

FftView FftView::forced(const FftPass& pass, std::uint64_t inner)
{
    const Shape shape{pass.lines / inner, pass.length(), inner};
    return {.shape = shape, .strides = dense_strides(shape), .is_forced = true};
}

bool FftView::is_plain() const
{
    return !is_forced && form == FftForm::complex && strides == dense_strides(shape);
}

Named<Value> FftView::macros(std::uint64_t length, std::uint64_t inner) const
{
    // An opposite frequency is up to an axis further.
    const char* index = span_of(shape, strides).size + std::abs(real_stride) < 1 << 29 ? "int" : "long";
    Strides along_real_axis(shape.size());
    along_real_axis[real_axis] = 1;
    const bool is_complex = form == FftForm::complex;
    return {{"FORM", static_cast<int>(form)},
            {"INDEX", index},
            {"OFFSET", fft_index_sum(shape, strides, {length, inner}, index)},
            {"FREQUENCY", is_complex ? "0" : fft_index_sum(shape, along_real_axis, {length, inner}, "uint")},
            {"REAL_LENGTH", is_complex ? 1 : shape[real_axis]},
            {"REAL_STRIDE", is_complex ? 0 : real_stride},
            {"HAS_MIRRORS", !mirrored.empty()},
            {"MIRROR_OFFSET", fft_mirror_sum(*this, strides, index)}};
}

std::string FftView::mirror_place() const
{
    Strides places(shape.size());
    std::uint64_t step = shape[real_axis];
    for (const std::uint64_t axis : mirrored)
        places[axis] = static_cast<std::int64_t>(std::exchange(step, step * shape[axis]));
    return fft_mirror_sum(*this, places, "int");
}

std::string digit_sum(std::string_view variable, std::string_view type, const std::vector<FftTerm>& terms)
{
    // Digits that count as one save a division.
    std::vector<FftTerm> joined;
    for (const FftTerm& term : terms) {
        if (!joined.empty() &&
            term.weight == joined.back().weight * static_cast<std::int64_t>(joined.back().base))
            joined.back().base *= term.base;
        else
            joined.push_back(term);
    }
    std::string text = "(0";
    std::uint64_t step = 1;
    for (const FftTerm& term : joined) {
        // The highest digit has no bound, so that one program serves every batch.
        const std::string bound = &term == &joined.back() ? "" : fmt::format(" % {}", term.base);
        if (term.weight != 0)
            text += fmt::format(" + ({})({} / {}{}) * {}", type, variable, step, bound, term.weight);
        step *= term.base;
    }
    return text + ")";
}

}  // namespace hone::detail
