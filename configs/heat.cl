// The heat equation on an n x n grid that wraps around, several time steps in one launch.
//
// BLOCK_X, BLOCK_Y  the work-group
// ROWS              cells that a work-item keeps in registers, one above the other
// DEPTH             the most steps in a launch
//
// Each step spoils the outermost ring of a group's tile, so tiles overlap by DEPTH cells on every side.

#define TILE_Y (BLOCK_Y * ROWS)

int wrapped(int index, int n)
{
    return (index % n + n) % n;
}

float next_value(float centre, float west, float east, float north, float south)
{
    return centre + 0.2f * (west + east + north + south - 4 * centre);
}

kernel void heat(global float* next, global const float* field, int n, int steps)
{
    // With a ring of cells that only the spoilt ones read.
    local float tile[TILE_Y + 2][BLOCK_X + 2];
    const int x = get_local_id(0), top = get_local_id(1) * ROWS;
    const int column = get_group_id(0) * (BLOCK_X - 2 * DEPTH) + x - DEPTH;
    const int first_row = get_group_id(1) * (TILE_Y - 2 * DEPTH) + top - DEPTH;

    float cells[ROWS];
    int row = wrapped(first_row, n);
    for (int r = 0; r < ROWS; ++r, row = row + 1 == n ? 0 : row + 1)
        cells[r] = field[(size_t)row * n + wrapped(column, n)];

    for (int step = 0; step < steps; ++step) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int r = 0; r < ROWS; ++r)
            tile[top + r + 1][x + 1] = cells[r];
        barrier(CLK_LOCAL_MEM_FENCE);
        float north = tile[top][x + 1];
        for (int r = 0; r < ROWS; ++r) {
            const float centre = cells[r], south = r + 1 < ROWS ? cells[r + 1] : tile[top + ROWS + 1][x + 1];
            cells[r] = next_value(centre, tile[top + r + 1][x], tile[top + r + 1][x + 2], north, south);
            north = centre;
        }
    }

    if (x >= DEPTH && x < BLOCK_X - DEPTH && column < n)
        for (int r = 0; r < ROWS; ++r)
            if (top + r >= DEPTH && top + r < TILE_Y - DEPTH && first_row + r < n)
                next[(size_t)(first_row + r) * n + column] = cells[r];
}
