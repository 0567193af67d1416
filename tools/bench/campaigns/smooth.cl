// A three-point average: a kernel so small that a build's fixed cost is nearly all of its cost.
//
// BLOCK: the work-group's size
// TILE: how many elements a work-item computes
// UNROLL: how far its loop is unrolled
// STRIDED: whether those elements lie a work-group apart, or side by side

#if STRIDED
#define ELEMENT(t) (get_local_id(0) + (t) * BLOCK)
#else
#define ELEMENT(t) (get_local_id(0) * TILE + (t))
#endif

float average_at(global const float* x, int i)
{
    return 0.25f * x[i] + 0.5f * x[i + 1] + 0.25f * x[i + 2];
}

kernel void smooth(global float* y, global const float* x, int count)
{
    #pragma unroll UNROLL
    for (int t = 0; t < TILE; ++t) {
        const int i = get_group_id(0) * BLOCK * TILE + ELEMENT(t);
        if (i < count)
            y[i] = average_at(x, i);
    }
}
