// Half and int8 GEMM through Hopper's wgmma, with which four warps multiply straight from local memory.
// Each four warps compute PART_M rows of the tile, which is 128 or 256 wide. One more warp has the copy engine
// fill the stages. A work-group takes share after share, so the next one loads while the last is stored.
//
// STORES_BOXES   D is aligned for the engine, and k is not split

#define BLOCKS (PART_M / 64)
#define SUMS (TILE_N / 2)
#define WARPS (ITEMS / 32 - 1)
#define RESULT_BYTES (IS_HALF ? 2 : 4)
#define BOX_COLUMNS (128 / RESULT_BYTES)
#define BOX_BYTES (16 * 128)

#if IS_HALF
#define SUM "+f"
#define SHAPE "k16.f32.f16.f16"
#define TRANSPOSES(a, b) ", 1, 1, " a ", " b
#else
#define SUM "+r"
#define SHAPE "k32.s32.s8.s8"
#define TRANSPOSES(a, b)
#endif

#define SUMS_4(i) SUM(sum[i]), SUM(sum[i + 1]), SUM(sum[i + 2]), SUM(sum[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 16), SUMS_16(i + 32), SUMS_16(i + 48)
#define FIRST_64                                                                                             \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                                 \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "                       \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "                       \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SECOND_64                                                                                            \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "                       \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "                       \
    "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "           \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

// Addresses in local memory, and of the maps of A, B and D in global memory.
typedef struct {
    uint stages, boxes, drafts;
    uint filled, emptied;  // a gate for each stage
    ulong maps[3];
} Workshop;

typedef struct {
    uint stage, parity;
} Turn;

INLINE Turn next_turn(Turn turn)
{
    const bool wraps = turn.stage == STAGES - 1;
    const Turn next = {wraps ? 0 : turn.stage + 1, turn.parity ^ wraps};
    return next;
}

INLINE uint share_count(Geometry g)
{
    return (uint)((g.m + TILE_M - 1) / TILE_M) * ((g.n + TILE_N - 1) / TILE_N) * g.splits * g.batch;
}

INLINE Mapped mapped_operand(global const STORED* x, Placement place, Geometry g, int outer, uint side,
                             bool along_k)
{
    const Mapped mapped = {(ulong)x, place, along_k ? outer : g.k, along_k ? g.k : outer, g.batch, BYTES,
                           along_k ? side : DEPTH};
    return mapped;
}

INLINE void load_slice(uint slice, ulong map, int outer, int k, int matrix, uint side, bool along_k, uint gate)
{
    if (along_k) {
        load_box(slice, map, k, outer, matrix, gate);
        return;
    }
    UNROLLED for (int line = 0; line < side; line += DEPTH)
        load_box(slice + line * 128, map, outer + line, k, matrix, gate);
}

INLINE void fill_stages(Workshop shop, Geometry g)
{
    acquire_map(shop.maps[0]);
    acquire_map(shop.maps[1]);
    // A new gate counts as having just opened with parity 1.
    Turn turn = {0, 1};
    for (uint number = get_group_id(0); number < share_count(g); number += get_num_groups(0)) {
        const Share share = share_of(g, number);
        const uint matrix_a = g.a.stride ? share.matrix : 0, matrix_b = g.b.stride ? share.matrix : 0;
        for (int k = share.k_begin; k < share.k_end; k += DEPTH, turn = next_turn(turn)) {
            const uint stage = shop.stages + turn.stage * STAGE_BYTES, gate = shop.filled + turn.stage * 8;
            await_gate(shop.emptied + turn.stage * 8, turn.parity);
            arrive_and_expect(gate, STAGE_BYTES);
            load_slice(stage, shop.maps[0], share.row, k, matrix_a, TILE_M, A_ALONG_K, gate);
            load_slice(stage + TILE_M * 128, shop.maps[1], share.column, k, matrix_b, TILE_N, B_ALONG_K, gate);
        }
    }
}

// Tells wgmma where a quarter of a slice lies: the address, the distance between panels, that between groups of
// eight lines, all in chunks, and that lines of 128 bytes are shuffled.
INLINE ulong describe(uint slice, int step, bool along_k)
{
    const uint address = slice + step * (along_k ? 32 : 16 * 128);
    return upsample(64u | 1u << 30, address / 16 % 0x4000 | (along_k ? 1u : DEPTH * 8u) << 16);
}

