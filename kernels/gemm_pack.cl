// Copies an operand to aligned rows that are padded with zeros, transposing it if asked.

#if A_PACKED || B_PACKED
#if BYTES == 1
typedef uchar Bits;
#elif BYTES == 2
typedef ushort Bits;
#else
typedef Element Bits;
#endif

#define SIDE 32
#define PACKERS 64

// A work-group moves a square, through local memory so that both reads and writes are contiguous.
__attribute__((reqd_work_group_size(PACKERS, 1, 1)))
kernel void gemm_pack(Packing p, global const STORED* restrict original, global STORED* restrict copy)
{
    local Bits square[SIDE][SIDE + 1];
    const uint down = (p.rows + SIDE - 1) / SIDE, across = (p.columns + SIDE - 1) / SIDE;
    const uint group = get_group_id(0), matrix = group / (down * across);
    const int top = group / across % down * SIDE, left = group % across * SIDE;
    const int x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE;

    global const Bits* from = (global const Bits*)original + p.from.offset + matrix * p.from.stride;
    UNROLLED for (int i = 0; i < SIDE; i += PACKERS / SIDE) {
        const bool is_inside = top + y + i < p.rows && left + x < p.columns;
        square[y + i][x] = is_inside ? from[(top + y + i) * p.from.pitch + left + x] : (Bits)(0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The copy's sides are multiples of SIDE.
    global Bits* to = (global Bits*)copy + matrix * p.to.stride +
                      (p.transposes ? left * p.to.pitch + top : top * p.to.pitch + left);
    UNROLLED for (int i = 0; i < SIDE; i += PACKERS / SIDE)
        to[(y + i) * p.to.pitch + x] = p.transposes ? square[x][y + i] : square[y + i][x];
}
#endif
