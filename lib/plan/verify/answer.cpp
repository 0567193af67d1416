#include "plan/verify/answer.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "base/vector_of.hpp"
#include "plan/layout.hpp"
#include "plan/verify/doubts.hpp"
#include "plan/verify/ordering.hpp"

namespace hone::detail {
namespace {

/// The place in a mask of the number or struct that holds this byte. Nothing for a vector's padding.
std::optional<std::size_t> mask_index(const Argument& output, std::size_t offset)
{
    if (!output.fields.empty())
        return offset / output.element_bytes();
    const std::size_t scalar = offset / size_bytes(output.type.scalar), lanes = output.type.lanes;
    const std::size_t lane = scalar % output.type.stored_lanes();
    return lane < lanes ? std::optional(scalar / output.type.stored_lanes() * lanes + lane) : std::nullopt;
}

bool is_in_field(const Field& field, std::size_t offset)
{
    const std::size_t size = field.type.size_bytes();
    return offset >= field.offset && offset < field.offset + field.count * size &&
           (offset - field.offset) % size < field.type.lanes * size_bytes(field.type.scalar);
}

/// Without what the mask leaves out, which holds zeros. A mask has a flag for each number, or for each row.
Array masked_values(const Array& column, const Bytes& mask)
{
    const Array flat = flattened(column);
    const std::size_t size = flat.bytes.size() / mask.size();
    Array kept{flat.type};
    for (std::size_t i = 0; i < mask.size(); ++i)
        if (const std::byte* first = &flat.bytes[i * size]; mask[i] != std::byte{0})
            kept.bytes.insert(kept.bytes.end(), first, first + size);
    kept.shape = {kept.scalar_count()};
    return kept;
}

}  // namespace

Answer::Answer(Argument output, const Array& expected, const Tolerance& tolerance, const AnswerForm& form,
               std::optional<std::uint64_t> count)
    : output_(std::move(output)), mask_(form.mask), keeps_rest_(form.keeps_rest),
      is_unordered_(form.is_unordered),
      has_tolerance_(tolerance.rtol || tolerance.atol || tolerance.max_ulp || tolerance.norm_rtol),
      count_(count)
{
    const Fields fields = output_.fields.empty() ? Fields{{.type = output_.type}} : output_.fields;
    std::vector<Array> arrays =
        columns_of({{expected.type.scalar, output_.type.lanes}, output_.shape, expected.bytes});
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        // A struct's tolerance is meant for its floats.
        const Scalar scalar = fields[i].type.scalar;
        const bool is_exact = !output_.fields.empty() && !is_float(scalar);
        const Acceptance acceptance = make_acceptance(is_exact ? Tolerance{} : tolerance, scalar, arrays[i]);
        columns_.push_back({fields[i], std::move(arrays[i]), acceptance});
    }
}

/// The answer's part of each field, with zeros outside the mask, and sorted if order does not count.
std::vector<Array> Answer::columns_of(Array whole) const
{
    const bool has_structs = !output_.fields.empty();
    if (!mask_.empty()) {
        // A reference can be wider than its output.
        const std::size_t size = has_structs ? output_.element_bytes() : size_bytes(whole.type.scalar);
        const std::size_t own_size = has_structs ? size : size_bytes(output_.type.scalar);
        for (std::size_t i = 0; i < whole.bytes.size() / size; ++i)
            if (const auto index = mask_index(output_, i * own_size); index && mask_[*index] == std::byte{0})
                std::memset(&whole.bytes[i * size], 0, size);
    }
    if (count_ || is_unordered_) {
        const std::uint64_t rows = count_.value_or(output_.size_bytes() / output_.element_bytes());
        whole.shape = has_structs ? Shape{rows, output_.element_bytes()} : Shape{rows};
        whole.bytes.resize(element_count(whole.shape) * whole.type.size_bytes());
    }
    std::vector<Array> columns =
        vector_of(output_.fields, [&](const Field& field) { return field_of(whole, field); });
    if (!has_structs)
        columns.push_back(std::move(whole));
    if (is_unordered_)
        sort_rows(columns);
    return columns;
}