INLINE void multiply(SCALAR* sum, ulong a, ulong b)
{
#if TILE_N == 256
    __asm__ volatile(LATE "wgmma.mma_async.sync.aligned.m64n256" SHAPE " {" FIRST_64 ", " SECOND_64
                          "}, %128, %129, 1" TRANSPOSES("%130", "%131") ";\n"
                     : SUMS_64(0), SUMS_64(64)
                     : "l"(a), "l"(b), "n"(1 - A_ALONG_K), "n"(1 - B_ALONG_K));
#else
    __asm__ volatile(LATE "wgmma.mma_async.sync.aligned.m64n128" SHAPE " {" FIRST_64
                          "}, %64, %65, 1" TRANSPOSES("%66", "%67") ";\n"
                     : SUMS_64(0)
                     : "l"(a), "l"(b), "n"(1 - A_ALONG_K), "n"(1 - B_ALONG_K));
#endif
}

// Keeps the compiler from moving a use of the sums past this point.
INLINE void pin(SCALAR sum[BLOCKS][SUMS])
{
    UNROLLED for (int i = 0; i < BLOCKS * SUMS; ++i)
        __asm__ volatile("" : SUM(sum[i / SUMS][i % SUMS]) : : "memory");
}

// A stage is handed back once the next one is being multiplied.
INLINE void sum_share(SCALAR sum[BLOCKS][SUMS], Workshop shop, Turn* turn, Share share, uint row)
{
    UNROLLED for (int i = 0; i < BLOCKS * SUMS; ++i)
        sum[i / SUMS][i % SUMS] = 0;
    pin(sum);
    uint held = 0;
    #pragma unroll 1
    for (int k = share.k_begin; k < share.k_end; k += DEPTH, *turn = next_turn(*turn)) {
        const uint stage = shop.stages + turn->stage * STAGE_BYTES;
        await_gate(shop.filled + turn->stage * 8, turn->parity);
        __asm__ volatile(LATE "wgmma.fence.sync.aligned;\n" : : : "memory");
        UNROLLED for (int step = 0; step < 4; ++step)
            UNROLLED for (int i = 0; i < BLOCKS; ++i)
                multiply(sum[i], describe(stage + (row + i * 64) * 128, step, A_ALONG_K),
                         describe(stage + TILE_M * 128, step, B_ALONG_K));
        __asm__ volatile(LATE "wgmma.commit_group.sync.aligned;\n" LATE "wgmma.wait_group.sync.aligned 1;\n"
                         :
                         :
                         : "memory");
        if (held != 0 && is_first_lane())
            arrive(held);
        held = shop.emptied + turn->stage * 8;
    }
    __asm__ volatile(LATE "wgmma.wait_group.sync.aligned 0;\n" : : : "memory");
    pin(sum);
    if (held != 0 && is_first_lane())
        arrive(held);
}

// Of a warp's 16 rows, lane 4g + t holds g and g + 8, and of each 8 columns 2t and 2t + 1.
#if STORES_BOXES
INLINE void put_pair(uint box, uint row, uint column, SCALAR first, SCALAR second)
{
    const uint address = box + row * 128 + (column * RESULT_BYTES ^ row % 8 * 16);
#if IS_HALF
    __asm__ volatile("{ .reg .b32 pair; cvt.rn.f16x2.f32 pair, %2, %1; st.shared.b32 [%0], pair; }"
                     :
                     : "r"(address), "f"(first), "f"(second)
                     : "memory");
#else
    __asm__ volatile("st.shared.v2.b32 [%0], {%1, %2};" : : "r"(address), "r"(first), "r"(second) : "memory");
#endif
}

