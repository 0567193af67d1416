// As fft_pass.cl, for arrays that do not start where their buffers do. The offsets count real numbers.

#ifndef LIMITS_REGISTERS
__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
#endif
kernel void fft_pass(const global Real* x, global Real* y, const global Complex* restrict table, uint line_count,
                     Complex load_factor, Complex store_factor, ulong x_offset, ulong y_offset)
{
    local Lanes tile[SLOTS];
    const uint item = (uint)get_local_id(0) % ITEMS, first_line = (uint)get_group_id(0) * LINES;
    const Pass pass = {(const global StoredComplex*)(x + x_offset), (global StoredComplex*)(y + y_offset), table, tile,
                       item, first_line, line_count, load_factor, store_factor};
    STAGES
}
