// ExpDist's term for one pair of points: a fast way for moderate numbers, and a careful way for any.

// With d the gap between two points and S the sum of their spreads, d^T S^-1 d = numerator / denominator.
// In 3D, det S = remainder / pivot.
typedef struct {
    Reals numerator, denominator, pivot, remainder;
} Form;

// S has this diagonal, and the rest from b. The 3D form is Gaussian elimination without its divisions. It
// takes as many operations as cofactors would, but its error grows with the condition of S, not its square.
INLINE Form form_of(const Reals* gap, const Reals* diagonal, Point b)
{
#if DIM == 2
    return (Form){fma(gap[0], gap[0], gap[1] * gap[1]), diagonal[0]};
#else
    const Reals pivot = diagonal[0];
    Reals block[2][2], left[2], right[2];
    UNROLLED for (int i = 0; i < 2; ++i) {
        const Real below = b.spread[entry(i + 1, 0)], above = b.spread[entry(0, i + 1)];
        left[i] = fma(-(Reals)(above), gap[0], pivot * gap[i + 1]);
        right[i] = fma(-(Reals)(below), gap[0], pivot * gap[i + 1]);
        UNROLLED for (int j = 0; j < 2; ++j)
            block[i][j] = fma(pivot, i == j ? diagonal[i + 1] : (Reals)(b.spread[entry(i + 1, j + 1)]),
                              (Reals)(-(below * b.spread[entry(0, j + 1)])));
    }
    // With this, the compiler finds that each `left` is its `right` too.
    if (!COVARIANCES)
        block[1][0] = block[0][1];
    const Reals remainder = fma(block[0][0], block[1][1], -(block[0][1] * block[1][0]));
    const Reals last_left = fma(block[0][0], left[1], -(block[0][1] * left[0]));
    const Reals last_right = fma(block[0][0], right[1], -(block[1][0] * right[0]));
    const Reals first_two = fma(gap[0] * gap[0], block[0][0], left[0] * right[0]);
    return (Form){fma(first_two, remainder, last_left * last_right), pivot * remainder * block[0][0], pivot,
                  remainder};
#endif
}

// VECTOR_WIDTH points of A, in the frame.
typedef struct {
    Lanes at[DIM], lateral, axial;
} Bundle;

// A sum of `add_term` is this much too small.
#define TERM_FACTOR                                                                                          \
    (power_of_two(-HEADROOM) * (!NORMALISED ? 1 : VARIANCE_FACTOR * (DIM == 2 ? 1 : sqrt(VARIANCE_FACTOR))))

INLINE Reals add_term(Reals sum, const Bundle* a, Point b, Frame frame, local const Word* table)
{
    Reals gap[DIM], diagonal[DIM];
    UNROLLED for (int d = 0; d < DIM; ++d) {
        gap[d] = a->at[d].all - b.at[d];
        diagonal[d] = (d < 2 ? a->lateral.all : a->axial.all) + b.spread[entry(d, d)];
    }
    const Form form = form_of(gap, diagonal, b);
    const Reals inverse = reciprocal(form.denominator);
    const Reals weight = !NORMALISED ? (Reals)(1)
                         : DIM == 2  ? inverse
                                     : form.pivot * reciprocal_root(form.pivot * form.remainder);
    return add_power(sum, weight, form.numerator, inverse, frame.rounder, table);
}

INLINE bool is_finite(Point point)
{
    bool result = true;
    UNROLLED for (int d = 0; d < DIM; ++d)
        result &= isfinite(point.at[d]);
    UNROLLED for (int e = 0; e < SPREADS; ++e)
        result &= isfinite(point.spread[e]);
    return result;
}

INLINE Real first_lane(Reals values)
{
    return ((Lanes){values}).at[0];
}

// Takes points as they were read. Each axis gets a unit of its own, in which nothing overflows.
INLINE Real careful_term(Point a, Point b)
{
    if (!is_finite(a) || !is_finite(b))
        return NAN;
    Real zoom[DIM];
    Reals gap[DIM], diagonal[DIM];
    int doublings = 0;
    UNROLLED for (int d = 0; d < DIM; ++d) {
        const Real ours = a.spread[entry(d, d)], theirs = b.spread[entry(d, d)];
        const int here = doublings_for(fmax(ours, theirs));
        doublings += here;
        zoom[d] = power_of_two(here);
        gap[d] = (a.at[d] - b.at[d]) * zoom[d];
        diagonal[d] = ours * zoom[d] * zoom[d] + theirs * zoom[d] * zoom[d];
        if (fabs(first_lane(gap[d])) > power_of_two(COORDINATE_BITS))
            return 0;
    }
    Point rest = b;
    UNROLLED for (int row = 0; row < DIM; ++row)
        UNROLLED for (int column = 0; column < DIM; ++column)
            rest.spread[entry(row, column)] = b.spread[entry(row, column)] * zoom[row] * zoom[column];

    const Form form = form_of(gap, diagonal, rest);
    const Real denominator = first_lane(form.denominator);
    const Real halvings = first_lane(form.numerator) / (denominator * (VARIANCE_FACTOR * EXP_TABLE_SIZE));
    if (!NORMALISED)
        return exp2(-halvings);
    const Real weight =
        DIM == 2 ? 1 / denominator : sqrt(first_lane(form.pivot) / first_lane(form.remainder));
    return exp2(doublings - halvings) * weight;
}
