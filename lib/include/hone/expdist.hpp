#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "hone/bindings.hpp"
#include "hone/choice.hpp"
#include "hone/element_type.hpp"
#include "hone/error.hpp"
#include "hone/export.hpp"
#include "hone/routine_cache.hpp"

namespace hone {

/// Points with a Gaussian uncertainty each, in memory that it does not keep alive.
struct PointCloud {
    /// A buffer of ExpDistOptions::type, or doubles on the host, which each call copies to the device.
    using Values = std::variant<cl_mem, std::span<const double>>;

    std::uint64_t count = 0;
    Values coordinates{};  ///< planar: every x, then every y, then every z
    Values scales{};       ///< variances: one a point in 2D, and (lateral, axial) in 3D
    /// For B in 3D: `scales` holds a row-major 3 x 3 matrix a point, which need not be symmetric.
    bool has_covariances = false;
};

/// p -> R p + t, where R is orthogonal. In 2D, only the first two rows and columns may mix.
struct RigidTransform {
    std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};  ///< row-major
    std::array<double, 3> translation{};

    /// Anticlockwise about the z axis, and then along x and y.
    [[nodiscard]] static RigidTransform planar(double angle_radians, double x, double y)
    {
        const double cosine = std::cos(angle_radians), sine = std::sin(angle_radians);
        return {{cosine, -sine, 0, sine, cosine, 0, 0, 0, 1}, {x, y, 0}};
    }
};

struct ExpDistOptions {
    int dim = 2;  ///< or 3
    bool normalised = false;
    ElementType type = ElementType::float64;  ///< or float32
    /// The most partial sums that the tiled kernel may write. Past it, the column kernel takes over.
    std::uint64_t capacity = 1'000'000;

    /// A database or a winners file, which is read once. By default $HONE_DB, else hone.db.
    std::filesystem::path database{};
    Configuration config{};  ///< values in place of those that would be chosen

    // The rest are for `expdist` and `prepare_expdist`. An ExpDist refuses them.

    /// Each gives a cost, with B's coordinates moved and its scales rotated. With none, there is one cost, of
    /// B as it is.
    std::span<const RigidTransform> transforms{};
    bool rotates_scales_only = false;  ///< for a B whose coordinates have been moved already
    std::uint64_t result_offset = 0;   ///< in elements

    std::span<const cl_event> after{};  ///< the sums start once these have finished
    cl_event* done = nullptr;           ///< unless null, receives an event for the caller to release
};

/// Enqueues the overlap of two point clouds, summed over every pair of points, and does not wait for it.
/// `result` receives each cost as one number of the options' type, which is 0 if a cloud is empty. Safe
/// across threads. The first call at a size chooses its kernels, and builds them if they are new.
///
/// Transforms, and values on the host, are copied to new buffers before it returns, whatever `after` holds.
/// They may then be changed or freed. A cloud that serves many calls is best kept in buffers.
///
/// Throws InputError, with nothing enqueued, on memory that does not match its cloud, a result that does not
/// fit its buffer or overlaps a cloud, a transform that is not rigid, and a variance on the host that is not
/// positive and finite. Only the device sees such a variance in a buffer, and it makes every cost NaN, as
/// does a coordinate that is not finite.
HONE_API void expdist(cl_command_queue queue, const PointCloud& a, const PointCloud& b, cl_mem result,
                      const ExpDistOptions& options = {});

inline void expdist(const cl::CommandQueue& queue, const PointCloud& a, const PointCloud& b,
                    const cl::Buffer& result, const ExpDistOptions& options = {})
{
    expdist(queue(), a, b, result(), options);
}

/// Builds what `expdist` would run, enqueues nothing, and tells which configuration that is and why.
HONE_API Choice prepare_expdist(cl_command_queue queue, const PointCloud& a, const PointCloud& b,
                                const ExpDistOptions& options = {});

inline Choice prepare_expdist(const cl::CommandQueue& queue, const PointCloud& a, const PointCloud& b,
                              const ExpDistOptions& options = {})
{
    return prepare_expdist(queue(), a, b, options);
}

/// The same overlap, returned to the host. It builds its kernels at the first call, and keeps them and its
/// buffers for clouds of any size. One thread at a time may use it.
///
/// A call follows what is already in the queue, and waits for its result. It throws InputError on memory that
/// does not match its cloud, a variance that is not positive, and a transform that is not rigid. A coordinate
/// that is not finite gives NaN.
class HONE_API ExpDist {
public:
    /// Throws InputError on bad options.
    explicit ExpDist(cl_command_queue queue, const ExpDistOptions& options = {});
    explicit ExpDist(const cl::CommandQueue& queue, const ExpDistOptions& options = {})
        : ExpDist(queue(), options)
    {
    }
    ExpDist(ExpDist&& other) noexcept;
    ExpDist& operator=(ExpDist&& other) noexcept;
    ~ExpDist();

    [[nodiscard]] double cost(const PointCloud& a, const PointCloud& b);

    /// With B transformed, which moves its coordinates and rotates its scales.
    [[nodiscard]] double cost(const PointCloud& a, const PointCloud& b, const RigidTransform& transform);

    /// The same for each of many transforms, which is faster than a call for each.
    [[nodiscard]] std::vector<double> costs(const PointCloud& a, const PointCloud& b,
                                            std::span<const RigidTransform> transforms);

    /// For a B whose coordinates have been moved already: only its scales are rotated, by a row-major matrix.
    [[nodiscard]] double cost_with_rotated_scales(const PointCloud& a, const PointCloud& b,
                                                  const std::array<double, 9>& rotation);

    /// These describe the last call whose clouds both had points.
    [[nodiscard]] const Choice& choice() const;
    [[nodiscard]] bool used_column_kernel() const;

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace hone
