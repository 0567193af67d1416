// ExpDist's sums. A work-group takes a tile of pairs, or a column of such tiles, and writes one partial sum.
// The last dimension of each grid is the transform.
//
// BLOCK_SIZE_X, BLOCK_SIZE_Y   work-items of a group along A and along B
// TILE_SIZE_X                  vectors of A that a work-item keeps in registers
// TILE_SIZE_Y                  points of B that it takes from a tile
// USE_SHARED_MEM               a tile's points of B go through local memory
// REDUCE_BLOCK_SIZE            work-items that add the partial sums

#define ITEMS (BLOCK_SIZE_X * BLOCK_SIZE_Y)
#define TILE_A (BLOCK_SIZE_X * TILE_SIZE_X * VECTOR_WIDTH)
#define TILE_B (BLOCK_SIZE_Y * TILE_SIZE_Y)

typedef struct {
    Point staged[USE_SHARED_MEM ? TILE_B : 1];
    Word table[EXP_TABLE_SIZE];
    Real sums[ITEMS];
} Shared;

INLINE int item_index(void)
{
    return get_local_id(1) * BLOCK_SIZE_X + get_local_id(0);
}

// The sum of the group's values, in work-item 0. `count` is a power of two.
INLINE Real group_sum(Real value, local Real* sums, int item, int count)
{
    for (int step = count / 2; step > 0; step /= 2) {
        if (item >= step && item < 2 * step)
            sums[item] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            value += sums[item + step];
    }
    return value;
}

// Where a lane of one of this work-item's bundles is in A. It may be past the end.
INLINE int index_in_a(int bundle, int lane)
{
    return get_group_id(0) * TILE_A + (bundle * BLOCK_SIZE_X + get_local_id(0)) * VECTOR_WIDTH + lane;
}

// Lanes past the end repeat the last point.
INLINE void read_bundle(Bundle* result, Clouds clouds, Frame frame, int bundle)
{
    #pragma unroll 1
    for (int lane = 0; lane < VECTOR_WIDTH; ++lane) {
        const int i = min(index_in_a(bundle, lane), clouds.sizes.m - 1);
        const Point point = in_frame(read_a(clouds, i), frame, true);
        UNROLLED for (int d = 0; d < DIM; ++d)
            result->at[d].at[lane] = point.at[d];
        result->lateral.at[lane] = point.spread[0];
        result->axial.at[lane] = point.spread[entry(2, 2)];
    }
}

// This work-item's share of a tile with `count` points of B.
INLINE Real fast_share(const Bundle* bundles, int m, global const Point* points, int count, Frame frame,
                       local const Shared* shared)
{
    Reals sums[TILE_SIZE_X];
    UNROLLED for (int i = 0; i < TILE_SIZE_X; ++i)
        sums[i] = 0;
    for (int j = get_local_id(1); j < count; j += BLOCK_SIZE_Y) {
#if USE_SHARED_MEM
        const Point b = shared->staged[j];
#else
        const Point b = points[j];
#endif
        UNROLLED for (int i = 0; i < TILE_SIZE_X; ++i)
            sums[i] = add_term(sums[i], &bundles[i], b, frame, shared->table);
    }
    Real share = 0;
    UNROLLED for (int i = 0; i < TILE_SIZE_X; ++i) {
        const Lanes sum = {sums[i]};
        UNROLLED for (int lane = 0; lane < VECTOR_WIDTH; ++lane)
            share += index_in_a(i, lane) < m ? sum.at[lane] : 0;
    }
    return share * TERM_FACTOR;
}

// This work-item's share of the points of B from `begin` to `end`.
INLINE Real careful_share(Clouds clouds, int begin, int end)
{
    Total total = {0, 0};
    for (int j = begin + get_local_id(1); j < end && !isnan(total.sum); j += BLOCK_SIZE_Y) {
        const Point b = read_b(clouds, j);
        #pragma unroll 1
        for (int place = 0; place < TILE_SIZE_X * VECTOR_WIDTH; ++place) {
            const int i = index_in_a(place / VECTOR_WIDTH, place % VECTOR_WIDTH);
            if (i < clouds.sizes.m)
                add_to(&total, careful_term(read_a(clouds, i), b));
        }
    }
    return total.sum;
}

