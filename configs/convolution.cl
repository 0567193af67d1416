// A work-group copies its part of the image, with a border, to local memory, and filters it there.
//
// BLOCK_X, BLOCK_Y: the work-group's size
// ROWS: how many pixels of a column each work-item computes

#include "convolution.h"

#define PATCH_WIDTH (BLOCK_X + 2 * RADIUS)
#define PATCH_HEIGHT (BLOCK_Y * ROWS + 2 * RADIUS)

kernel void convolve(global float* result, global const float* image, constant float* weights, int2 size,
                     local float* patch)
{
    const int left = get_group_id(0) * BLOCK_X, top = get_group_id(1) * BLOCK_Y * ROWS;
    const int column = get_local_id(0), first_row = get_local_id(1);

    for (int y = first_row; y < PATCH_HEIGHT; y += BLOCK_Y)
        for (int x = column; x < PATCH_WIDTH; x += BLOCK_X)
            patch[y * PATCH_WIDTH + x] = pixel_at(image, size, left + x - RADIUS, top + y - RADIUS);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 0; step < ROWS; ++step) {
        const int row = first_row + step * BLOCK_Y;
        float sum = 0.0f;
        for (int dy = 0; dy < SIDE; ++dy)
            for (int dx = 0; dx < SIDE; ++dx)
                sum += weights[dy * SIDE + dx] * patch[(row + dy) * PATCH_WIDTH + column + dx];
        if (left + column < size.x && top + row < size.y)
            result[(top + row) * size.x + left + column] = sum;
    }
}
