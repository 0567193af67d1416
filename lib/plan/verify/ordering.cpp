#include "plan/verify/ordering.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <list>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {
namespace {

/// One number of each row: its column, and where it stands among that column's scalars.
struct RowNumber {
    std::size_t column = 0;
    std::size_t place = 0;
    std::size_t stride = 1;
};

std::vector<RowNumber> numbers_in_row(const std::vector<Array>& columns)
{
    std::vector<RowNumber> numbers;
    for (const bool wants_floats : {false, true}) {
        for (std::size_t column = 0; column < columns.size(); ++column) {
            const Array& array = columns[column];
            const std::size_t stride = array.scalar_count() / array.shape[0];
            for (std::size_t place = 0; place < stride && is_float(array.type.scalar) == wants_floats;
                 ++place)
                if (!is_padding(array, place))
                    numbers.push_back({column, place, stride});
        }
    }
    return numbers;
}

/// A key that orders numbers of any type as their values do.
template <class T>
std::uint64_t sort_key(T value)
{
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    if constexpr (std::is_integral_v<T>) {
        return std::is_signed_v<T> ? static_cast<std::uint64_t>(std::int64_t{0} + value) ^ sign : value;
    } else {
        const double real = static_cast<double>(value) + 0.0;
        const auto bits = std::bit_cast<std::uint64_t>(real);
        return std::isnan(real) ? UINT64_MAX : (bits & sign) != 0 ? ~bits : bits | sign;
    }
}

/// Row after row.
std::vector<std::uint64_t> keys_of_rows(const std::vector<Array>& columns,
                                        const std::vector<RowNumber>& numbers)
{
    const std::size_t rows = columns[0].shape[0], width = numbers.size();
    std::vector<std::uint64_t> keys(rows * width);
    for (std::size_t i = 0; i < width; ++i) {
        const RowNumber& number = numbers[i];
        const Array& array = columns[number.column];
        with_scalar(array.type.scalar, [&]<class T>(T) {
            for (std::size_t row = 0; row < rows; ++row)
                keys[row * width + i] = sort_key(array.as<T>()[row * number.stride + number.place]);
        });
    }
    return keys;
}

void reorder_rows(std::vector<Array>& columns, const std::vector<std::size_t>& order)
{
    for (Array& column : columns) {
        const Bytes before = column.bytes;
        const std::size_t size = before.size() / order.size();
        for (std::size_t row = 0; row < order.size(); ++row)
            std::memcpy(&column.bytes[row * size], &before[order[row] * size], size);
    }
}

bool is_close(Scalar scalar, double got, double want, const Acceptance& acceptance)
{
    return got == want || (std::isnan(got) && std::isnan(want)) ||
           std::abs(got - want) <= acceptance.atol + acceptance.rtol * std::abs(want) ||
           (is_float(scalar) && ulp_distance(scalar, got, want) <= acceptance.max_ulp);
}

std::string spell_row(const std::vector<Array>& columns, const std::vector<RowNumber>& numbers,
                      std::size_t row)
{
    std::vector<std::string> texts;
    for (const auto& [column, place, stride] : numbers) {
        const double value = columns[column].get(row * stride + place);
        texts.push_back(columns[column].type.scalar == Scalar::f32
                            ? fmt::format("{}", static_cast<float>(value))
                            : fmt::format("{}", value));
    }
    return texts.size() == 1 ? texts[0] : "(" + join(texts, ", ") + ")";
}

/// What is left of two sorted lists of rows when equal ones have cancelled.
struct Leftovers {
    std::vector<std::size_t> missing;
    std::list<std::pair<std::size_t, bool>> extra;  ///< each with whether the reference has such a row at all
};

Leftovers leftovers_of(const std::vector<std::uint64_t>& found, const std::vector<std::uint64_t>& wanted,
                       std::size_t width)
{
    const auto order = [&](std::size_t got, std::size_t want) {
        return std::lexicographical_compare_three_way(&found[got * width], &found[got * width] + width,
                                                      &wanted[want * width], &wanted[want * width] + width);
    };
    Leftovers left;
    for (std::size_t got = 0, want = 0, rows = found.size() / width; got < rows || want < rows;) {
        if (got == rows || (want < rows && std::is_gt(order(got, want)))) {
            left.missing.push_back(want++);
        } else if (want == rows || std::is_lt(order(got, want))) {
            left.extra.emplace_back(got, want > 0 && std::is_eq(order(got, want - 1)));
            ++got;
        } else {
            ++got;
            ++want;
        }
    }
    return left;
}

}  // namespace

