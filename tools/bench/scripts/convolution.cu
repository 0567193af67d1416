// A 2D convolution. A block stages its part of the image in shared memory, and each thread computes
// tile_size_x by tile_size_y outputs.

#define SIZE 4096
#define FILTER 7
#define PADDED (SIZE + FILTER - 1)
#define WIDTH (block_size_x * tile_size_x)
#define HEIGHT (block_size_y * tile_size_y)

__constant__ float weights[FILTER * FILTER];

__global__ void convolve(float* __restrict__ output, const float* __restrict__ image)
{
    __shared__ float staged[HEIGHT + FILTER - 1][WIDTH + FILTER - 1 + padding];
    const int left = blockIdx.x * WIDTH, top = blockIdx.y * HEIGHT;
    for (int y = threadIdx.y; y < HEIGHT + FILTER - 1; y += block_size_y)
        for (int x = threadIdx.x; x < WIDTH + FILTER - 1; x += block_size_x)
            staged[y][x] = image[(top + y) * PADDED + left + x];
    __syncthreads();

    float sums[tile_size_y][tile_size_x] = {};
#pragma unroll
    for (int i = 0; i < FILTER; ++i)
#pragma unroll
        for (int j = 0; j < FILTER; ++j)
#pragma unroll
            for (int y = 0; y < tile_size_y; ++y)
#pragma unroll
                for (int x = 0; x < tile_size_x; ++x)
                    sums[y][x] += weights[i * FILTER + j] *
                                  staged[threadIdx.y * tile_size_y + y + i][threadIdx.x + x * block_size_x + j];

    for (int y = 0; y < tile_size_y; ++y)
        for (int x = 0; x < tile_size_x; ++x)
            output[(top + threadIdx.y * tile_size_y + y) * SIZE + left + threadIdx.x + x * block_size_x] = sums[y][x];
}
