// The twin of faults.cl: y = 2x + 1, with one deliberate defect chosen by FAULT. 0 and 100 are correct.

__device__ float slowly(float value)
{
    // Bounded, so that it cannot wedge a GPU.
    float spin = value;
    for (long step = 0; step < 4000000000L; ++step)
        spin = spin * 0.999f + 1.0f;
    return spin > 0.0f ? value : 0.0f;
}

__global__ void __launch_bounds__(FAULT == 11 ? 7 : 64) scale(float* y, float* x, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
#if FAULT == 1
    y[i] = 1 +* ;
#elif FAULT == 2
    __shared__ volatile float huge[1 << 24];
    huge[(threadIdx.x * 4099 + count) & ((1 << 24) - 1)] = 1.0f;
#endif
    if (i >= count)
        return;
    const float right = 2.0f * x[i] + 1.0f;
    const bool is_chosen = i == count / 2;

    switch (FAULT) {
    case 4: y[i] = slowly(right); break;
    case 5: y[i] = is_chosen ? right + 1.0f : right; break;
    case 6: break;
    case 7: y[i] = is_chosen ? NAN : right; break;
    case 10: y[i] += right; break;
    default: y[i] = right;
    }
    if (FAULT == 3 && is_chosen)
        y[1L << 40] = right;
    if (FAULT == 8 && is_chosen)
        y[count] = right;
    if (FAULT == 9)
        x[i] = right;
}
