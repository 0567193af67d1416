#include "search/sizes/rule_tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "base/vector_of.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

/// A split must save this much loss, summed over its sizes, or it would follow the noise of a few timings.
constexpr double split_price = 0.1;
constexpr std::size_t min_leaf_sizes = 2;
constexpr int max_tree_depth = 6;
/// Beyond this many quantities, their pairs would be too many to choose among.
constexpr std::size_t max_paired = 6;

/// An expression of the variables, and its value at each size.
struct Feature {
    std::string text;
    std::vector<double> values;
    bool is_test = false;
};

/// Nothing unless it is a number at every size, and not the same at all.
std::optional<Feature> feature_of(const std::string& text, const std::vector<Variables>& sizes)
{
    Scope scope;
    for (const auto& [name, value] : sizes[0])
        scope.set_slot(name);
    Feature feature{.text = text, .is_test = true};
    try {
        const Expression expression = Formula::parse(text).bind(scope);
        for (const Variables& size : sizes) {
            const Value value = expression.evaluate(size);
            feature.values.push_back(value.as_float());
            feature.is_test &= value.is_bool();
        }
    } catch (const InputError&) {
        return std::nullopt;
    }
    const bool is_finite =
        std::ranges::all_of(feature.values, [](double value) { return std::isfinite(value); });
    const auto [least, most] = std::ranges::minmax(feature.values);
    return is_finite && least < most ? std::optional(std::move(feature)) : std::nullopt;
}

/// The variables, the items of lists, and the products and ratios that tell how large a problem is and what
/// shape.
std::vector<Feature> features_of(const std::vector<Variables>& sizes, std::span<const std::string> ignored)
{
    std::vector<Feature> features;
    std::vector<std::string> quantities;
    const auto add = [&](const std::string& text) {
        std::optional<Feature> feature = feature_of(text, sizes);
        if (feature)
            features.push_back(std::move(*feature));
        return feature && !features.back().is_test && std::ranges::min(features.back().values) > 0;
    };
    for (const auto& [name, first] : sizes[0]) {
        if (std::ranges::count(ignored, name) > 0)
            continue;
        std::set<std::string> texts{name};
        for (const Variables& size : sizes) {
            const Value* value = size.find(name);
            if (value != nullptr && value->is_text())
                texts.insert(fmt::format("{} == {}", name, literal_of(*value)));
            for (std::size_t i = 0; value != nullptr && value->is_list() && i < value->as_list().size(); ++i)
                texts.insert(
                    {fmt::format("{}[-{}]", name, i + 1), "prod(" + name + ")", "len(" + name + ")"});
        }
        std::ranges::copy_if(texts, std::back_inserter(quantities), add);
    }
    for (std::size_t i = 0; i < quantities.size() && quantities.size() <= max_paired; ++i)
        for (std::size_t j = 0; j < i; ++j)
            for (const char* symbol : {"*", "/"})
                add(fmt::format("{} {} {}", quantities[j], symbol, quantities[i]));
    if (quantities.size() > 2)
        add(join(quantities, " * "));
    return features;
}

/// A short number between two others, near their middle on a logarithmic scale.
std::string threshold_between(double low, double high)
{
    const double middle = low > 0 ? std::sqrt(low) * std::sqrt(high) : std::midpoint(low, high);
    for (int digits = 3; digits < 17; ++digits) {
        const double rounded = std::stod(fmt::format("{:.{}g}", middle, digits));
        if (rounded >= low && rounded < high)
            return fmt::format("{}", rounded);
    }
    return fmt::format("{}", low);
}

class TreeFitter {
public:
    TreeFitter(std::vector<Feature> features, const Losses& losses)
        : features_(std::move(features)), losses_(losses)
    {
    }

    struct Tree {
        std::string expression;
        double cost = 0;  ///< the loss at its sizes, with the price of its splits
        bool is_leaf = true;
    };

