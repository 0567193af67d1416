// The portable GEMM. Slices of A and B pass through local memory, the next one loading meanwhile.
//
// TILE_K           the depth of a slice
// PART_M, PART_N   the part of the tile that a work-item computes, in runs of four that lie apart

#define ITEMS_X (TILE_N / PART_N)
#define ITEMS_Y (TILE_M / PART_M)
#define ITEMS (ITEMS_X * ITEMS_Y)
#define SLICE_RUNS(side) (TILE_K * (side) / 4)
#define LOADS(side) ((SLICE_RUNS(side) + ITEMS - 1) / ITEMS)
// The padding spreads a transposing store over the banks.
#define SLICE_PITCH(side, along_k) ((side) / 4 + (along_k))

typedef struct {
    global const STORED* start;
    long pitch;
    int origin, extent;  // of the tile and of the matrix, on the outer side
    int side, parts;
    bool along_k, aligned;
} Operand;

// Run number `index` of the slice at `k0`. It is zero past `depth`, and a repeat of the edge past the outer side.
INLINE Run fetch_run(Operand x, uint index, int k0, bool is_whole, int depth)
{
    const int k = x.along_k ? index % (TILE_K / 4) * 4 : index / (x.side / 4);
    const int outer = x.origin + (x.along_k ? index / (TILE_K / 4) : index % (x.side / 4) * 4);
    const int last = x.extent - 1;
    global const STORED* slice = x.start + (x.along_k ? k0 : k0 * x.pitch) * x.parts;
    global const STORED* line = slice + (x.along_k ? min(outer, last) * x.pitch : k * x.pitch) * x.parts;

    Elements fetched = {(Run)(0)};
    if (x.aligned) {
        if (is_whole || k < depth)
            fetched.run = read_operand_run(line + (x.along_k ? k : min(outer, last & ~3)) * PARTS, true);
        return fetched.run;
    }
    UNROLLED for (int i = 0; i < 4; ++i)
        if (is_whole || k + (x.along_k ? i : 0) < depth)
            fetched.at[i] =
                READ_ELEMENT(line + (long)(x.along_k ? k + i : min(outer + i, last)) * x.parts, x.parts);
    return fetched.run;
}

INLINE bool is_in_slice(Operand x, int index)
{
    return SLICE_RUNS(x.side) % ITEMS == 0 || index < SLICE_RUNS(x.side);
}

INLINE void fetch(Run* next, Operand x, int k0, bool is_whole, int depth)
{
    UNROLLED for (int i = 0; i < LOADS(x.side); ++i) {
        const uint index = (uint)get_local_id(0) % ITEMS + i * ITEMS;
        next[i] = is_in_slice(x, index) ? fetch_run(x, index, k0, is_whole, depth) : (Run)(0);
    }
}

// In local memory the outer index is always the fast one.
INLINE void publish(local Run* slice, Operand x, const Run* next)
{
    const int pitch = SLICE_PITCH(x.side, x.along_k);
    UNROLLED for (int i = 0; i < LOADS(x.side); ++i) {
        const uint index = (uint)get_local_id(0) % ITEMS + i * ITEMS;
        if (!is_in_slice(x, index))
            continue;
        if (x.along_k) {
            const Elements fetched = {next[i]};
            local Element* column = (local Element*)slice + index / (TILE_K / 4);
            UNROLLED for (int j = 0; j < 4; ++j)
                column[(index % (TILE_K / 4) * 4 + j) * pitch * 4] = fetched.at[j];
        } else {
            slice[index] = next[i];
        }
    }
}

// What a work-item needs of A and B for one value of k.
typedef struct {
    Elements column[PART_M / 4];
    Run row[PART_N / 4];
} Factors;

