#include "search/strategies/gaussian_process.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hone::detail {
namespace {

/// Added to every covariance, which lets the data choose the mean.
constexpr float mean_variance = 1;

/// Keeps the factorisation stable in single precision.
constexpr float min_noise = 3e-4F;

/// Deviations of the log-normal priors. A few dozen results say little about each of as many distances.
constexpr float distance_spread = 0.8F;
constexpr float other_spread = 1.5F;

float total(const Lanes& lanes)
{
    return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
}

void add(Lanes& lanes, float constant)
{
    for (float& lane : lanes)
        lane += constant;
}

}  // namespace

float GaussianProcess::Fitted::value() const
{
    return median * std::exp(log_ratio);
}

void GaussianProcess::Fitted::step(float derivative, float prior_spread)
{
    if (median == 0)
        return;
    const float gradient = derivative * value() - log_ratio / (prior_spread * prior_spread);
    momentum += 0.5F * (gradient - momentum);
    square += 0.2F * (gradient * gradient - square);
    log_ratio = std::clamp(log_ratio + 0.2F * momentum / (std::sqrt(square) + 0.5F), -7.0F, 5.0F);
}

GaussianProcess::GaussianProcess(const KernelSettings& settings)
    : shape_(settings.shape), weights_(settings.weights), fitted_noise_{settings.noise}
{
    for (const FeatureWeight& weight : weights_)
        fitted_weights_.push_back({{weight.distance}, {weight.trend}, {weight.additive}});
}

std::vector<Lanes> GaussianProcess::transpose(std::span<const FeaturePoint* const> points) const
{
    std::vector<Lanes> block(weights_.size());
    for (std::size_t lane = 0; lane < std::min(lane_count, points.size()); ++lane)
        for (std::size_t f = 0; f < block.size(); ++f)
            block[f][lane] = (*points[lane])[f];
    return block;
}

void GaussianProcess::condition(std::span<const FeaturePoint* const> points, std::span<const float> targets)
{
    for (std::size_t f = 0; f < weights_.size(); ++f) {
        const FittedWeight& fitted = fitted_weights_[f];
        weights_[f] = {fitted.distance.value(), fitted.trend.value(), fitted.additive.value()};
    }
    noise_ = min_noise + fitted_noise_.value();

    size_ = points.size();
    points_.clear();
    for (const FeaturePoint* features : points)
        points_.insert(points_.end(), features->begin(), features->end());
    blocks_.clear();
    for (std::size_t first = 0; first < size_; first += lane_count)
        blocks_.push_back(transpose(points.subspan(first)));
    factorise();
    solve(targets);
}

// Cholesky's method, for `lane_count` rows of L at a time.
void GaussianProcess::factorise()
{
    factor_.resize(size_ * (size_ + 1) / 2);
    std::vector<Lanes> columns(size_);
    Covariances found;
    for (std::size_t first = 0; first < size_; first += lane_count) {
        const std::size_t end = std::min(size_, first + lane_count);
        for (std::size_t i = 0; i < end; ++i) {
            covariances(blocks_[first / lane_count], point(i), weights_, shape_, found);
            Lanes& column = columns[i] = found.value;
            add(column, mean_variance);
            float* row = &factor_[i * (i + 1) / 2];
            if (i >= first) {
                float pivot = column[i - first] + noise_;
                for (std::size_t k = 0; k < i; ++k) {
                    row[k] = columns[k][i - first];
                    pivot -= row[k] * row[k];
                }
                row[i] = std::sqrt(std::max(pivot, noise_));
            }
            eliminate(column, {columns.data(), i}, row, 1 / row[i]);
        }
    }
}

void GaussianProcess::solve(std::span<const float> targets)
{
    const std::size_t count = targets.size();
    whitened_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
        const float* row = factor_row(i);
        whitened_[i] = (targets[i] - std::inner_product(row, row + i, whitened_.begin(), 0.0F)) / row[i];
    }
    const float squares = std::inner_product(whitened_.begin(), whitened_.end(), whitened_.begin(), 0.0F);
    // As if one more point had shown a variance of 1, so that equal targets do not end all doubt.
    scale_ = (squares + 1) / static_cast<float>(count + 1);

    coefficients_ = whitened_;
    for (std::size_t i = count; i-- > 0;) {
        const float* row = factor_row(i);
        const float coefficient = coefficients_[i] /= row[i];
        for (std::size_t k = 0; k < i; ++k)
            coefficients_[k] -= coefficient * row[k];
    }
}

