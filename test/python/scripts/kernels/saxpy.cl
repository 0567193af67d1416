#include "kernels/scale.cl"

__kernel void saxpy(__global float* y, __global const float* x, float a, int n)
{
    int i = get_group_id(0) * block_size_x * tile + get_local_id(0);
    for (int k = 0; k < tile; ++k, i += block_size_x)
        if (i < n)
            y[i] += SCALE(a, x[i]);
}
