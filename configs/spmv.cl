// y = A x, with A in compressed sparse rows.
//
// BLOCK  the work-group
// TEAM   work-items that share one row, a power of two

kernel void spmv(global float* y, global const int* starts, global const int* columns, global const float* values,
                 global const float* x, int rows)
{
    local float sums[BLOCK];
    const int me = get_local_id(0), member = me % TEAM, row = get_global_id(0) / TEAM;
    float sum = 0;
    if (row < rows)
        for (int k = starts[row] + member; k < starts[row + 1]; k += TEAM)
            sum += values[k] * x[columns[k]];

    for (int reach = 1; reach < TEAM; reach *= 2) {
        sums[me] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += sums[me ^ reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (member == 0 && row < rows)
        y[row] = sum;
}
