// The portable GEMM for thin and small products, where a factor is used too few times to repay a stop in local
// memory. Work-items read A and B in place, and neighbours read neighbouring elements, so no alignment matters.
//
// TILE_K           work-items that share each sum
// PART_M, PART_N   the part of the tile that a work-item computes, in elements that lie apart
// UNROLL           values of k that it reads before it multiplies any

#define ITEMS_X (TILE_N / PART_N)
#define ITEMS_Y (TILE_M / PART_M)
#define ITEMS (ITEMS_X * ITEMS_Y * TILE_K)
#define OUTPUTS (TILE_M * TILE_N)
// Work-items follow one another as the larger operand's elements do.
#define K_FIRST (TILE_M >= TILE_N ? A_ALONG_K : B_ALONG_K)
// The terms of one sum that are left for a single work-item to add.
#define LAST_TERMS (TILE_K < 16 ? TILE_K : 16)

typedef struct {
    global const STORED* start;
    long outer_step, k_step;  // in scalars
    int first, last, gap;     // this work-item's outer indices
    int parts;
} Operand;

INLINE Operand operand_of(global const STORED* x, Placement place, Share share, int first, int extent, int gap,
                          int parts, bool along_k)
{
    const Operand operand = {x + (place.offset + share.matrix * place.stride) * parts,
                             (along_k ? place.pitch : 1) * parts,
                             (along_k ? 1 : place.pitch) * parts,
                             first,
                             extent - 1,
                             gap,
                             parts};
    return operand;
}

// It is zero from `end` on, and a repeat of the edge past the outer side.
INLINE Element factor(Operand x, int i, int k, int step, int end)
{
    global const STORED* line = x.start + min(x.first + i * x.gap, x.last) * x.outer_step + k * x.k_step;
    return k + step < end ? READ_ELEMENT(line + step * x.k_step, x.parts) : (Element)(0);
}

INLINE void add_products(Element total[PART_M][PART_N], Operand a, Operand b, int begin, int end)
{
    Element sum[PART_M][PART_N];
    UNROLLED for (int i = 0; i < PART_M * PART_N; ++i)
        sum[i / PART_N][i % PART_N] = (Element)(0);
    #pragma unroll 1
    for (int k = begin; k < end; k += UNROLL * TILE_K) {
        Element column[UNROLL][PART_M], row[UNROLL][PART_N];
        UNROLLED for (int step = 0; step < UNROLL; ++step) {
            UNROLLED for (int i = 0; i < PART_M; ++i)
                column[step][i] = factor(a, i, k, step * TILE_K, end);
            UNROLLED for (int j = 0; j < PART_N; ++j)
                row[step][j] = factor(b, j, k, step * TILE_K, end);
        }
        UNROLLED for (int step = 0; step < UNROLL; ++step)
            UNROLLED for (int i = 0; i < PART_M * PART_N; ++i)
                sum[i / PART_N][i % PART_N] += times(column[step][i / PART_N], row[step][i % PART_N]);
    }
    UNROLLED for (int i = 0; i < PART_M * PART_N; ++i)
        total[i / PART_N][i % PART_N] += sum[i / PART_N][i % PART_N];
}

INLINE Element add_terms(local const Element* terms, int count, int gap)
{
    Element sum = terms[0];
    UNROLLED for (int i = 1; i < count; ++i)
        sum += terms[i * gap];
    return sum;
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void gemm(Geometry g, Element alpha, Element beta, global const STORED* restrict a,
                 global const STORED* restrict b, global const RESULT* c, global TARGET* d)
{
    const uint item = (uint)get_local_id(0) % ITEMS;
    const uint z = K_FIRST ? item % TILE_K : item / (ITEMS / TILE_K);
    const uint place = K_FIRST ? item / TILE_K : item % (ITEMS / TILE_K);
    const uint x = place % ITEMS_X, y = place / ITEMS_X;
    const Share share = share_of(g, get_group_id(0));
    const Operand left = operand_of(a, g.a, share, share.row + y, g.m, ITEMS_Y, A_PARTS, A_ALONG_K);
    const Operand right = operand_of(b, g.b, share, share.column + x, g.n, ITEMS_X, B_PARTS, B_ALONG_K);

    Element sum[PART_M][PART_N];
    UNROLLED for (int i = 0; i < PART_M * PART_N; ++i)
        sum[i / PART_N][i % PART_N] = (Element)(0);
#if STRETCH
    for (int begin = share.k_begin, end; begin < share.k_end; begin = end) {
        end = begin + min(STRETCH, share.k_end - begin);
        add_products(sum, left, right, begin + z, end);
    }
#else
    add_products(sum, left, right, share.k_begin + z, share.k_end);
#endif

    const Output out = output_of(g, share, alpha, beta, c, d);
#if TILE_K == 1
    if (is_zero(out.beta) && g.m - share.row >= TILE_M && g.n - share.column >= TILE_N) {
        UNROLLED for (int i = 0; i < PART_M; ++i)
            UNROLLED for (int j = 0; j < PART_N; ++j)
                put_element(without_c(out), left.first + i * ITEMS_Y, right.first + j * ITEMS_X, sum[i][j]);
        return;
    }
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N; ++j)
            store_element(out, left.first + i * ITEMS_Y, right.first + j * ITEMS_X, sum[i][j]);
#else
    // The padding spreads the sums over the banks.
    local Element terms[OUTPUTS][TILE_K + 1];
    UNROLLED for (int i = 0; i < PART_M; ++i)
        UNROLLED for (int j = 0; j < PART_N; ++j)
            terms[(y + i * ITEMS_Y) * TILE_N + x + j * ITEMS_X][z] = sum[i][j];
    barrier(CLK_LOCAL_MEM_FENCE);
#if TILE_K > LAST_TERMS
    for (uint i = item; i < OUTPUTS * LAST_TERMS; i += ITEMS) {
        local Element* first = &terms[i / LAST_TERMS][i % LAST_TERMS];
        *first = add_terms(first, TILE_K / LAST_TERMS, LAST_TERMS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    for (uint i = item; i < OUTPUTS; i += ITEMS)
        store_element(out, share.row + i / TILE_N, share.column + i % TILE_N, add_terms(terms[i], LAST_TERMS, 1));
#endif
}
