// C = A B for row-major matrices of any size: A is m x k, and B is k x n.
//   TILE_M, TILE_N  the part of C that a work-group computes
//   PART_M, PART_N  the part of that tile that a work-item computes
//   TILE_K          the depth of the slices of A and B that pass through local memory

kernel void plain_matmul(global float* c, global const float* a, global const float* b, int m, int n, int k)
{
    const size_t column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (size_t i = 0; i < k; ++i)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}

#ifdef TILE_M
#define ITEMS_X (TILE_N / PART_N)
#define ITEMS_Y (TILE_M / PART_M)

float element_or_zero(global const float* matrix, int row, int column, int rows, int columns)
{
    return row < rows && column < columns ? matrix[(size_t)row * columns + column] : 0;
}

kernel __attribute__((reqd_work_group_size(ITEMS_X, ITEMS_Y, 1)))
void matmul(global float* c, global const float* a, global const float* b, int m, int n, int k)
{
    // The odd pitch spreads a row of A over the banks.
    local float slice_a[TILE_K][TILE_M + 1], slice_b[TILE_K][TILE_N];
    const int x = get_local_id(0), y = get_local_id(1);
    const int top = get_group_id(1) * TILE_M, left = get_group_id(0) * TILE_N;
    float sums[PART_M][PART_N] = {{0}};

    for (int depth = 0; depth < k; depth += TILE_K) {
        for (int e = y * ITEMS_X + x; e < TILE_M * TILE_K; e += ITEMS_X * ITEMS_Y)
            slice_a[e % TILE_K][e / TILE_K] = element_or_zero(a, top + e / TILE_K, depth + e % TILE_K, m, k);
        for (int e = y * ITEMS_X + x; e < TILE_K * TILE_N; e += ITEMS_X * ITEMS_Y)
            slice_b[e / TILE_N][e % TILE_N] = element_or_zero(b, depth + e / TILE_N, left + e % TILE_N, k, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int step = 0; step < TILE_K; ++step)
            for (int i = 0; i < PART_M; ++i)
                for (int j = 0; j < PART_N; ++j)
                    sums[i][j] += slice_a[step][y + i * ITEMS_Y] * slice_b[step][x + j * ITEMS_X];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int i = 0; i < PART_M; ++i) {
        for (int j = 0; j < PART_N; ++j) {
            const int row = top + y + i * ITEMS_Y, column = left + x + j * ITEMS_X;
            if (row < m && column < n)
                c[(size_t)row * n + column] = sums[i][j];
        }
    }
}
#endif
