// The GEMM for CPUs: wide vectors, no local memory, and a work-group of one item.
// B is first copied to panels of PART_N columns, which stay in the cache while rows of A pass by.
//
// PART_M, PART_N   the block of D that is kept in registers
// A_PACKED         A is copied likewise, to panels of PART_M rows

#define RUNS (PART_N / RUN)
#define PANEL_STEP 32

// Copies PANEL_STEP steps of k of one panel. `p.rows` is the outer side here, and `p.columns` is k.
INLINE void pack_panel(Packing p, global const STORED* original, global Element* copy, int width, int parts,
                       bool along_k)
{
    const uint panels = (p.rows + width - 1) / width, steps = (p.columns + PANEL_STEP - 1) / PANEL_STEP;
    const uint group = get_group_id(0), matrix = group / (panels * steps);
    // Consecutive work-groups read neighbouring memory.
    const uint panel = along_k ? group / steps % panels : group % panels;
    const int k_begin = (along_k ? group % steps : group / panels % steps) * PANEL_STEP;
    const int depth = min(PANEL_STEP, p.columns - k_begin), inside = min(width, p.rows - (int)panel * width);
    const long outer_step = (along_k ? p.from.pitch : 1) * parts,
               k_step = (along_k ? 1 : p.from.pitch) * parts;

    original +=
        (p.from.offset + matrix * p.from.stride) * parts + panel * width * outer_step + k_begin * k_step;
    copy += matrix * p.to.stride + panel * p.to.pitch + (long)k_begin * width;
    if (!along_k && parts == PARTS && width % RUN == 0 && inside == width) {
        for (int k = 0; k < depth; ++k)
            UNROLLED for (int i = 0; i < width / RUN; ++i)
                ((global Run*)(copy + k * width))[i] =
                    read_operand_run(original + k * k_step + i * LANES, false);
        return;
    }
    for (int i = 0; i < width; ++i) {
        global const STORED* line = original + min(i, inside - 1) * outer_step;
        for (int k = 0; k < depth; ++k)
            copy[k * width + i] = READ_ELEMENT(line + k * k_step, parts);
    }
}

#if A_PACKED
#define LEFT SCALAR
kernel void gemm_pack_a(Packing p, global const STORED* restrict original, global SCALAR* restrict copy)
{
    pack_panel(p, original, (global Element*)copy, PART_M, A_PARTS, A_ALONG_K);
}
#else
#define LEFT STORED
#endif

kernel void gemm_pack_b(Packing p, global const STORED* restrict original, global SCALAR* restrict copy)
{
    pack_panel(p, original, (global Element*)copy, PART_N, B_PARTS, B_ALONG_K);
}

INLINE void multiply_block(Run* block, bool adds, Geometry g, long k_begin, long k_end, int row,
                           global const LEFT* a, global const Run* panel)
{
    Run sum[PART_M][RUNS];
    global const LEFT* lines[PART_M];
    UNROLLED for (int i = 0; i < PART_M; ++i) {
        lines[i] = A_PACKED ? a + (row / PART_M * g.a.pitch + i) * PARTS
                            : a + min(row + i, g.m - 1) * (A_ALONG_K ? g.a.pitch : 1) * A_PARTS;
        UNROLLED for (int j = 0; j < RUNS; ++j)
            sum[i][j] = (Run)(0);
    }
    #pragma unroll UNROLL
    for (long k = k_begin; k < k_end; ++k) {
        Run right[RUNS];
        UNROLLED for (int j = 0; j < RUNS; ++j)
            right[j] = panel[k * RUNS + j];
        UNROLLED for (int i = 0; i < PART_M; ++i) {
#if A_PACKED
            const Element left = ((global const Element*)lines[i])[k * PART_M];
#else
            const Element left = READ_ELEMENT(lines[i] + k * (A_ALONG_K ? 1 : g.a.pitch) * A_PARTS, A_PARTS);
#endif
            UNROLLED for (int j = 0; j < RUNS; ++j)
                sum[i][j] = add_product(sum[i][j], left, right[j]);
        }
    }
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < RUNS; ++j)
            block[i * RUNS + j] = adds ? block[i * RUNS + j] + sum[i][j] : sum[i][j];
}

kernel void gemm(Geometry g, Element alpha, Element beta, global const LEFT* restrict a,
                 global const SCALAR* restrict b, global const RESULT* c, global TARGET* d)
{
    const Share share = share_of(g, get_group_id(0));
    const Output out = output_of(g, share, alpha, beta, c, d);
    a += (g.a.offset + share.matrix * g.a.stride) * (A_PACKED ? PARTS : A_PARTS);
    b += share.matrix * g.b.stride * PARTS;
    for (int column = share.column; column < min(share.column + TILE_N, g.n); column += PART_N) {
        for (int row = share.row; row < min(share.row + TILE_M, g.m); row += PART_M) {
            Run block[PART_M * RUNS];
            global const Run* panel = (global const Run*)(b + column / PART_N * g.b.pitch * PARTS);
            long k = share.k_begin;
            do {
                const long k_end = STRETCH ? min(k + STRETCH, (long)share.k_end) : share.k_end;
                multiply_block(block, k > share.k_begin, g, k, k_end, row, a, panel);
                k = k_end;
            } while (k < share.k_end);
            #pragma unroll 1
            for (int i = 0; i < PART_M * RUNS; ++i)
                store_run(out, row + i / RUNS, column + i % RUNS * RUN, block[i]);
        }
    }
}
