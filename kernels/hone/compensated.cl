// Compensated arithmetic for OpenCL C 1.2 and later: #include <hone/compensated.cl>
//
// A pair is a float2 or a double2 that stands for s0 + s1, the high and the low word. Each function takes
// floats, and doubles too where the device has them. u is 2^-24 for float and 2^-53 for double. Nothing may
// overflow or underflow, and the compiler must not reorder sums, as it does under -cl-fast-relaxed-math:
// `hone selftest` tells whether a device and its options will do.
//
//   two_sum(a, b)                 a + b, exactly
//   fast_two_sum(a, b)            the same in half the operations, if |a| >= |b| or a is 0
//   comp_prod(a, b)               a * b, exactly
//   kahan_sum(pair, x)            a step of Kahan's summation, whose error stays near 2u times the sum of |x|
//   dw_add(p, q)                  p + q, within 3u^2 of it
//   compensated_sum(p, q)         the same
//   dw_mul(p, q)                  p * q, within 6u^2
//   dw_div(p, q)                  p / q, within 10u^2
//   comp_dot2, 3, 4, 8, 16(a, b)  the dot product of two vectors, within 12u^2 of that of |a| and |b|
//
// p and q are pairs whose high word is their rounded sum, as these functions return, or numbers.
// The bounds are those of Joldes, Muller and Popescu, ACM TOMS 44(2), 2017.
//
// Local names end in _, because the parameters of a tuned kernel are macros and may be called anything.

#ifndef HONE_COMPENSATED_CL
#define HONE_COMPENSATED_CL

// The x87 keeps more digits in a register than its type has, until the value is stored.
#ifndef X87_VOLATILE
#ifdef __i386__
#define X87_VOLATILE volatile
#else
#define X87_VOLATILE
#endif
#endif

#define HONE_OVERLOAD static inline __attribute__((__overloadable__, __unused__))

// It lasts to the end of its block, so the including file keeps its own setting.
#define HONE_NO_CONTRACTION _Pragma("OPENCL FP_CONTRACT OFF")

