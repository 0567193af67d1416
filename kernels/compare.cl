// Screens an output where it lies, so that a right one need not travel to the host. These kernels only ever
// say "certainly right" or "in doubt"; the host judges what is in doubt.
//
//   GOT_BITS, WANT_BITS   16, 32 or 64: the floating-point types of the output and its reference
//   PAIRS                 1: each two scalars stand for their sum
//   GROUP                 work-items in a group, a power of two

#if GOT_BITS == 64 || WANT_BITS == 64 || PAIRS
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif

real load(global const uchar* bytes, ulong i, int bits)
{
    if (bits == 16)
        return vload_half(i, (global const half*)bytes);
    return bits == 32 ? ((global const float*)bytes)[i] : ((global const real*)bytes)[i];
}

// Rounds to the output's type, and gives a number that grows by one from each value of that type to the next.
long rank_of(real value)
{
#if GOT_BITS == 16
    ushort bits;
    vstore_half_rte(fabs(value), 0, (private half*)&bits);
    const long magnitude = bits;
#elif GOT_BITS == 32
    const long magnitude = as_int(convert_float_rte(fabs(value)));
#else
    const long magnitude = as_long(fabs(value));
#endif
    return value < 0 ? -magnitude : magnitude;
}

// How one value, or one pair, stands to its reference.
typedef struct {
    real want, error, steps;
    bool is_poison;
} Distance;

#if PAIRS
// The same sum, with s0 as the nearest double to it.
double2 tidy(double first, double second)
{
    const double sum = first + second, from_second = sum - first;
    return (double2)(sum, (first - (sum - from_second)) + (second - from_second));
}

Distance distance_at(global const uchar* output, global const uchar* reference, ulong i, real poison)
{
    const int bits = GOT_BITS == 16 ? 11 : GOT_BITS == 32 ? 24 : 53;
    const double least = GOT_BITS == 16 ? 0x1p-24 : GOT_BITS == 32 ? 0x1p-149 : 0x1p-1074;
    const double high = load(output, 2 * i, GOT_BITS), low = load(output, 2 * i + 1, GOT_BITS);
    const double2 want = tidy(load(reference, 2 * i, WANT_BITS), load(reference, 2 * i + 1, WANT_BITS));
    const double2 difference = tidy(high, low) - want;
    const double error = fabs(difference.s0 + difference.s1);
    const double ulp = want.s0 == 0 || !isfinite(want.s0) ? 0 : ldexp(1.0, ilogb(want.s0) + 1 - 2 * bits);
    return (Distance){want.s0, error, fmin(rint(error / fmax(ulp, least)), 0x1p128),
                      high == poison || low == poison};
}
#else
Distance distance_at(global const uchar* output, global const uchar* reference, ulong i, real poison)
{
    const real got = load(output, i, GOT_BITS), want = load(reference, i, WANT_BITS);
    return (Distance){want, fabs(got - want), abs_diff(rank_of(got), rank_of(want)), got == poison};
}
#endif

// Each group writes five numbers: whether any value is in doubt, the largest absolute, relative and ULP
// errors, and the sum of squared errors in units of `unit`.
kernel void compare_floats(global const uchar* output, ulong offset, global const uchar* reference, ulong count,
                           real atol, real rtol, real max_ulp, real unit, real poison, global real* results)
{
    real mine[5] = {0, 0, 0, 0, 0};
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        const Distance apart = distance_at(output + offset, reference, i, poison);
        const real want = apart.want, error = apart.error, steps = apart.steps;
        const bool is_close = error <= atol + rtol * fabs(want) || steps <= max_ulp;
        if (!is_close || !isfinite(error) || apart.is_poison)
            mine[0] = 1;
        mine[1] = fmax(mine[1], error);
        if (error > mine[2] * fabs(want) && want != 0)
            mine[2] = error / fabs(want);
        mine[3] = fmax(mine[3], steps);
        mine[4] += (error * unit) * (error * unit);
    }

    local real shared[GROUP][5];
    const uint item = get_local_id(0);
    for (int k = 0; k < 5; ++k)
        shared[item][k] = mine[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 5) {
        real total = 0;
        for (int other = 0; other < GROUP; ++other)
            total = item == 4 ? total + shared[other][item] : fmax(total, shared[other][item]);
        results[5 * get_group_id(0) + item] = total;
    }
}

// Sets *differs if any byte does. `offset` is a multiple of 16.
kernel void compare_bytes(global const uchar* output, ulong offset, global const uchar* reference, ulong size,
                          global uint* differs)
{
    global const uint4* left = (global const uint4*)(output + offset);
    global const uint4* right = (global const uint4*)reference;
    uint4 changes = 0;
    for (ulong i = get_global_id(0); i < size / 16; i += get_global_size(0))
        changes |= left[i] ^ right[i];
    const ulong tail = size / 16 * 16 + get_global_id(0);
    if (any(changes != 0) || (tail < size && output[offset + tail] != reference[tail]))
        atomic_or(differs, 1);
}
