// A dot product in which each work-item adds a stretch of the terms, and one more adds their parts.
//
//   T        float or double: the type that it computes in
//   METHOD   naive, kahan or double_word: one of the functions below

#include <hone/compensated.cl>

#define PASTE(name, width) name##width
#define VECTOR(name, width) PASTE(name, width)
typedef VECTOR(T, 2) pair;

// Each adds a * b to a sum, which stands for s0 + s1.
pair naive(pair sum, T a, T b) { return (pair)(sum.s0 + a * b, 0); }
pair kahan(pair sum, T a, T b) { return kahan_sum(sum, a * b); }
pair double_word(pair sum, T a, T b) { return dw_add(sum, comp_prod(a, b)); }

kernel void add_stretches(global T* parts, global const float* x, global const float* y, int count, int stretch)
{
    const int first = get_global_id(0) * stretch;
    pair sum = 0;
    for (int i = first; i < min(first + stretch, count); ++i)
        sum = METHOD(sum, x[i], y[i]);
    vstore2(sum, get_global_id(0), parts);
}

kernel void add_parts(global float2* result, global const T* parts, int count, int stretch)
{
    pair sum = 0;
    for (int i = 0; i < 2 * ((count + stretch - 1) / stretch); ++i)
        sum = METHOD(sum, parts[i], 1);
    const float high = sum.s0;
    *result = (float2)(high, (float)((sum.s0 - high) + sum.s1));
}
