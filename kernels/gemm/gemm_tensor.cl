// What the kernels for NVIDIA's tensor cores share: the form of a slice, and the way out of registers.
//
// A slice of an operand is 128 bytes deep. In local memory it is a stack of lines of 128 bytes, each of eight
// chunks in an order that differs from line to line, so that no read meets a bank conflict. Along k, a line
// is one outer index. Otherwise it is one k of a panel of DEPTH outer indices.
//
// STAGES        slices in local memory at once
// ITEMS         work-items in a group

#define CHUNK (16 / BYTES)
#define DEPTH (128 / BYTES)
#define STAGE_BYTES ((TILE_M + TILE_N) * 128)

INLINE SCALAR from_neighbour(SCALAR value)
{
    union {
        SCALAR value;
        uint words[sizeof(SCALAR) / 4];
    } bits = {value};
    UNROLLED for (int i = 0; i < sizeof(SCALAR) / 4; ++i)
        __asm__ volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;" : "+r"(bits.words[i]));
    return bits.value;
}

// Of 16 columns, lane t of each four holds 2t, 2t + 1, 2t + 8 and 2t + 9. Neighbours trade two of them, so
// that each stores a whole run.
INLINE void store_pairs(Output out, int row, int column, Run pairs)
{
    const uint t = get_local_id(0) % 4;
    const bool is_odd = t % 2;
    const SCALAR first = from_neighbour(is_odd ? pairs.x : pairs.z),
                 second = from_neighbour(is_odd ? pairs.y : pairs.w);
    store_run(out, row, (column + t % 2 * 8 + t / 2 * 4) / PARTS,
              is_odd ? (Run)(first, second, pairs.z, pairs.w) : (Run)(pairs.x, pairs.y, first, second));
}
