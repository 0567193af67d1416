#pragma once

#include <vector>

#include "search/strategies/gaussian_process.hpp"
#include "space/space.hpp"

namespace hone::detail {

/// Describes configurations by numbers in which similar ones lie close. It looks at values, never at names.
class Features {
public:
    explicit Features(const Space& space);

    [[nodiscard]] FeaturePoint of(const ValueIndices& config) const;

    /// How much each feature is expected to matter, before any result.
    [[nodiscard]] const std::vector<FeatureWeight>& weights() const { return weights_; }

    /// How far it departs from powers of two: for each size that is not one, the share of its parameter's
    /// values that are not. In 1..4 a 3 thus counts for little, and among the multiples of 16 a 48 for much.
    [[nodiscard]] float oddness(const ValueIndices& config) const { return total(oddness_, config); }

    /// For each size, from 0 in the middle of its range to 1 at either end.
    [[nodiscard]] float extremeness(const ValueIndices& config) const { return total(extremeness_, config); }

private:
    /// A number for each value of one parameter.
    struct Column {
        std::size_t parameter = 0;
        std::vector<float> by_value;
    };
    using Sum = std::vector<Column>;

    void add(Sum feature, FeatureWeight weight);
    void add_numbers(std::size_t parameter, const std::vector<Value>& values);
    void add_sizes(const Column& logarithms, const std::vector<Value>& values);
    void add_product(Sum logarithms, float weight);
    [[nodiscard]] static float total(const Sum& sum, const ValueIndices& config);

    std::vector<Sum> features_;
    std::vector<FeatureWeight> weights_;
    Sum oddness_;
    Sum extremeness_;
};

}  // namespace hone::detail