// The sum over the group's points of A, and the points of B from `begin` to `end`, in work-item 0.
INLINE Real sum_tiles(Clouds clouds, global const Point* prepared, int begin, int end, local Shared* shared)
{
    const Frame frame = frame_of(clouds);
    Bundle bundles[TILE_SIZE_X];
    UNROLLED for (int i = 0; i < TILE_SIZE_X; ++i)
        read_bundle(&bundles[i], clouds, frame, i);
#if EXP_TABLE_SIZE > 1
    for (int i = item_index(); i < EXP_TABLE_SIZE; i += ITEMS)
        shared->table[i] = table_entry(i);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

    Total total = {0, 0};
    for (int first = begin; first < end; first += TILE_B) {
        const int count = min(end - first, TILE_B);
#if USE_SHARED_MEM
        for (int j = item_index(); j < count; j += ITEMS)
            shared->staged[j] = prepared[first + j];
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        add_to(&total, fast_share(bundles, clouds.sizes.m, prepared + first, count, frame, shared));
#if USE_SHARED_MEM
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
    }
    // It has met a point that is bad or extreme, or has overflowed its headroom.
    if (!isfinite(total.sum))
        total.sum = careful_share(clouds, begin, end);
    return group_sum(total.sum, shared->sums, item_index(), ITEMS);
}

kernel __attribute__((reqd_work_group_size(BLOCK_SIZE_X, BLOCK_SIZE_Y, 1))) void
expdist_tiled(Sizes sizes, global const Real* a, global const Real* scale_a, global const Real* b,
              global const Real* scale_b, global const Real* transforms,
              global const Point* restrict prepared, global Real* restrict partials)
{
    local Shared shared;
    const size_t transform = get_group_id(2);
    const Clouds clouds = {sizes, a, scale_a, b, scale_b, transforms + transform * TRANSFORM_SIZE};
    const int begin = get_group_id(1) * TILE_B, end = min(begin + TILE_B, sizes.n);
    const Real sum = sum_tiles(clouds, prepared + transform * sizes.n, begin, end, &shared);
    const size_t row = transform * get_num_groups(1) + get_group_id(1);
    if (item_index() == 0)
        partials[row * get_num_groups(0) + get_group_id(0)] = sum;
}

kernel __attribute__((reqd_work_group_size(BLOCK_SIZE_X, BLOCK_SIZE_Y, 1))) void
expdist_column(Sizes sizes, global const Real* a, global const Real* scale_a, global const Real* b,
               global const Real* scale_b, global const Real* transforms,
               global const Point* restrict prepared, global Real* restrict partials)
{
    local Shared shared;
    const size_t transform = get_group_id(2);
    const Clouds clouds = {sizes, a, scale_a, b, scale_b, transforms + transform * TRANSFORM_SIZE};
    const Real sum = sum_tiles(clouds, prepared + transform * sizes.n, 0, sizes.n, &shared);
    if (item_index() == 0)
        partials[transform * get_num_groups(0) + get_group_id(0)] = sum;
}

// One work-group a transform.
kernel __attribute__((reqd_work_group_size(REDUCE_BLOCK_SIZE, 1, 1))) void
expdist_reduce(ulong count, global const Real* restrict partials, global Real* restrict costs)
{
    local Real sums[REDUCE_BLOCK_SIZE];
    partials += get_group_id(0) * count;
    Total total = {0, 0};
    // Eight loads at a time, since one group alone must hide their latency.
    for (ulong first = get_local_id(0); first < count; first += 8 * REDUCE_BLOCK_SIZE) {
        Real sum = 0;
        UNROLLED for (int i = 0; i < 8; ++i)
            sum += first + i * REDUCE_BLOCK_SIZE < count ? partials[first + i * REDUCE_BLOCK_SIZE] : 0;
        add_to(&total, sum);
    }
    const Real cost = group_sum(total.sum, sums, get_local_id(0), REDUCE_BLOCK_SIZE);
    if (get_local_id(0) == 0)
        costs[get_group_id(0)] = cost;
}
