// Screens an output where it lies, as compare.cl does for OpenCL. One build serves every floating-point type:
// `bits` is 16, 32 or 64. These kernels only ever say "certainly right" or "in doubt".

typedef unsigned long long Word;

__device__ double load(const void* values, Word i, int bits)
{
    if (bits != 16)
        return bits == 32 ? ((const float*)values)[i] : ((const double*)values)[i];
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(((const unsigned short*)values)[i]));
    return value;
}

// Rounds to the output's type, and gives a number that grows by one from each value of that type to the next.
__device__ long long rank_of(double value, int bits)
{
    long long magnitude = bits == 32 ? __float_as_int((float)fabs(value)) : __double_as_longlong(fabs(value));
    if (bits == 16) {
        unsigned short half;
        asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(fabs(value)));
        magnitude = half;
    }
    return value < 0 ? -magnitude : magnitude;
}

// Each block writes five numbers: whether any value is in doubt, the largest absolute, relative and ULP
// errors, and the sum of squared errors in units of `unit`.
__global__ void compare_floats(const void* output, int got_bits, const void* reference, int want_bits, Word count,
                               double atol, double rtol, double max_ulp, double unit, double poison, double* results)
{
    double mine[5] = {0, 0, 0, 0, 0};
    for (Word i = blockIdx.x * GROUP + threadIdx.x; i < count; i += gridDim.x * GROUP) {
        const double got = load(output, i, got_bits), want = load(reference, i, want_bits);
        const long long from = rank_of(got, got_bits), to = rank_of(want, got_bits);
        const double error = fabs(got - want), steps = from > to ? (Word)from - to : (Word)to - from;
        const bool is_close = error <= atol + rtol * fabs(want) || steps <= max_ulp;
        if (!is_close || !isfinite(error) || got == poison)
            mine[0] = 1;
        mine[1] = fmax(mine[1], error);
        if (error > mine[2] * fabs(want) && want != 0)
            mine[2] = error / fabs(want);
        mine[3] = fmax(mine[3], steps);
        mine[4] += (error * unit) * (error * unit);
    }

    __shared__ double shared[5][GROUP];
    for (int k = 0; k < 5; ++k)
        shared[k][threadIdx.x] = mine[k];
    __syncthreads();
    if (threadIdx.x < 5) {
        double total = 0;
#pragma unroll 1
        for (int other = 0; other < GROUP; ++other)
            total = threadIdx.x == 4 ? total + shared[4][other] : fmax(total, shared[threadIdx.x][other]);
        results[5 * blockIdx.x + threadIdx.x] = total;
    }
}

// Sets *differs if any byte does. Both arrays start at a multiple of 16.
__global__ void compare_bytes(const unsigned char* output, const unsigned char* reference, Word size, int* differs)
{
    const Word first = blockIdx.x * GROUP + threadIdx.x, tail = size / 16 * 16 + first;
    unsigned changes = 0;
#pragma unroll 1
    for (Word i = first; i < size / 16; i += gridDim.x * GROUP) {
        const uint4 left = ((const uint4*)output)[i], right = ((const uint4*)reference)[i];
        changes |= (left.x ^ right.x) | (left.y ^ right.y) | (left.z ^ right.z) | (left.w ^ right.w);
    }
    if (changes != 0 || (tail < size && output[tail] != reference[tail]))
        *differs = 1;
}
