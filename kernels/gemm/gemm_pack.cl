// Copies an operand to aligned rows that are padded with zeros, transposing it if asked.
//
// Expanding gives each row of a complex copy twice. Read as real numbers, the first meets a row of A in the real
// part of their product, and the second in the imaginary part.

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

INLINE Bits read_bits(Packing p, global const STORED* original, long index)
{
#if PARTS == 2
    return READ_ELEMENT(original + index * p.parts, p.parts);
#else
    return ((global const Bits*)original)[index];
#endif
}

INLINE void write_bits(Packing p, global Bits* copy, long row, int column, Bits value)
{
#if PARTS == 2
    if (p.expands) {
        copy[2 * row * p.to.pitch + column] = (Bits)(value.x, -value.y);
        copy[(2 * row + 1) * p.to.pitch + column] = value.yx;
        return;
    }
#endif
    copy[row * p.to.pitch + column] = value;
}

// A work-group moves a square, through local memory so that both reads and writes are contiguous.
__attribute__((reqd_work_group_size(PACKERS, 1, 1)))
kernel void gemm_pack(Packing p, global const STORED* restrict original, global STORED* restrict copy)
{
    local Bits square[SIDE][SIDE + 1];
    const uint down = (p.rows + SIDE - 1) / SIDE, across = (p.columns + SIDE - 1) / SIDE;
    const uint group = get_group_id(0), matrix = group / (down * across);
    const int top = group / across % down * SIDE, left = group % across * SIDE;
    const int x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE;

    const long first = p.from.offset + matrix * p.from.stride + left + x;
    UNROLLED for (int i = 0; i < SIDE; i += PACKERS / SIDE) {
        const bool is_inside = top + y + i < p.rows && left + x < p.columns;
        square[y + i][x] = is_inside ? read_bits(p, original, first + (top + y + i) * p.from.pitch) : (Bits)(0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The copy's sides are multiples of SIDE.
    const long row = (p.transposes ? left : top) + y;
    UNROLLED for (int i = 0; i < SIDE; i += PACKERS / SIDE)
        write_bits(p, (global Bits*)copy + matrix * p.to.stride, row + i, (p.transposes ? top : left) + x,
                   p.transposes ? square[x][y + i] : square[y + i][x]);
}
#endif
