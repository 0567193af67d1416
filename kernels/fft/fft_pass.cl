// One pass over the data. x and y may be one buffer if IN_INNER is OUT_INNER.
//
// STAGES             calls each stage in turn
// LIMITS_REGISTERS   defined if an option does so, which NVIDIA ignores for a kernel that states its group's size

#ifndef LIMITS_REGISTERS
__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
#endif
kernel void fft_pass(const global StoredComplex* x, global StoredComplex* y, const global Complex* restrict table,
                     uint line_count, Complex load_factor, Complex store_factor)
{
    local Lanes tile[SLOTS];
    // The remainder tells the compiler the range, which turns most index arithmetic into constant offsets.
    const uint item = (uint)get_local_id(0) % ITEMS, first_line = (uint)get_group_id(0) * LINES;
    const Pass pass = {x, y, table, tile, item, first_line, line_count, load_factor, store_factor};
    STAGES
}
