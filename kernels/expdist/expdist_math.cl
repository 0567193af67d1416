// ExpDist's arithmetic. A division and an exponential are most of a pair's work, so these are only as
// accurate as the cost needs, and only for the moderate numbers that expdist_points.cl lets through.
//
// IS_DOUBLE        the precision
// VECTOR_WIDTH     points of A in one vector
// USE_NEWTON       reciprocals and their roots come from a rough seed, not from the compiler
// HAS_PTX          the seed is an NVIDIA instruction
// EXP_TABLE_SIZE   powers of two in local memory, which shorten the polynomial: 1 (none), 16 or 256

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#if VECTOR_WIDTH == 1
#define WIDE(name) name
#else
#define WIDE(name) JOIN(name, VECTOR_WIDTH)
#endif

#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
typedef ulong Word;
typedef WIDE(double) Reals;
typedef WIDE(ulong) Words;
#define AS_REAL as_double
#define AS_WORD as_ulong
#define AS_REALS WIDE(as_double)
#define AS_WORDS WIDE(as_ulong)
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#define LN2 M_LN2
#define RECIPROCAL_MAGIC 0x7fde623822fc16e6ul
#define ROOT_MAGIC 0x5fe6eb50c7b537a9ul
#else
typedef float Real;
typedef uint Word;
typedef WIDE(float) Reals;
typedef WIDE(uint) Words;
#define AS_REAL as_float
#define AS_WORD as_uint
#define AS_REALS WIDE(as_float)
#define AS_WORDS WIDE(as_uint)
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127
#define LN2 M_LN2_F
#define RECIPROCAL_MAGIC 0x7ef311c7u
#define ROOT_MAGIC 0x5f375a86u
#endif

#define TABLE_BITS (EXP_TABLE_SIZE == 256 ? 8 : EXP_TABLE_SIZE == 16 ? 4 : 0)

typedef union {
    Reals all;
    Real at[VECTOR_WIDTH];
} Lanes;

INLINE Real power_of_two(int exponent)
{
    return AS_REAL((Word)(EXPONENT_BIAS + exponent) << FRACTION_BITS);
}

// Each of these two steps triples the bits that are right. One that only doubled them would leave 2^-40 of
// NVIDIA's seed, which an exponent of 700 makes 6e-10.
INLINE Reals improve_reciprocal(Reals x, Reals seed)
{
    const Reals miss = fma(-x, seed, (Reals)(1));
    return fma(fma(miss, miss, miss), seed, seed);
}

INLINE Reals improve_root(Reals x, Reals seed)
{
    const Reals miss = fma(-x * seed, seed, (Reals)(1));
    return fma(fma(miss, (Reals)(0.375f), (Reals)(0.5f)), miss * seed, seed);
}

INLINE Reals reciprocal(Reals x)
{
    Reals seed;
#if !USE_NEWTON
    return 1 / x;
#elif HAS_PTX && IS_DOUBLE
    __asm__("rcp.approx.ftz.f64 %0, %1;" : "=d"(seed) : "d"(x));
    return improve_reciprocal(x, seed);
#elif HAS_PTX
    __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(seed) : "f"(x));
    return seed;
#else
    // Negating the bits negates the logarithm, to within 6%.
    seed = AS_REALS(RECIPROCAL_MAGIC - AS_WORDS(x));
    UNROLLED for (int step = 0; step < 2 + IS_DOUBLE; ++step)
        seed = improve_reciprocal(x, seed);
    return seed;
#endif
}

