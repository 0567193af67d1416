// GEMM through mma for operands of any alignment. It packs nothing, so a small or thin product takes one launch and
// one pass over its memory.

// Rows of D that hold no whole runs pass through local memory, so that a warp writes neighbouring elements.
#define STORES_ELEMENTS (!D_ALIGNED && !IS_SPLIT)
#define SUMS_PITCH (TILE_N + (BYTES == 4 && !B_ALONG_K ? 1 : 8))
#define SUMS_BYTES (STORES_ELEMENTS ? TILE_M * SUMS_PITCH * sizeof(SCALAR) : 0)

typedef struct {
    Cursor cursor;
    Held held[(TILE_M > TILE_N ? TILE_M : TILE_N) / LINES_AT_ONCE];  // the slice at the cursor
} Feed;

INLINE Cursor first_cursor(global const STORED* x, Placement place, Share share, int origin, int extent,
                           bool along_k, bool aligned)
{
    return aligned ? cursor_at(x, place, share, origin, extent, along_k)
                   : unaligned_cursor_at(x, place, share, origin, extent, along_k);
}

INLINE void copy_slice(uint slice, const Feed* feed, int side, bool aligned)
{
    if (!aligned) {
        copy_unaligned(slice, feed->held, feed->cursor, side);
        return;
    }
    UNROLLED for (int round = 0; round < side / LINES_AT_ONCE; ++round)
        copy_chunk(slice, feed->cursor, round);
}

INLINE void hold_slices(Feed* a, Feed* b)
{
    if (!A_ALIGNED)
        hold(a->held, a->cursor, TILE_M);
    if (!B_ALIGNED)
        hold(b->held, b->cursor, TILE_N);
}

INLINE void fill_stage(uint stage, Feed* a, Feed* b)
{
    copy_slice(stage, a, TILE_M, A_ALIGNED);
    copy_slice(stage + TILE_M * 128, b, TILE_N, B_ALIGNED);
    end_slice(&a->cursor, &b->cursor);
    hold_slices(a, b);
}

#define COLUMNS_AT_ONCE (ITEMS < TILE_N ? ITEMS : TILE_N)

INLINE void put_tile(Output out, Share share, local const SCALAR* tile, int rows)
{
    const uint item = (uint)get_local_id(0) % ITEMS;
    for (int column = item % COLUMNS_AT_ONCE; column < min(TILE_N, out.n - share.column); column += COLUMNS_AT_ONCE) {
        #pragma unroll 16
        for (int row = 0; row < rows; row += ITEMS / COLUMNS_AT_ONCE) {
            const int own = row + item / COLUMNS_AT_ONCE;
            if (own < rows)
                put_element(out, share.row + own, share.column + column, tile[own * SUMS_PITCH + column]);
        }
    }
}

INLINE void store_elements(Output out, Share share, local SCALAR* tile, int row0, int column0,
                           Sum sum[SLOTS_M / 2][SLOTS_N][4])
{
    const uint g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < SLOTS_M; ++i) {
        local SCALAR* line = tile + (row0 + outer_index(i, g, A_ALONG_K)) * SUMS_PITCH + column0;
        UNROLLED for (int j = 0; j < 2 * SLOTS_N; ++j)
            line[outer_index(j / 2, 2 * t + j % 2, B_ALONG_K)] = SUM(j / 2, j % 2);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_zero(out.beta) && out.m - share.row >= TILE_M)
        put_tile(without_c(out), share, tile, TILE_M);
    else
        put_tile(out, share, tile, min(TILE_M, out.m - share.row));
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void gemm(Geometry g, Element alpha, Element beta, global const STORED* restrict a,
                 global const STORED* restrict b, global const RESULT* c, global TARGET* d)
{
    local uint4 memory[(STAGES * STAGE_BYTES > SUMS_BYTES ? STAGES * STAGE_BYTES : SUMS_BYTES) / 16]
        __attribute__((aligned(128)));
    const uint stages = (uint)(size_t)memory, warp = (uint)get_local_id(0) % ITEMS / 32;
    const uint row = warp / (TILE_N / PART_N) * PART_M, column = warp % (TILE_N / PART_N) * PART_N;
    const Share share = share_of(g, get_group_id(0));
    Feed left, right;
    left.cursor = first_cursor(a, g.a, share, share.row, g.m, A_ALONG_K, A_ALIGNED);
    right.cursor = first_cursor(b, g.b, share, share.column, g.n, B_ALONG_K, B_ALIGNED);
    hold_slices(&left, &right);
    UNROLLED for (int stage = 0; stage < STAGES - 1; ++stage)
        fill_stage(stages + stage * STAGE_BYTES, &left, &right);

    Sum sum[SLOTS_M / 2][SLOTS_N][4];
    UNROLLED for (int i = 0; i < SLOTS_M * SLOTS_N * 2; ++i)
        sum[i / 4 / SLOTS_N][i / 4 % SLOTS_N][i % 4] = 0;
    uint reading = 0, writing = (STAGES - 1) * STAGE_BYTES;
    #pragma unroll 1
    for (int k = share.k_begin; k < share.k_end; k += DEPTH) {
        AWAIT_COPIES(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (share.k_end - k > (STAGES - 1) * DEPTH)
            fill_stage(stages + writing, &left, &right);
        else
            end_slice(&left.cursor, &right.cursor);
        UNROLLED for (int step = 0; step < STEPS; ++step) {
            Fragments fragments;
            load_step(&fragments, stages + reading, row, column, step);
            multiply_step(sum, &fragments);
        }
        writing = reading;
        reading = next_stage(reading);
    }
    AWAIT_COPIES(0);

    const Output out = output_of(g, share, alpha, beta, c, d);
#if STORES_ELEMENTS
    store_elements(out, share, (local SCALAR*)memory, row, column, sum);
#else
    store_sums(out, share.row + row, share.column + column, sum);
#endif
}
