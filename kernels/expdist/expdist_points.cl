// ExpDist's points: reading them, moving B and rotating its scales, and the unit of the fast arithmetic.
//
// DIM           2 or 3
// NORMALISED    terms are divided by the width of their Gaussian
// COVARIANCES   B has nine values a point, which need not be symmetric

#define SPREADS (DIM == 2 ? 1 : COVARIANCES ? 9 : 6)

// What the fast arithmetic takes, in the unit of `frame_of`. In 3D it multiplies seven variances together.
// It computes terms 2^HEADROOM times too large, so that none is lost that could still count.
#if IS_DOUBLE
#define LEAST_NORMAL DBL_MIN
#define EPSILON DBL_EPSILON
#define VARIANCE_BITS 100
#define COORDINATE_BITS 150
#define UNIT_BITS 250
#define HEADROOM 256
#else
#define LEAST_NORMAL FLT_MIN
#define EPSILON FLT_EPSILON
#define VARIANCE_BITS (DIM == 2 ? 24 : 14)
#define COORDINATE_BITS 40
#define UNIT_BITS 31
#define HEADROOM 24
#endif

typedef struct __attribute__((aligned(2 * sizeof(Real)))) {
    Real at[DIM];
    Real spread[SPREADS];  // the variance, or the entries of the covariance matrix
} Point;

// What a transform does to B. One that moves it has a translation after its rotation.
enum { STAYS, TURNS_SCALES, MOVES };
#define TRANSFORM_SIZE 12

typedef struct {
    int m, n, motion;
} Sizes;

typedef struct {
    Sizes sizes;
    global const Real *a, *scale_a, *b, *scale_b, *transform;
} Clouds;

// Where an entry is in `spread`: the diagonal, then what is above it, then what is below if that may differ.
INLINE int entry(int row, int column)
{
    return DIM == 2 ? 0 : row == column ? row : row + column + (COVARIANCES && row > column ? 5 : 2);
}

// A point with a variance that is not positive gets a coordinate of NaN, which the cost inherits.
INLINE Point read_point(global const Real* coordinates, global const Real* scales, int count, int i)
{
    Point point;
    UNROLLED for (int d = 0; d < DIM; ++d)
        point.at[d] = coordinates[(size_t)d * count + i];
    const Real lateral = scales[(size_t)i * (DIM - 1)], axial = scales[(size_t)i * (DIM - 1) + DIM - 2];
    UNROLLED for (int e = 0; e < SPREADS; ++e)
        point.spread[e] = e < 2 ? lateral : e == 2 ? axial : 0;
    if (!(lateral >= LEAST_NORMAL && axial >= LEAST_NORMAL))
        point.at[0] = NAN;
    return point;
}

#if COVARIANCES
// Likewise if its variance is negative in some direction, which the correlations tell.
INLINE Point read_full_point(global const Real* coordinates, global const Real* scales, int count, int i)
{
    Point point;
    scales += (size_t)i * 9;
    bool is_valid = true;
    Real correlation[3], determinant = 1;
    UNROLLED for (int d = 0; d < 3; ++d) {
        point.at[d] = coordinates[(size_t)d * count + i];
        UNROLLED for (int e = 0; e < 3; ++e)
            point.spread[entry(d, e)] = scales[3 * d + e];
        const int next = (d + 1) % 3;
        const Real covariance = scales[3 * d + next] / 2 + scales[3 * next + d] / 2;
        correlation[d] = covariance / sqrt(scales[4 * d]) / sqrt(scales[4 * next]);
        determinant -= correlation[d] * correlation[d];
        is_valid &= scales[4 * d] >= LEAST_NORMAL && fabs(correlation[d]) <= 1 + 128 * EPSILON;
    }
    if (!is_valid || determinant + 2 * correlation[0] * correlation[1] * correlation[2] < -128 * EPSILON)
        point.at[0] = NAN;
    return point;
}
#endif