INLINE void multiply(Run sum[PART_M][PART_N / 4], const Factors* factors)
{
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N / 4; ++j)
            sum[i][j] = add_product(sum[i][j], factors->column[i / 4].at[i % 4], factors->row[j]);
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void gemm(Geometry g, Element alpha, Element beta, global const STORED* restrict a,
                 global const STORED* restrict b, global const RESULT* c, global TARGET* d)
{
    local Run slice_a[2][TILE_K * SLICE_PITCH(TILE_M, A_ALONG_K)];
    local Run slice_b[2][TILE_K * SLICE_PITCH(TILE_N, B_ALONG_K)];
    const Share share = share_of(g, get_group_id(0));
    const Operand left = {a + (g.a.offset + share.matrix * g.a.stride) * A_PARTS,
                          g.a.pitch,
                          share.row,
                          g.m,
                          TILE_M,
                          A_PARTS,
                          A_ALONG_K,
                          A_ALIGNED};
    const Operand right = {b + (g.b.offset + share.matrix * g.b.stride) * B_PARTS,
                           g.b.pitch,
                           share.column,
                           g.n,
                           TILE_N,
                           B_PARTS,
                           B_ALONG_K,
                           B_ALIGNED};

    // Each 32 work-items cover a patch of 8 x 4 where they can, which keeps local reads conflict-free.
    const uint item = (uint)get_local_id(0) % ITEMS, width = ITEMS_X / 8 * (ITEMS_Y / 4) > 0 ? 8 : ITEMS_X;
    const uint x = item / 32 % (ITEMS_X / width) * width + item % width;
    const uint y = width == ITEMS_X ? item / width : item / 32 / (ITEMS_X / width) * 4 + item % 32 / 8;

    Run sum[PART_M][PART_N / 4], next_a[LOADS(TILE_M)], next_b[LOADS(TILE_N)];
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N / 4; ++j)
            sum[i][j] = (Run)(0);

    // Products lag one value of k behind their reads, so that the first read after a barrier has work to hide it.
    Factors pending;
    UNROLLED for (int i = 0; i < PART_M / 4; ++i)
        pending.column[i].run = (Run)(0);
    UNROLLED for (int j = 0; j < PART_N / 4; ++j)
        pending.row[j] = (Run)(0);

#if STRETCH
    // `volatile` keeps these out of the registers.
    volatile Run aside[PART_M][PART_N / 4];
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N / 4; ++j)
            aside[i][j] = (Run)(0);
#endif

    // The last slice is the only one that can be short. It is taken first, so that the loop's loads need no guards.
    const int slices = (share.k_end - share.k_begin + TILE_K - 1) / TILE_K;
    const int k_last = share.k_begin + max(slices - 1, 0) * TILE_K;
    fetch(next_a, left, k_last, false, share.k_end - k_last);
    fetch(next_b, right, k_last, false, share.k_end - k_last);
    for (int slice = 0; slice < slices; ++slice) {
        const int side = slice & 1;
        publish(slice_a[side], left, next_a);
        publish(slice_b[side], right, next_b);
        // Placed after the barrier, these loads get moved behind the arithmetic that should hide them.
        if (slice + 1 < slices) {
            fetch(next_a, left, share.k_begin + slice * TILE_K, true, TILE_K);
            fetch(next_b, right, share.k_begin + slice * TILE_K, true, TILE_K);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll UNROLL
        for (int k = 0; k < TILE_K; ++k) {
            Factors read;
            UNROLLED for (int i = 0; i < PART_M / 4; ++i)
                read.column[i].run = slice_a[side][k * SLICE_PITCH(TILE_M, A_ALONG_K) + y + i * ITEMS_Y];
            UNROLLED for (int j = 0; j < PART_N / 4; ++j)
                read.row[j] = slice_b[side][k * SLICE_PITCH(TILE_N, B_ALONG_K) + x + j * ITEMS_X];
            multiply(sum, &pending);
            UNROLLED for (int i = 0; i < PART_M / 4; ++i)
                pending.column[i].run = read.column[i].run;
            UNROLLED for (int j = 0; j < PART_N / 4; ++j)
                pending.row[j] = read.row[j];
        }
#if STRETCH
        if ((slice + 1) % (STRETCH / TILE_K) == 0 || slice + 1 == slices) {
            UNROLLED for (int i = 0; i < PART_M; ++i) {
                UNROLLED for (int j = 0; j < PART_N / 4; ++j) {
                    aside[i][j] += sum[i][j];
                    sum[i][j] = (Run)(0);
                }
            }
        }
#endif
    }
#if STRETCH
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N / 4; ++j)
            sum[i][j] = aside[i][j];
#endif
    multiply(sum, &pending);

    const Output out = output_of(g, share, alpha, beta, c, d);
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N / 4; ++j)
            store_run(out, share.row + (y + i / 4 * ITEMS_Y) * 4 + i % 4,
                      share.column + (x + j * ITEMS_X) * 4, sum[i][j]);
}
