// The reference for convolution.cl: one pixel a work-item, straight from global memory.

#include "convolution.h"

kernel void convolve_plainly(global float* result, global const float* image, constant float* weights,
                             int2 size)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int dy = 0; dy < SIDE; ++dy)
        for (int dx = 0; dx < SIDE; ++dx)
            sum += weights[dy * SIDE + dx] * pixel_at(image, size, x + dx - RADIUS, y + dy - RADIUS);
    result[y * size.x + x] = sum;
}
