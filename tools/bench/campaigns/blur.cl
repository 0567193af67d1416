// A square filter over an image that has a border of RADIUS pixels.
//
// BLOCK_X, BLOCK_Y: the work-group's size
// TILE_X, TILE_Y: how many columns and rows a work-item computes
// STAGED: whether the work-group first copies its patch of the image to local memory
// PADDING: floats added to each row there

#define RADIUS 3
#define SIDE (2 * RADIUS + 1)

kernel void blur_plainly(global float* result, global const float* image, constant float* weights, int size)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int dy = 0; dy < SIDE; ++dy)
        for (int dx = 0; dx < SIDE; ++dx)
            sum += weights[dy * SIDE + dx] * image[(y + dy) * (size + 2 * RADIUS) + x + dx];
    result[y * size + x] = sum;
}

#ifdef BLOCK_X
#define PATCH_WIDTH (BLOCK_X * TILE_X + 2 * RADIUS)
#define PATCH_HEIGHT (BLOCK_Y * TILE_Y + 2 * RADIUS)

__attribute__((reqd_work_group_size(BLOCK_X, BLOCK_Y, 1)))
kernel void blur(global float* restrict result, global const float* restrict image, constant float* weights, int size)
{
    const int pitch = size + 2 * RADIUS;
    const int left = get_group_id(0) * BLOCK_X * TILE_X, top = get_group_id(1) * BLOCK_Y * TILE_Y;
    const int first_column = get_local_id(0), first_row = get_local_id(1) * TILE_Y;

#if STAGED
    local float patch[PATCH_HEIGHT][PATCH_WIDTH + PADDING];
    for (int y = get_local_id(1); y < PATCH_HEIGHT; y += BLOCK_Y)
        for (int x = first_column; x < PATCH_WIDTH; x += BLOCK_X)
            patch[y][x] = image[min(top + y, pitch - 1) * pitch + min(left + x, pitch - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
#define PIXEL(y, x, dx) patch[y][(x) + (dx)]
#else
#define PIXEL(y, x, dx) (image + min(top + (y), pitch - 1) * pitch + min(left + (x), size - 1))[dx]
#endif

    #pragma unroll
    for (int j = 0; j < TILE_X; ++j) {
        const int column = first_column + j * BLOCK_X;
        float sums[TILE_Y] = {0.0f};
        #pragma unroll
        for (int dy = 0; dy < SIDE; ++dy)
            #pragma unroll
            for (int dx = 0; dx < SIDE; ++dx)
                #pragma unroll
                for (int i = 0; i < TILE_Y; ++i)
                    sums[i] += weights[dy * SIDE + dx] * PIXEL(first_row + i + dy, column, dx);
        #pragma unroll
        for (int i = 0; i < TILE_Y; ++i)
            if (left + column < size && top + first_row + i < size)
                result[(top + first_row + i) * size + left + column] = sums[i];
    }
}
#endif