INLINE Reals reciprocal_root(Reals x)
{
    Reals seed;
#if !USE_NEWTON
    return 1 / sqrt(x);
#elif HAS_PTX && IS_DOUBLE
    __asm__("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(seed) : "d"(x));
    return improve_root(x, seed);
#elif HAS_PTX
    __asm__("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(seed) : "f"(x));
    return seed;
#else
    seed = AS_REALS(ROOT_MAGIC - (AS_WORDS(x) >> 1));
    UNROLLED for (int step = 0; step < 2 + IS_DOUBLE; ++step)
        seed = improve_root(x, seed);
    return seed;
#endif
}

// 2^(x / EXP_TABLE_SIZE) for |x| <= 1/2, by the polynomial of least relative error that is 1 at 0.
INLINE Reals small_power(Reals x)
{
#if !IS_DOUBLE  // within 1.1e-7
    const Real factors[] = {0.0013264727f, 0.009671513f, 0.055507336f, 0.24022242f, 0.693147f, 1};
#elif EXP_TABLE_SIZE == 256  // 2.5e-14
    const Real factors[] = {3.3083022213106753e-09, 3.6655660607041307e-06, 0.002707606174062412, 1};
#elif EXP_TABLE_SIZE == 16  // 2.5e-12
    const Real factors[] = {1.4675921146242027e-07, 1.3551204425947237e-05, 0.000938384793614432,
                            0.04332169876031418, 1};
#else  // 8.2e-13
    const Real factors[] = {1.3178933482472315e-06, 1.530915618808573e-05, 0.00015403825462487834,
                            0.0013333454860510628,  0.009618128616124164,  0.055504109352662735,
                            0.24022650698110593,    0.6931471805482123,    1};
#endif
    Reals power = factors[0];
    UNROLLED for (int i = 1; i < sizeof factors / sizeof(Real); ++i)
        power = fma(power, x, (Reals)(factors[i]));
    return power;
}

// The bits of 2^(i / EXP_TABLE_SIZE), less those that `add_power` adds for i and for the exponent.
INLINE Word table_entry(int i)
{
    const Real power = exp2((Real)i / EXP_TABLE_SIZE);
    return AS_WORD(power) - AS_WORD((Real)1) - ((Word)i << (FRACTION_BITS - TABLE_BITS));
}

// Subtracting x from this rounds x to a whole number. The low bits of the difference are then the exponent
// field and table index of 2^(doublings - x / EXP_TABLE_SIZE), and it is under 2^FRACTION_BITS if that
// underflows.
INLINE Real rounder_for(int doublings)
{
    return power_of_two(FRACTION_BITS) + (EXPONENT_BIAS + doublings) * EXP_TABLE_SIZE;
}

// Those low bits, or 0, which stands for a power of 0.
INLINE Words steps_in(Reals rounded)
{
#if IS_DOUBLE && VECTOR_WIDTH == 1
    // The upper half decides, and comparing it as a float spares a GPU's double-precision units.
    return as_float((uint)(AS_WORD(rounded) >> 32)) < as_float(0x43300000u) ? 0 : (uint)AS_WORD(rounded);
#else
    return rounded < power_of_two(FRACTION_BITS) ? (Words)(0) : AS_WORDS(rounded);
#endif
}

// sum + weight * 2^(doublings - left * right / EXP_TABLE_SIZE), for a product from 0 up. It is NaN if one of
// them is, and may be if the product is immense.
INLINE Reals add_power(Reals sum, Reals weight, Reals left, Reals right, Real rounder,
                       local const Word* table)
{
    const Reals rounded = fma(-left, right, (Reals)(rounder));
    const Reals rest = fma(-left, right, rounder - rounded);
    const Words steps = steps_in(rounded);
    Words whole = steps << (FRACTION_BITS - TABLE_BITS);
#if EXP_TABLE_SIZE > 1
    whole += table[steps % EXP_TABLE_SIZE];
#endif
    return fma(AS_REALS(whole), weight * small_power(rest), sum);
}

// Kahan's sum, for the long ones.
typedef struct {
    Real sum, excess;
} Total;

INLINE void add_to(Total* total, Real term)
{
    const Real step = term - total->excess, sum = total->sum + step;
    total->excess = isfinite(sum) ? (sum - total->sum) - step : 0;
    total->sum = sum;
}