std::optional<std::string> Answer::find_stray_write(std::span<const std::byte> found,
                                                    std::span<const std::byte> before) const
{
    for (std::size_t offset = 0, place = 0; offset < found.size(); ++offset) {
        if (found[offset] != before[place] && is_answer_byte(output_, {}, {}, offset) &&
            mask_[*mask_index(output_, offset)] == std::byte{0})
            return fmt::format("index {} was written, although the mask leaves it out",
                               *mask_index(output_, offset));
        place = place + 1 == before.size() ? 0 : place + 1;
    }
    return std::nullopt;
}

OutputComparison Answer::compare(std::span<const std::byte> found, std::span<const std::byte> before,
                                 bool is_poison) const
{
    if (const auto stray = keeps_rest_ && !before.empty() ? find_stray_write(found, before) : std::nullopt)
        return {.mismatch = *stray};
    std::vector<Array> columns = columns_of({output_.type, output_.shape, {found.begin(), found.end()}});
    const auto wanted = vector_of(
        columns_, [](const Column& column) { return WantedColumn{&column.expected, &column.acceptance}; });
    const auto lost = is_unordered_ && !has_tolerance_ ? find_lost_row(columns, wanted) : std::nullopt;
    if (is_unordered_)
        pair_rows(columns, wanted);

    OutputComparison all;
    for (std::size_t i = 0; i < columns.size() && all.mismatch.empty(); ++i) {
        const auto& [field, expected, acceptance] = columns_[i];
        const Scalar scalar = field.type.scalar;
        const auto poison = is_poison ? before.subspan(field.offset, size_bytes(scalar)) : before.first(0);
        const auto [errors, mismatch] =
            detail::compare({scalar, columns[i].bytes, poison}, expected, acceptance);
        all.errors = worst_of(all.errors, errors);
        if (!mismatch.empty())
            all.mismatch =
                fmt::format("{}{}{}{}", count_ ? fmt::format("of its first {} elements, ", *count_) : "",
                            is_unordered_ ? "with both it and the reference sorted, " : "",
                            field.name.empty() ? "" : "in the field '" + field.name + "', ", mismatch);
    }
    if (lost && all.mismatch.empty())
        all.mismatch = *lost;
    return all;
}

std::optional<std::string> Answer::find_doubt() const
{
    if (count_ == 0U || (!mask_.empty() && std::ranges::count(mask_, std::byte{0}) == std::ssize(mask_)))
        return count_ ? "'first' is 0, so none of it is compared" : "its mask is false everywhere";
    // One field that can fail is enough: a struct often has others that are constant.
    std::optional<std::string> doubt;
    for (const auto& [field, expected, acceptance] : columns_) {
        doubt = detail::find_doubt(field.type.scalar,
                                   mask_.empty() || is_unordered_ ? expected : masked_values(expected, mask_),
                                   acceptance);
        if (!doubt)
            break;
    }
    return doubt;
}

bool is_answer_byte(const Argument& output, const Bytes& mask, std::optional<std::uint64_t> count,
                    std::size_t offset)
{
    const std::size_t size = output.element_bytes();
    const auto index = mask_index(output, offset);
    const auto holds_it = [&](const Field& field) { return is_in_field(field, offset % size); };
    return index && (mask.empty() || mask[*index] != std::byte{0}) && (!count || offset / size < *count) &&
           (output.fields.empty() || std::ranges::any_of(output.fields, holds_it));
}

std::uint64_t count_of_first(const Deferred& first, const Argument& output,
                             const std::function<const Array&(const std::string&)>& buffer)
{
    Named<Array> buffers;
    for (const auto& [name, fields] : first.buffers)
        buffers.set(name, buffer(name));
    const Expression expression = first.bind();
    const Value value = expression.evaluate({}, readable_arrays(expression.arrays(), buffers, first.buffers));
    const std::uint64_t count = size_from(value, expression, "first", SizeRule::offset);
    if (const std::uint64_t elements = output.size_bytes() / output.element_bytes(); count > elements)
        fail_at(first.origin,
                fmt::format("this gives {}, and '{}' has {} elements", count, output.name, elements));
    return count;
}

}  // namespace hone::detail