// The product is an fma as well, because some compilers fuse a * b into a later sum whatever the pragma says.
#define HONE_ERROR_FREE(Real)                                                      \
    HONE_OVERLOAD Real##2 two_sum(Real a_, Real b_)                                \
    {                                                                              \
        HONE_NO_CONTRACTION                                                        \
        X87_VOLATILE Real sum_ = a_ + b_;                                          \
        X87_VOLATILE Real from_b_ = sum_ - a_;                                     \
        X87_VOLATILE Real from_a_ = sum_ - from_b_;                                \
        return (Real##2)(sum_, (a_ - from_a_) + (b_ - from_b_));                   \
    }                                                                              \
    HONE_OVERLOAD Real##2 fast_two_sum(Real a_, Real b_)                           \
    {                                                                              \
        HONE_NO_CONTRACTION                                                        \
        X87_VOLATILE Real sum_ = a_ + b_;                                          \
        X87_VOLATILE Real from_b_ = sum_ - a_;                                     \
        return (Real##2)(sum_, b_ - from_b_);                                      \
    }                                                                              \
    HONE_OVERLOAD Real##2 comp_prod(Real a_, Real b_)                              \
    {                                                                              \
        HONE_NO_CONTRACTION                                                        \
        X87_VOLATILE Real product_ = fma(a_, b_, (Real)0);                         \
        return (Real##2)(product_, fma(a_, b_, -product_));                        \
    }

// Kahan's correction joins the smaller operand, so that a term larger than the sum does not swallow it.
#define HONE_SUMS(Real)                                                            \
    HONE_OVERLOAD Real##2 kahan_sum(Real##2 p_, Real x_)                           \
    {                                                                              \
        HONE_NO_CONTRACTION                                                        \
        const bool is_large_ = fabs(x_) > fabs(p_.s0);                             \
        X87_VOLATILE Real corrected_ = (is_large_ ? p_.s0 : x_) + p_.s1;           \
        return fast_two_sum(is_large_ ? x_ : p_.s0, corrected_);                   \
    }                                                                              \
    HONE_OVERLOAD Real##2 dw_add(Real##2 p_, Real##2 q_)                           \
    {                                                                              \
        const Real##2 high_ = two_sum(p_.s0, q_.s0), low_ = two_sum(p_.s1, q_.s1); \
        X87_VOLATILE Real middle_ = high_.s1 + low_.s0;                            \
        const Real##2 most_ = fast_two_sum(high_.s0, middle_);                     \
        X87_VOLATILE Real rest_ = low_.s1 + most_.s1;                              \
        return fast_two_sum(most_.s0, rest_);                                      \
    }                                                                              \
    HONE_OVERLOAD Real##2 dw_add(Real##2 p_, Real x_)                              \
    {                                                                              \
        const Real##2 high_ = two_sum(p_.s0, x_);                                  \
        X87_VOLATILE Real rest_ = p_.s1 + high_.s1;                                \
        return fast_two_sum(high_.s0, rest_);                                      \
    }

// OpenCL lets a float quotient be 2.5 ULP off, so a Newton step comes first and makes the residual exact.
#define HONE_PRODUCTS(Real)                                                        \
    HONE_OVERLOAD Real##2 dw_mul(Real##2 p_, Real##2 q_)                           \
    {                                                                              \
        const Real##2 high_ = comp_prod(p_.s0, q_.s0);                             \
        const Real low_ = fma(p_.s0, q_.s1, comp_prod(p_.s1, q_.s1).s0);           \
        X87_VOLATILE Real rest_ = high_.s1 + fma(p_.s1, q_.s0, low_);              \
        return fast_two_sum(high_.s0, rest_);                                      \
    }                                                                              \
    HONE_OVERLOAD Real##2 dw_div(Real##2 p_, Real##2 q_)                           \
    {                                                                              \
        X87_VOLATILE Real rough_ = 1 / q_.s0;                                      \
        const Real inverse_ = fma(fma(-q_.s0, rough_, (Real)1), rough_, rough_);   \
        const Real##2 residual_ = two_sum(fma(-q_.s0, inverse_, (Real)1),          \
                                          comp_prod(-q_.s1, inverse_).s0);         \
        const Real##2 change_ = dw_mul(residual_, (Real##2)(inverse_, 0));         \
        return dw_mul(p_, dw_add(change_, inverse_));                              \
    }

// Without these, a number in place of a pair would be copied into both words.
#define HONE_MIXED(Real)                                                                                    \
    HONE_OVERLOAD Real##2 dw_add(Real a_, Real b_) { return two_sum(a_, b_); }                              \
    HONE_OVERLOAD Real##2 dw_mul(Real a_, Real b_) { return comp_prod(a_, b_); }                            \
    HONE_OVERLOAD Real##2 dw_div(Real a_, Real b_) { return dw_div((Real##2)(a_, 0), (Real##2)(b_, 0)); }   \
    HONE_OVERLOAD Real##2 compensated_sum(Real a_, Real b_) { return two_sum(a_, b_); }                     \
    HONE_OVERLOAD Real##2 dw_add(Real x_, Real##2 q_) { return dw_add(q_, x_); }                            \
    HONE_OVERLOAD Real##2 dw_mul(Real##2 p_, Real x_) { return dw_mul(p_, (Real##2)(x_, 0)); }              \
    HONE_OVERLOAD Real##2 dw_mul(Real x_, Real##2 q_) { return dw_mul(q_, x_); }                            \
    HONE_OVERLOAD Real##2 dw_div(Real##2 p_, Real x_) { return dw_div(p_, (Real##2)(x_, 0)); }              \
    HONE_OVERLOAD Real##2 dw_div(Real x_, Real##2 q_) { return dw_div((Real##2)(x_, 0), q_); }              \
    HONE_OVERLOAD Real##2 compensated_sum(Real##2 p_, Real##2 q_) { return dw_add(p_, q_); }                \
    HONE_OVERLOAD Real##2 compensated_sum(Real##2 p_, Real x_) { return dw_add(p_, x_); }                   \
    HONE_OVERLOAD Real##2 compensated_sum(Real x_, Real##2 q_) { return dw_add(q_, x_); }

#define HONE_DOTS(Real)                                                                                     \
    HONE_OVERLOAD Real##2 comp_dot2(Real##2 a_, Real##2 b_)                                                 \
    {                                                                                                       \
        return dw_add(comp_prod(a_.s0, b_.s0), comp_prod(a_.s1, b_.s1));                                    \
    }                                                                                                       \
    HONE_OVERLOAD Real##2 comp_dot3(Real##3 a_, Real##3 b_)                                                 \
    {                                                                                                       \
        return dw_add(comp_dot2(a_.s01, b_.s01), comp_prod(a_.s2, b_.s2));                                  \
    }                                                                                                       \
    HONE_OVERLOAD Real##2 comp_dot4(Real##4 a_, Real##4 b_)                                                 \
    {                                                                                                       \
        return dw_add(comp_dot2(a_.s01, b_.s01), comp_dot2(a_.s23, b_.s23));                                \
    }                                                                                                       \
    HONE_OVERLOAD Real##2 comp_dot8(Real##8 a_, Real##8 b_)                                                 \
    {                                                                                                       \
        return dw_add(comp_dot4(a_.s0123, b_.s0123), comp_dot4(a_.s4567, b_.s4567));                        \
    }                                                                                                       \
    HONE_OVERLOAD Real##2 comp_dot16(Real##16 a_, Real##16 b_)                                              \
    {                                                                                                       \
        return dw_add(comp_dot8(a_.s01234567, b_.s01234567), comp_dot8(a_.s89abcdef, b_.s89abcdef));        \
    }

HONE_ERROR_FREE(float)
HONE_SUMS(float)
HONE_PRODUCTS(float)
HONE_MIXED(float)
HONE_DOTS(float)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
HONE_ERROR_FREE(double)
HONE_SUMS(double)
HONE_PRODUCTS(double)
HONE_MIXED(double)
HONE_DOTS(double)
#endif

#endif
