#include <algorithm>
#include <cmath>
#include <set>

#include "search/strategies/acquisition.hpp"
#include "search/strategies/crossover.hpp"
#include "search/strategies/gaussian_process.hpp"
#include "search/strategies/merit.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

std::vector<FeaturePoint> random_points(std::size_t count, std::uint64_t seed)
{
    Random random(seed);
    std::vector<FeaturePoint> points(count, FeaturePoint(3));
    for (FeaturePoint& point : points)
        for (float& feature : point)
            feature = static_cast<float>(random.uniform(-0.5, 0.5));
    return points;
}

std::vector<const FeaturePoint*> addresses_of(const std::vector<FeaturePoint>& points)
{
    std::vector<const FeaturePoint*> addresses(points.size());
    std::ranges::transform(points, addresses.begin(), [](const FeaturePoint& point) { return &point; });
    return addresses;
}

std::vector<float> waves(const std::vector<FeaturePoint>& points)
{
    std::vector<float> targets(points.size());
    std::ranges::transform(points, targets.begin(),
                           [](const FeaturePoint& point) { return std::sin(12 * point[0]); });
    return targets;
}

/// The textbook's kernels, in double precision.
double textbook_covariance(const KernelSettings& kernel, const FeaturePoint& a, const FeaturePoint& b)
{
    double squared = 0;
    double rest = 1;
    for (std::size_t f = 0; f < a.size(); ++f) {
        squared += kernel.weights[f].distance * std::pow(a[f] - b[f], 2);
        rest +=
            kernel.weights[f].trend * a[f] * b[f] + kernel.weights[f].additive * (1 - std::abs(a[f] - b[f]));
    }
    if (kernel.shape == KernelShape::rbf)
        return rest + std::exp(-squared / 2);
    const double r = std::sqrt((kernel.shape == KernelShape::matern32 ? 3 : 5) * squared);
    return rest + (1 + r + (kernel.shape == KernelShape::matern32 ? 0 : r * r / 3)) * std::exp(-r);
}

/// left' inverse(K) right, by Gaussian elimination.
double textbook_form(const KernelSettings& kernel, const std::vector<FeaturePoint>& points,
                     std::vector<double> left, std::vector<double> right)
{
    const std::size_t count = points.size();
    std::vector matrix(count, std::vector<double>(count));
    for (std::size_t i = 0; i < count; ++i)
        for (std::size_t j = 0; j < count; ++j)
            matrix[i][j] =
                textbook_covariance(kernel, points[i], points[j]) + (i == j ? kernel.noise + 3e-4 : 0);
    double sum = 0;
    for (std::size_t i = 0; i < count; ++i) {
        sum += left[i] * right[i] / matrix[i][i];
        for (std::size_t j = i + 1; j < count; ++j) {
            const double ratio = matrix[j][i] / matrix[i][i];
            for (std::size_t k = i; k < count; ++k)
                matrix[j][k] -= ratio * matrix[i][k];
            left[j] -= ratio * left[i];
            right[j] -= ratio * right[i];
        }
    }
    return sum;
}

TEST_CASE("the Gaussian process agrees with the textbook's formulas")
{
    const std::vector<FeaturePoint> points = random_points(70, 1);
    const std::vector<FeaturePoint> queries = random_points(35, 2);
    const std::vector<float> targets = waves(points);
    const std::vector<double> y(targets.begin(), targets.end());
    for (const KernelShape shape : {KernelShape::rbf, KernelShape::matern32, KernelShape::matern52}) {
        const KernelSettings kernel{shape, {{20, 0, 0.3F}, {3, 0.5F, 0}, {1, 0, 0}}, 0.01F};
        GaussianProcess model(kernel);
        model.condition(addresses_of(points), targets);
        const std::vector<Prediction> predictions = model.predict(addresses_of(queries));
        const double scale = (textbook_form(kernel, points, y, y) + 1) / 71;
        for (const std::size_t query : {0, 31, 34}) {
            std::vector<double> k(points.size());
            for (std::size_t i = 0; i < k.size(); ++i)
                k[i] = textbook_covariance(kernel, points[i], queries[query]);
            const double mean = textbook_form(kernel, points, k, y);
            const double variance = textbook_covariance(kernel, queries[query], queries[query]) -
                                    textbook_form(kernel, points, k, k);
            CHECK(std::abs(predictions[query].mean - mean) < 1e-3);
            CHECK(std::abs(model.mean_at(queries[query]) - mean) < 1e-3);
            CHECK(std::abs(predictions[query].deviation - std::sqrt(scale * variance)) < 1e-3);
        }
    }
}

TEST_CASE("adapting finds the one feature that matters")
{
    const std::vector<FeaturePoint> points = random_points(40, 1);
    const std::vector<FeaturePoint> queries = random_points(50, 2);
    GaussianProcess model({.weights = {{3}, {3}, {3}}});
    const auto error = [&] {
        model.condition(addresses_of(points), waves(points));
        double sum = 0;
        for (const FeaturePoint& query : queries)
            sum += std::abs(model.mean_at(query) - std::sin(12 * query[0]));
        return sum / 50;
    };
    const double before = error();
    for (int step = 0; step < 40; ++step) {
        model.adapt();
        error();
    }
    CHECK(error() < before / 4);
}

