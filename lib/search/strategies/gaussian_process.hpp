#pragma once

#include <span>
#include <vector>

#include "search/strategies/lanes.hpp"

namespace hone::detail {

/// A value for each feature.
using FeaturePoint = std::vector<float>;

struct Prediction {
    float mean = 0;
    float deviation = 0;
};

struct KernelSettings {
    KernelShape shape = KernelShape::matern52;
    /// Where fitting starts, and the medians of its log-normal priors. A weight of zero stays zero.
    std::vector<FeatureWeight> weights;
    float noise = 0.001F;  ///< a variance, relative to the kernel's
};

/// Regression with a kernel that has a weight for each feature, an unknown mean, and an unknown scale.
class GaussianProcess {
public:
    explicit GaussianProcess(const KernelSettings& settings);

    /// Replaces the data, which needs at least one target. Points beyond the targets are being evaluated:
    /// they lower the deviation around them and leave the mean alone.
    void condition(std::span<const FeaturePoint* const> points, std::span<const float> targets);

    /// Moves the weights and the noise one step toward those that best explain the data, from the next
    /// `condition` on. A step for each new result follows the optimum for far less than fitting anew.
    void adapt();

    [[nodiscard]] std::vector<Prediction> predict(std::span<const FeaturePoint* const> points) const;

    /// The mean alone, which costs much less.
    [[nodiscard]] float mean_at(const FeaturePoint& features) const;

private:
    /// A positive quantity, whose logarithm is fitted by Adam.
    struct Fitted {
        float median = 0;
        float log_ratio = 0;  ///< to the median
        float momentum = 0;
        float square = 0;

        [[nodiscard]] float value() const;
        void step(float derivative, float prior_spread);
    };

    struct FittedWeight {
        Fitted distance;
        Fitted trend;
        Fitted additive;
    };

    [[nodiscard]] std::vector<Lanes> transpose(std::span<const FeaturePoint* const> points) const;
    [[nodiscard]] const float* point(std::size_t index) const { return &points_[index * weights_.size()]; }
    [[nodiscard]] const float* factor_row(std::size_t index) const
    {
        return &factor_[index * (index + 1) / 2];
    }
    void factorise();
    void solve(std::span<const float> targets);
    [[nodiscard]] std::vector<Lanes> invert_factor() const;

    KernelShape shape_;
    std::vector<FeatureWeight> weights_;
    float noise_ = 0;
    std::vector<FittedWeight> fitted_weights_;
    Fitted fitted_noise_;

    std::size_t size_ = 0;
    std::vector<float> points_;
    std::vector<std::vector<Lanes>> blocks_;  ///< the points again, `lane_count` at a time
    std::vector<float> factor_;               ///< L of the covariance K = L L', packed by rows
    std::vector<float> whitened_;             ///< inverse(L) times the targets
    std::vector<float> coefficients_;         ///< inverse(K) times the targets
    float scale_ = 1;                         ///< the variance that K is in units of
};

}  // namespace hone::detail
