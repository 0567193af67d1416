#include "plain.h"

kernel void plain(global float* y, global const float* x, int count)
{
    const int i = get_global_id(0);
    if (i < count)
        y[i] = FACTOR * x[i] + OFFSET + WRONG;
}
