// How slices reach local memory for mma: each work-item starts asynchronous copies of a few chunks.
//
// WHOLE_TILES   no tile or slice passes an edge

#define LINES_AT_ONCE (ITEMS / 8)
#define COPIES ((TILE_M + TILE_N) / LINES_AT_ONCE)

// The address of a chunk within a slice. The order follows what is read at once: two chunks of each of four
// lines for doubles, one of every fourth line for floats across k, and else one of each of eight lines.
INLINE uint chunk_address(uint line, uint chunk, bool along_k)
{
    const uint turn = BYTES == 8 ? 2 * line : BYTES == 4 && !along_k ? line / CHUNK : line;
    return line * 128 + (chunk ^ turn % 8) * 16;
}

// One work-item's place in an operand, as it moves along k.
typedef struct {
    ulong address;
    long pitch_bytes;
    int outer_left, k_left;
    bool along_k;
} Cursor;

INLINE Cursor cursor_at(global const STORED* matrices, Placement place, Share share, int origin, int extent,
                        bool along_k)
{
    const uint item = (uint)get_local_id(0) % ITEMS, line = item / 8, within = item % 8 * CHUNK;
    const int outer = origin + (along_k ? line : line / DEPTH * DEPTH + within);
    const int k = share.k_begin + (along_k ? within : line % DEPTH);
    const long index =
        (place.offset + share.matrix * place.stride + (along_k ? outer : k) * place.pitch) * PARTS +
        (along_k ? k : outer);
    const Cursor cursor = {(ulong)matrices + index * BYTES, place.pitch * PARTS * BYTES, extent - outer,
                           share.k_end - k, along_k};
    return cursor;
}

// A chunk outside the matrix is not read, and becomes zeros.
INLINE void copy_chunk(uint slice, Cursor from, int round)
{
    const uint item = (uint)get_local_id(0) % ITEMS, line = round * LINES_AT_ONCE;
    const int outer = from.along_k ? line : line / DEPTH * DEPTH, k = from.along_k ? 0 : line % DEPTH;
    const ulong source =
        from.address + (from.along_k ? outer * from.pitch_bytes : k * from.pitch_bytes + outer * BYTES);
    const uint period = BYTES == 4 && !from.along_k ? DEPTH : 8;
    const uint target = slice + chunk_address(item / 8 + line % period, item % 8, from.along_k) +
                        line / period * period * 128;
    const bool is_inside = WHOLE_TILES ? from.k_left > 0 : outer < from.outer_left && k < from.k_left;
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :
                     : "r"(target), "l"(source), "r"(is_inside ? 16 : 0));
}

// Starts portion number `portion`, of `portions`, of this work-item's copies for one stage.
INLINE void copy_portion(uint stage, Cursor a, Cursor b, int portion, int portions)
{
    UNROLLED for (int i = 0; i < COPIES; ++i) {
        if (i * portions / COPIES != portion)
            continue;
        if (i < TILE_M / LINES_AT_ONCE)
            copy_chunk(stage, a, i);
        else
            copy_chunk(stage + TILE_M * 128, b, i - TILE_M / LINES_AT_ONCE);
    }
}

INLINE void advance(Cursor* cursor)
{
    cursor->address += cursor->along_k ? 128 : DEPTH * cursor->pitch_bytes;
    cursor->k_left -= DEPTH;
}

INLINE void end_slice(Cursor* a, Cursor* b)
{
    __asm__ volatile("cp.async.commit_group;" : : : "memory");
    advance(a);
    advance(b);
}

#define AWAIT_COPIES(pending) __asm__ volatile("cp.async.wait_group %0;" : : "n"(pending) : "memory")

INLINE uint next_stage(uint offset)
{
    return offset == (STAGES - 1) * STAGE_BYTES ? 0 : offset + STAGE_BYTES;
}