/// inverse(L) for the points that have targets: every row of the first `lane_count` columns, then of the
/// next.
std::vector<Lanes> GaussianProcess::invert_factor() const
{
    const std::size_t count = whitened_.size();
    std::vector<Lanes> inverse((count + lane_count - 1) / lane_count * count);
    for (std::size_t first = 0; first < count; first += lane_count) {
        Lanes* rows = &inverse[first / lane_count * count];
        for (std::size_t i = first; i < count; ++i) {
            if (i - first < lane_count)
                rows[i][i - first] = 1;
            eliminate(rows[i], {rows + first, i - first}, factor_row(i) + first, 1 / factor_row(i)[i]);
        }
    }
    return inverse;
}

// The log likelihood's derivative by any x is half the sum of (c c' / scale - inverse(K)) * dK/dx,
// elementwise, where c is the coefficients. Both are symmetric, so the part below the diagonal stands for
// all.
void GaussianProcess::adapt()
{
    const std::size_t count = whitened_.size();
    const std::vector<Lanes> inverse = invert_factor();
    std::vector<WeightDerivatives> by_weight(weights_.size());
    float by_noise = 0;
    std::vector<float> column(count);
    Covariances found;
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t k = i; k < count; ++k)
            column[k] = inverse[i / lane_count * count + k][i % lane_count];
        for (std::size_t first = 0; first <= i; first += lane_count) {
            Lanes factor{};
            for (std::size_t j = first; j < std::min(i + 1, first + lane_count); ++j)
                factor[j - first] = coefficients_[i] * coefficients_[j] / scale_;
            eliminate(factor, {&inverse[first / lane_count * count + i], count - i}, &column[i], 1);
            if (i - first < lane_count) {
                factor[i - first] /= 2;
                by_noise += factor[i - first];
                std::fill(factor.begin() + (i - first) + 1, factor.end(), 0.0F);
            }
            const std::vector<Lanes>& block = blocks_[first / lane_count];
            covariances(block, point(i), weights_, shape_, found);
            add_derivatives(block, point(i), factor, found.slope, by_weight);
        }
    }
    for (std::size_t f = 0; f < weights_.size(); ++f) {
        fitted_weights_[f].distance.step(total(by_weight[f].distance), distance_spread);
        fitted_weights_[f].trend.step(total(by_weight[f].trend), other_spread);
        fitted_weights_[f].additive.step(total(by_weight[f].additive), other_spread);
    }
    fitted_noise_.step(by_noise, other_spread);
}

std::vector<Prediction> GaussianProcess::predict(std::span<const FeaturePoint* const> points) const
{
    std::vector<Prediction> predictions(points.size());
    std::vector<Lanes> rows(size_);
    Covariances found;
    for (std::size_t first = 0; first < points.size(); first += lane_count) {
        const std::vector<Lanes> block = transpose(points.subspan(first));
        for (std::size_t i = 0; i < size_; ++i) {
            covariances(block, point(i), weights_, shape_, found);
            add(rows[i] = found.value, mean_variance);
            eliminate(rows[i], {rows.data(), i}, factor_row(i), 1 / factor_row(i)[i]);
        }
        Lanes means{};
        eliminate(means, {rows.data(), whitened_.size()}, whitened_.data(), -1);
        Lanes explained{};
        add_squares(explained, rows);
        Lanes variances;
        variances.fill(1 + mean_variance);
        for (std::size_t f = 0; f < weights_.size(); ++f)
            for (std::size_t lane = 0; lane < lane_count; ++lane)
                variances[lane] += weights_[f].trend * block[f][lane] * block[f][lane] + weights_[f].additive;
        for (std::size_t lane = 0; lane < std::min(lane_count, points.size() - first); ++lane) {
            const float variance = std::max(variances[lane] - explained[lane], 1e-6F);
            predictions[first + lane] = {.mean = means[lane], .deviation = std::sqrt(scale_ * variance)};
        }
    }
    return predictions;
}

float GaussianProcess::mean_at(const FeaturePoint& features) const
{
    float mean = 0;
    Covariances found;
    for (std::size_t first = 0; first < coefficients_.size(); first += lane_count) {
        covariances(blocks_[first / lane_count], features.data(), weights_, shape_, found);
        for (std::size_t i = first; i < std::min(coefficients_.size(), first + lane_count); ++i)
            mean += coefficients_[i] * (found.value[i - first] + mean_variance);
    }
    return mean;
}

}  // namespace hone::detail