// R S R^T. A variance in 2D is the same in every direction.
INLINE Point rotate_scales(Point point, global const Real* rotation)
{
    Point turned = point;
#if DIM == 3
    UNROLLED for (int row = 0; row < 3; ++row) {
        Real product[3] = {0, 0, 0};
        UNROLLED for (int k = 0; k < 3; ++k)
            UNROLLED for (int l = 0; l < 3; ++l)
                if (COVARIANCES || k == l)
                    product[k] += rotation[3 * row + l] * point.spread[entry(l, k)];
        UNROLLED for (int column = COVARIANCES ? 0 : row; column < 3; ++column)
            turned.spread[entry(row, column)] = product[0] * rotation[3 * column] +
                                                product[1] * rotation[3 * column + 1] +
                                                product[2] * rotation[3 * column + 2];
    }
#endif
    return turned;
}

INLINE Point move_point(Point point, global const Real* transform)
{
    Point moved = point;
    UNROLLED for (int row = 0; row < DIM; ++row) {
        moved.at[row] = transform[9 + row];
        UNROLLED for (int k = 0; k < DIM; ++k)
            moved.at[row] = fma(transform[3 * row + k], point.at[k], moved.at[row]);
    }
    return moved;
}

INLINE Point read_a(Clouds clouds, int i)
{
    return read_point(clouds.a, clouds.scale_a, clouds.sizes.m, i);
}

INLINE Point read_b(Clouds clouds, int j)
{
#if COVARIANCES
    Point point = read_full_point(clouds.b, clouds.scale_b, clouds.sizes.n, j);
#else
    Point point = read_point(clouds.b, clouds.scale_b, clouds.sizes.n, j);
#endif
    if (clouds.sizes.motion != STAYS)
        point = rotate_scales(point, clouds.transform);
    return clouds.sizes.motion == MOVES ? move_point(point, clouds.transform) : point;
}

// The doublings of lengths that bring a variance into [1, 4).
INLINE int doublings_for(Real variance)
{
    return (EXPONENT_BIAS + 1) / 2 - (int)((AS_WORD(fabs(variance)) >> FRACTION_BITS) + 1) / 2;
}

// Variances are multiplied by this, so that a pair's exponent comes out in the steps that `add_power` takes.
#define VARIANCE_FACTOR ((DIM == 2 && NORMALISED ? 2 : 1) * LN2 / EXP_TABLE_SIZE)

// Lengths are measured in a power of two that makes A's first variance about 1, whatever the user's unit is.
typedef struct {
    Real zoom;
    Real rounder;
} Frame;

INLINE Frame frame_of(Clouds clouds)
{
    const int doublings = clamp(doublings_for(clouds.scale_a[0]), -UNIT_BITS, UNIT_BITS);
    return (Frame){power_of_two(doublings), rounder_for(HEADROOM + (NORMALISED ? DIM * doublings : 0))};
}

// A point that is too extreme gets a coordinate of NaN, which sends its pairs to the careful arithmetic.
// A pair's variances are at least those from A, so only A's need a floor.
INLINE Point in_frame(Point point, Frame frame, bool is_of_a)
{
    bool is_moderate = true;
    UNROLLED for (int d = 0; d < DIM; ++d) {
        point.at[d] *= frame.zoom;
        is_moderate &= fabs(point.at[d]) < power_of_two(COORDINATE_BITS);
    }
    UNROLLED for (int e = 0; e < (is_of_a && DIM == 3 ? 3 : SPREADS); ++e) {
        point.spread[e] *= frame.zoom * frame.zoom * VARIANCE_FACTOR;
        is_moderate &= fabs(point.spread[e]) < power_of_two(VARIANCE_BITS) * VARIANCE_FACTOR;
        is_moderate &= !is_of_a || point.spread[e] > power_of_two(-VARIANCE_BITS) * VARIANCE_FACTOR;
    }
    if (!is_moderate)
        point.at[0] = NAN;
    return point;
}

// Rotates B's scales and moves its points, once for each transform.
kernel void expdist_prepare(Sizes sizes, global const Real* a, global const Real* scale_a,
                            global const Real* b, global const Real* scale_b, global const Real* transforms,
                            global Point* prepared)
{
    const size_t j = get_global_id(0), transform = get_global_id(1);
    const Clouds clouds = {sizes, a, scale_a, b, scale_b, transforms + transform * TRANSFORM_SIZE};
    if (j < sizes.n)
        prepared[transform * sizes.n + j] = in_frame(read_b(clouds, j), frame_of(clouds), false);
}