// Each warp has two boxes, and fills one while the engine reads the other.
INLINE void store_rows(Output out, Workshop shop, uint warp, int top, Share share, const SCALAR* sum)
{
    const uint g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
    UNROLLED for (int j = 0; j < TILE_N / BOX_COLUMNS; ++j) {
        const uint box = shop.boxes + (2 * warp + j % 2) * BOX_BYTES;
        const int left = share.column + j * BOX_COLUMNS;
        SCALAR values[BOX_COLUMNS / 2];
        UNROLLED for (int i = 0; i < BOX_COLUMNS / 2; ++i)
            values[i] = out.alpha * sum[j * BOX_COLUMNS / 2 + i];
        if (!is_zero(out.beta)) {
            UNROLLED for (int i = 0; i < BOX_COLUMNS / 2; ++i) {
                const int row = top + g + i / 2 % 2 * 8, column = left + i / 4 * 8 + 2 * t + i % 2;
                if (row < out.m && column - i % 2 < out.n)
                    values[i] += out.beta * READ(out.c + row * out.c_pitch + column);
            }
        }
        if (is_first_lane())
            AWAIT_BOXES(1);
        join_lanes();
        UNROLLED for (int i = 0; i < BOX_COLUMNS / 2; i += 2)
            put_pair(box, g + i / 2 % 2 * 8, i / 4 * 8 + 2 * t, values[i], values[i + 1]);
        publish_to_engine();
        join_lanes();
        if (is_first_lane())
            store_box(box, shop.maps[2], left, top, share.matrix);
    }
}
#else
INLINE void store_rows(Output out, Workshop shop, uint warp, int top, Share share, const SCALAR* sum)
{
    UNROLLED for (int i = 0; i < 2; ++i) {
        UNROLLED for (int j = 0; j < TILE_N / 16; ++j) {
            const SCALAR* s = &sum[8 * j + 2 * i];
            store_pairs(out, top + get_local_id(0) % 32 / 4 + 8 * i, share.column + 16 * j,
                        (Run)(s[0], s[1], s[4], s[5]));
        }
    }
}
#endif

// `maps` is scratch memory, with room for three for each work-group.
__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void gemm(Geometry g, Element alpha, Element beta, global const STORED* restrict a,
                 global const STORED* restrict b, global const RESULT* c, global TARGET* d, global uchar* maps)
{
    // The shuffle follows address bits, so the stages start at a multiple of eight lines.
    local uint4 memory[(STAGES * STAGE_BYTES + WARPS * 2 * BOX_BYTES + 1536) / 16];
    Workshop shop = {((uint)(size_t)memory + 1023) / 1024 * 1024};
    shop.boxes = shop.stages + STAGES * STAGE_BYTES;
    shop.drafts = shop.boxes + WARPS * 2 * BOX_BYTES;
    shop.filled = shop.drafts + 3 * MAP_BYTES;
    shop.emptied = shop.filled + STAGES * 8;
    UNROLLED for (int i = 0; i < 3; ++i)
        shop.maps[i] = (ulong)maps + (3 * get_group_id(0) + i) * MAP_BYTES;
    uint warp = get_local_id(0) / 32;
    // After this the compiler knows that a warp agrees on it.
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(warp));

    const Mapped result = {(ulong)d, g.d, g.m, g.n, g.batch, RESULT_BYTES, 16};
    if (warp == 0)
        write_map(shop.maps[0], shop.drafts, mapped_operand(a, g.a, g, g.m, TILE_M, A_ALONG_K));
    if (warp == 1)
        write_map(shop.maps[1], shop.drafts + MAP_BYTES, mapped_operand(b, g.b, g, g.n, TILE_N, B_ALONG_K));
    if (warp == 2 && STORES_BOXES)
        write_map(shop.maps[2], shop.drafts + 2 * MAP_BYTES, result);
    if (warp == WARPS && is_first_lane()) {
        UNROLLED for (int stage = 0; stage < STAGES; ++stage) {
            make_gate(shop.filled + stage * 8, 1);
            make_gate(shop.emptied + stage * 8, WARPS);
        }
        publish_to_engine();
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (warp == WARPS) {
        if (is_first_lane())
            fill_stages(shop, g);
        return;
    }

    if (STORES_BOXES)
        acquire_map(shop.maps[2]);
    const uint row = warp / 4 * PART_M;
    Turn turn = {0, 0};
    for (uint number = get_group_id(0); number < share_count(g); number += get_num_groups(0)) {
        const Share share = share_of(g, number);
        SCALAR sum[BLOCKS][SUMS];
        sum_share(sum, shop, &turn, share, row);
        UNROLLED for (int i = 0; i < BLOCKS; ++i)
            store_rows(output_of(g, share, alpha, beta, c, d), shop, warp,
                       share.row + row + i * 64 + warp % 4 * 16, share, sum[i]);
    }
    AWAIT_BOXES(0);
}