TEST_CASE("a point in flight takes away the doubt around it and leaves the mean alone")
{
    std::vector<FeaturePoint> points = random_points(10, 1);
    const std::vector<float> targets = waves(points);
    const std::vector<FeaturePoint> query{{0.5F, 0.5F, 0.5F}};
    GaussianProcess model({.weights = {{9}, {9}, {9}}});
    model.condition(addresses_of(points), targets);
    const Prediction before = model.predict(addresses_of(query))[0];
    points.push_back(query[0]);
    model.condition(addresses_of(points), targets);
    const Prediction after = model.predict(addresses_of(query))[0];
    CHECK(after.mean == before.mean);
    CHECK(after.deviation < before.deviation / 10);
}

TEST_CASE("merits are shares of the best, whatever the sign of the costs")
{
    using Costs = std::vector<std::optional<double>>;
    CHECK(merits_of(Costs{2, 8, std::nullopt, 4}) == std::vector{1.0F, 0.25F, 0.25F, 0.5F});
    CHECK(merits_of(Costs{-2, -8}) == std::vector{0.25F, 1.0F});
    CHECK(merits_of(Costs{-1, 0, 2}) == std::vector{1.0F, 0.5F, 0.25F});
    CHECK(merits_of(Costs{3, std::nullopt}) == std::vector{1.0F, 0.5F});
}

TEST_CASE("each criterion follows its formula")
{
    // z = (1 - 0.5 + 1.5) / 2 = 1, where the tables give 0.841345 below and a density of 0.241971.
    const CriterionContext context{.best_cost = 1, .exploration = 0.5, .evaluations = 10, .parameters = 2};
    CHECK(worth_by(Criterion::poi, -1.5, 2, context) == doctest::Approx(0.841345));
    CHECK(worth_by(Criterion::ei, -1.5, 2, context) == doctest::Approx(2 * 0.841345 + 2 * 0.241971));
    CHECK(worth_by(Criterion::lcb, -1.5, 2, context) == doctest::Approx(2.5));
    CHECK(worth_by(Criterion::lcb_srinivas, -1.5, 2, context) ==
          doctest::Approx(1.5 + 2 * std::sqrt(2 * std::log(6579.736))));
}

/// The criteria that are left after some rounds in which ei, poi and lcb each cost the same every time.
std::vector<Criterion> survivors(Portfolio::Rule rule, int rounds, const std::vector<double>& costs,
                                 const std::vector<std::size_t>& nominees)
{
    const std::vector all{Criterion::ei, Criterion::poi, Criterion::lcb};
    Portfolio portfolio(all, rule);
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t i = 0; i < all.size(); ++i)
            portfolio.credit(all[i], costs[i]);
        portfolio.end_round(nominees);
    }
    return portfolio.active();
}

TEST_CASE("five rounds decide which criteria stay")
{
    using enum Criterion;
    using enum Portfolio::Rule;
    CHECK(survivors(drop_colliding, 4, {2, 1, 3}, {0, 0, 1}).size() == 3);
    CHECK(survivors(drop_colliding, 5, {2, 1, 3}, {0, 0, 1}) == std::vector{poi, lcb});
    CHECK(survivors(drop_colliding, 5, {2, 2, 2}, {0, 0, 0}) == std::vector{ei});
    CHECK(survivors(drop_lagging, 4, {10, 10, 12}, {}).size() == 3);
    CHECK(survivors(drop_lagging, 5, {10, 10, 12}, {}) == std::vector{ei, poi});
    CHECK(survivors(drop_lagging, 5, {-10, -12, -10}, {}) == std::vector{poi});
    CHECK(survivors(drop_lagging, 9, {10, 10.5, 11}, {}).size() == 3);
    CHECK(survivors(keep_all, 9, {1, 5, 50}, {0, 0, 0}).size() == 3);
}

TEST_CASE("each crossover gives the children of its kind")
{
    const auto children = [](Crossover kind) {
        Random random(1);
        std::set<ValueIndices> found;
        for (int i = 0; i < 200; ++i)
            found.insert(cross({0, 0, 0}, {1, 1, 1}, std::vector<std::size_t>{0, 1, 2}, kind, random));
        return found;
    };
    CHECK(children(Crossover::single_point) == std::set<ValueIndices>{{0, 1, 1}, {0, 0, 1}});
    CHECK(children(Crossover::two_point) == std::set<ValueIndices>{{0, 1, 0}, {0, 1, 1}, {0, 0, 1}});
    CHECK(children(Crossover::uniform).size() == 8);
    CHECK(children(Crossover::disruptive_uniform) == std::set<ValueIndices>{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
}

}  // namespace
}  // namespace hone::detail
