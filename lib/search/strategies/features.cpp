#include "search/strategies/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace hone::detail {
namespace {

constexpr FeatureWeight label_weight{.distance = 1.2F};
constexpr FeatureWeight order_weight{.distance = 1.5F, .trend = 0.2F, .additive = 0.15F};
/// Numbers that are no sizes are often the labels of variants, whose order means little.
constexpr FeatureWeight numbered_label_weight{.distance = 0.15F};
constexpr FeatureWeight power_of_two_weight{.distance = 2.4F, .trend = 0.35F};
constexpr FeatureWeight alignment_weight{.distance = 0.9F};

bool is_finite_number(const Value& value)
{
    return value.is_number() && std::isfinite(value.as_float());
}

bool is_size(const Value& value)
{
    return value.is_int() && value.as_int() > 0;
}

template <class Function>
std::vector<float> of_each_size(const std::vector<Value>& values, Function function)
{
    std::vector<float> results;
    results.reserve(values.size());
    for (const Value& value : values)
        results.push_back(static_cast<float>(function(static_cast<std::uint64_t>(value.as_int()))));
    return results;
}

float range_of(const std::vector<float>& numbers)
{
    const auto [low, high] = std::ranges::minmax(numbers);
    return high - low;
}

/// Moves the middle of their range to 0, and divides by `range`.
std::vector<float> centred(std::vector<float> numbers, float range)
{
    const auto [low, high] = std::ranges::minmax(numbers);
    for (float& number : numbers)
        number = range > 0 ? (number - (low + high) / 2) / range : 0;
    return numbers;
}

std::vector<float> centred(const std::vector<float>& numbers)
{
    return centred(numbers, range_of(numbers));
}

std::vector<float> labels(std::size_t count)
{
    std::vector<float> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    return numbers;
}

}  // namespace

Features::Features(const Space& space)
{
    Sum sizes;
    float free_count = 0;
    for (std::size_t i = 0; i < space.parameters().size(); ++i) {
        const std::vector<Value>& values = space.parameters()[i].values;
        if (values.size() < 2)
            continue;
        ++free_count;
        if (values.size() == 2 || !std::ranges::all_of(values, is_finite_number)) {
            add({{i, labels(values.size())}}, label_weight);
        } else if (std::ranges::all_of(values, is_size)) {
            sizes.push_back({i, of_each_size(values, [](std::uint64_t size) { return std::log2(size); })});
            add_sizes(sizes.back(), values);
        } else {
            add_numbers(i, values);
        }
    }
    // The more parameters there are, the less each is likely to matter.
    for (FeatureWeight& weight : weights_)
        weight.distance *= std::sqrt(5 / free_count);

    // Threads, registers and memory go with products of sizes, most often of those declared side by side.
    for (std::size_t i = 1; i < sizes.size(); ++i)
        add_product({sizes[i - 1], sizes[i]}, 1 / static_cast<float>(sizes.size() - 1));
    if (sizes.size() > 1)
        add_product(sizes, 3);
}

void Features::add(Sum feature, FeatureWeight weight)
{
    features_.push_back(std::move(feature));
    weights_.push_back(weight);
}

// By rank, which suits even steps and growing ones alike.
void Features::add_numbers(std::size_t parameter, const std::vector<Value>& values)
{
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return values[index].as_float(); });
    std::vector<float> ranks(values.size());
    for (std::size_t rank = 0; rank < order.size(); ++rank)
        ranks[order[rank]] = static_cast<float>(rank);
    add({{parameter, centred(ranks)}}, order_weight);
    add({{parameter, labels(values.size())}}, numbered_label_weight);
}

void Features::add_sizes(const Column& logarithms, const std::vector<Value>& values)
{
    const std::size_t parameter = logarithms.parameter;
    std::vector<float> places = centred(logarithms.by_value);
    add({{parameter, places}}, order_weight);
    for (float& place : places)
        place = 4 * place * place;
    extremeness_.push_back({parameter, std::move(places)});

    std::vector<float> odd =
        of_each_size(values, [](std::uint64_t size) { return !std::has_single_bit(size); });
    if (range_of(odd) == 0)
        return;
    add({{parameter, centred(odd)}}, power_of_two_weight);
    const auto twos = of_each_size(values, [](std::uint64_t size) { return std::countr_zero(size); });
    add({{parameter, centred(twos)}}, alignment_weight);

    const float share = std::accumulate(odd.begin(), odd.end(), 0.0F) / static_cast<float>(odd.size());
    for (float& number : odd)
        number *= share;
    oddness_.push_back({parameter, std::move(odd)});
}

void Features::add_product(Sum logarithms, float weight)
{
    float range = 0;
    for (const Column& column : logarithms)
        range += range_of(column.by_value);
    for (Column& column : logarithms)
        column.by_value = centred(std::move(column.by_value), range);
    add(std::move(logarithms), {.distance = weight});
}

float Features::total(const Sum& sum, const ValueIndices& config)
{
    float result = 0;
    for (const Column& column : sum)
        result += column.by_value[config[column.parameter]];
    return result;
}

FeaturePoint Features::of(const ValueIndices& config) const
{
    FeaturePoint point(features_.size());
    for (std::size_t f = 0; f < point.size(); ++f)
        point[f] = total(features_[f], config);
    return point;
}

}  // namespace hone::detail