    /// `prior` is the mean loss of each configuration in the node above, which counts as one more size.
    [[nodiscard]] Tree fit(const std::vector<std::size_t>& sizes, const std::vector<double>& prior,
                           int depth) const
    {
        const std::vector<double> sums = sums_over(sizes);
        std::vector<double> means(sums.size());
        for (std::size_t config = 0; config < sums.size(); ++config)
            means[config] = (sums[config] + prior[config]) / static_cast<double>(sizes.size() + 1);
        std::vector<std::size_t> ranking(sums.size());
        std::iota(ranking.begin(), ranking.end(), 0);
        std::ranges::stable_sort(ranking, {}, [&](std::size_t config) { return means[config]; });
        Tree leaf{fmt::format("[{}]", fmt::join(ranking, ", ")), sums[ranking[0]]};

        const std::optional<Split> split =
            depth < max_tree_depth && leaf.cost > split_price ? best_split(sizes, sums) : std::nullopt;
        if (!split)
            return leaf;
        std::vector<std::size_t> low, high;
        for (const std::size_t size : sizes)
            (split->feature->values[size] <= split->low ? low : high).push_back(size);
        const Tree below = fit(low, means, depth + 1), above = fit(high, means, depth + 1);
        const double cost = below.cost + above.cost + split_price;
        if (cost >= leaf.cost)
            return leaf;
        const std::string& text = split->feature->text;
        return {
            fmt::format("{} if {} else {}", below.is_leaf ? below.expression : "(" + below.expression + ")",
                        split->feature->is_test ? "not " + text
                                                : text + " <= " + threshold_between(split->low, split->high),
                        above.expression),
            cost, false};
    }

private:
    struct Split {
        const Feature* feature = nullptr;
        double low = 0, high = 0;  ///< the values on each side of it
    };

    [[nodiscard]] std::vector<double> sums_over(const std::vector<std::size_t>& sizes) const
    {
        std::vector<double> sums(losses_[0].size());
        for (const std::size_t size : sizes)
            std::ranges::transform(sums, losses_[size], sums.begin(), std::plus{});
        return sums;
    }

    [[nodiscard]] std::optional<Split> best_split(std::vector<std::size_t> sizes,
                                                  const std::vector<double>& sums) const
    {
        std::optional<Split> best;
        double least = ruled_out;
        // Few sizes are all that there is to go by.
        const std::size_t min_sizes = losses_.size() < 6 * min_leaf_sizes ? 1 : min_leaf_sizes;
        for (const Feature& feature : features_) {
            std::ranges::sort(sizes, {}, [&](std::size_t size) { return feature.values[size]; });
            std::vector<double> below(sums.size()), above = sums;
            for (std::size_t count = 1; count + min_sizes <= sizes.size(); ++count) {
                std::ranges::transform(below, losses_[sizes[count - 1]], below.begin(), std::plus{});
                std::ranges::transform(sums, below, above.begin(), std::minus{});
                const double low = feature.values[sizes[count - 1]], high = feature.values[sizes[count]];
                const double loss = std::ranges::min(below) + std::ranges::min(above);
                if (count >= min_sizes && low < high && loss < least - 1e-9) {
                    least = loss;
                    best = {&feature, low, high};
                }
            }
        }
        return best;
    }

    std::vector<Feature> features_;
    const Losses& losses_;
};

/// Where a configuration is ruled out, a call takes the next one, which is likely to be a middling one.
void replace_ruled_out(std::vector<double>& losses)
{
    std::vector<double> valid = losses;
    std::erase(valid, ruled_out);
    const double mean =
        valid.empty() ? 0 : std::reduce(valid.begin(), valid.end()) / static_cast<double>(valid.size());
    std::ranges::replace(losses, ruled_out, std::midpoint(mean, valid.empty() ? 0 : std::ranges::min(valid)));
}

}  // namespace

std::string fit_rule(const std::vector<Variables>& sizes, Losses losses, std::span<const std::string> ignored)
{
    std::ranges::for_each(losses, replace_ruled_out);
    return TreeFitter(features_of(sizes, ignored), losses)
        .fit(vector_of(std::views::iota(std::size_t{0}, sizes.size())),
             std::vector<double>(losses.at(0).size()), 0)
        .expression;
}

}  // namespace hone::detail
