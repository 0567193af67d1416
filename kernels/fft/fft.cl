// What every FFT kernel shares: complex numbers, and the shortest forward DFTs.
//
// REAL        float or double
// ALIGNMENT   of a complex number in the caller's buffers, in bytes
// LANES       transforms that a work-item computes side by side, in one vector

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Conditions on macros are meant, and Oclgrind takes no option against this.
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)

typedef REAL Real;
typedef JOIN(REAL, 2) Complex;
typedef Complex __attribute__((aligned(ALIGNMENT))) StoredComplex;

#if LANES == 1
typedef Complex Lanes;
#define EACH_LANE(z) (z)
#define SWAPPED s10
#elif LANES == 2
typedef JOIN(REAL, 4) Lanes;
#define EACH_LANE(z) (z).s0101
#define SWAPPED s1032
#elif LANES == 4
typedef JOIN(REAL, 8) Lanes;
#define EACH_LANE(z) (z).s01010101
#define SWAPPED s10325476
#else
typedef JOIN(REAL, 16) Lanes;
#define EACH_LANE(z) (z).s0101010101010101
#define SWAPPED s1032547698badcfe
#endif
typedef Lanes __attribute__((aligned(ALIGNMENT))) StoredLanes;

INLINE Complex product(Complex a, Complex b)
{
    return (Complex)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE Lanes conjugate(Lanes a)
{
    return a * EACH_LANE((Complex)(1, -1));
}

INLINE Lanes times_i(Lanes a)
{
#if LANES == 1
    return (Lanes)(-a.y, a.x);
#else
    return a.SWAPPED * EACH_LANE((Complex)(-1, 1));
#endif
}

INLINE Lanes times(Lanes a, Complex b)
{
    return a * b.x + times_i(a) * b.y;
}

INLINE Lanes times_lanes(Lanes a, Lanes b)
{
    Lanes real = b, imaginary = b;
    real.odd = b.even;
    imaginary.even = b.odd;
    return a * real + times_i(a) * imaginary;
}

// exp(-2 pi i power / order), from an angle that is reduced in integers.
INLINE Complex computed_root(uint power, uint order)
{
    const Real half_turns = (Real)(power > order / 2 ? (int)(order - power) : -(int)power) / ((Real)order / 2);
    return (Complex)(cospi(half_turns), sinpi(half_turns));
}

INLINE void dft_1(Lanes* values) {}

INLINE void dft_2(Lanes* values)
{
    const Lanes difference = values[0] - values[1];
    values[0] += values[1];
    values[1] = difference;
}

INLINE void dft_4(Lanes* values)
{
    const Lanes even_sum = values[0] + values[2], even_difference = values[0] - values[2];
    const Lanes odd_sum = values[1] + values[3], odd_difference = times_i(values[1] - values[3]);
    values[0] = even_sum + odd_sum;
    values[1] = even_difference - odd_difference;
    values[2] = even_sum - odd_sum;
    values[3] = even_difference + odd_difference;
}