void sort_rows(std::vector<Array>& columns)
{
    const std::size_t rows = columns[0].shape[0];
    if (rows == 0)
        return;
    const std::vector<RowNumber> numbers = numbers_in_row(columns);
    const std::size_t width = numbers.size();
    const std::vector<std::uint64_t> keys = keys_of_rows(columns, numbers);
    std::vector<std::pair<std::uint64_t, std::size_t>> sorted(rows);
    for (std::size_t row = 0; row < rows; ++row)
        sorted[row] = {keys[row * width], row};
    const auto keys_of = [&](std::size_t row) { return std::span(keys).subspan(row * width, width); };
    std::sort(sorted.begin(), sorted.end(), [&](const auto& left, const auto& right) {
        return left.first != right.first
                   ? left.first < right.first
                   : std::ranges::lexicographical_compare(keys_of(left.second), keys_of(right.second));
    });
    std::vector<std::size_t> order(rows);
    std::ranges::transform(sorted, order.begin(), [](const auto& entry) { return entry.second; });
    reorder_rows(columns, order);
}

void pair_rows(std::vector<Array>& found, const std::vector<WantedColumn>& wanted)
{
    const std::size_t rows = found[0].shape[0];
    const std::vector<RowNumber> numbers = rows == 0 ? std::vector<RowNumber>{} : numbers_in_row(found);
    if (numbers.size() < 2)
        return;
    const auto matches = [&](std::size_t got_row, std::size_t want_row) {
        return std::ranges::all_of(numbers, [&](const RowNumber& number) {
            const auto& [column, place, stride] = number;
            return is_close(found[column].type.scalar, found[column].get(got_row * stride + place),
                            wanted[column].expected->get(want_row * stride + place),
                            *wanted[column].acceptance);
        });
    };
    std::vector<std::size_t> order(rows), unpaired;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::copy_if(order, std::back_inserter(unpaired),
                         [&](std::size_t row) { return !matches(row, row); });
    // A right row is never far from its place, so each search is short. The first that fails ends them all.
    std::list<std::size_t> left(unpaired.begin(), unpaired.end());
    bool is_wrong = false;
    for (const std::size_t row : unpaired) {
        const auto partner =
            is_wrong ? left.end()
                     : std::ranges::find_if(left, [&](std::size_t other) { return matches(other, row); });
        is_wrong = partner == left.end();
        order[row] = is_wrong ? left.front() : *partner;
        left.erase(is_wrong ? left.begin() : partner);
    }
    reorder_rows(found, order);
}

std::optional<std::string> find_lost_row(const std::vector<Array>& found,
                                         const std::vector<WantedColumn>& wanted)
{
    const std::size_t rows = found[0].shape[0];
    std::vector<Array> rounded;
    rounded.reserve(found.size());
    for (std::size_t i = 0; i < found.size(); ++i)
        rounded.push_back(wanted[i].expected->converted(found[i].type.scalar));
    // Halves are so few that a rounded result is often another of the reference's.
    if (rows == 0 ||
        std::ranges::any_of(found, [](const Array& column) { return column.type.scalar == Scalar::f16; }))
        return std::nullopt;
    sort_rows(rounded);
    const std::vector<RowNumber> numbers = numbers_in_row(found);
    Leftovers left =
        leftovers_of(keys_of_rows(found, numbers), keys_of_rows(rounded, numbers), numbers.size());
    if (std::cmp_greater(std::ranges::count(left.extra, false, &std::pair<std::size_t, bool>::second),
                         rows / 100 + 1))
        return std::nullopt;

    constexpr Acceptance rounding{.max_ulp = 4};
    for (const std::size_t row : left.missing) {
        const auto partner = std::ranges::find_if(left.extra, [&](const auto& extra) {
            return std::ranges::all_of(numbers, [&](const RowNumber& number) {
                const auto& [column, place, stride] = number;
                return is_close(found[column].type.scalar, found[column].get(extra.first * stride + place),
                                rounded[column].get(row * stride + place),
                                extra.second ? rounding : *wanted[column].acceptance);
            });
        });
        if (partner == left.extra.end())
            return fmt::format("the reference's {} is missing, and {} is there {}",
                               spell_row(rounded, numbers, row),
                               spell_row(found, numbers, left.extra.front().first),
                               left.extra.front().second ? "once too often" : "instead");
        left.extra.erase(partner);
    }
    return std::nullopt;
}

}  // namespace hone::detail
