// What the kernels of `hone selftest` share. It follows hone/compensated.cl, and a kernel for each group of
// cases follows it, in which each work-item takes one sample of every case.
//
//   REAL   float or double

#define PASTE(name, width) name##width
#define VECTOR(name, width) PASTE(name, width)

typedef VECTOR(REAL, 2) pair;
typedef VECTOR(REAL, 16) terms;

// The expression reads the sample's two vectors, a and b.
#define CASE(index, expression)                                          \
    do {                                                                 \
        const size_t at = index * get_global_size(0) + get_global_id(0); \
        const terms a = operands[2 * at], b = operands[2 * at + 1];      \
        results[at] = expression;                                        \
    } while (0)

// The lanes of a, and then those of b.
static inline pair kahan_series(terms a, terms b)
{
    REAL values[32];
    vstore16(a, 0, values);
    vstore16(b, 1, values);
    pair sum = 0;
    for (int i = 0; i < 32; ++i)
        sum = kahan_sum(sum, values[i]);
    return sum;
}
