// The sum of x, or of the products of x and y, as a pair. It follows hone/compensated.cl.
//
// The terms are cut into tiles. Each group adds a few of them, and a second kernel adds the groups' parts as a
// tree. So no chain of additions is long, whatever n is, and their order never changes.
//
//   REAL         float or double
//   IS_DOT       1: the terms are products
//   METHOD       NAIVE, PAIRWISE, KAHAN or DOUBLE_WORD
//   GROUP_SIZE   work-items in a group, a power of two
//   WIDTH        terms in a load: 2, 4, 8 or 16
//   UNROLL       loads that a work-item has in flight, a power of two
//   INTERLEAVE   1: groups take turns at the tiles; 0: each has a stretch of its own
//   ALIGNED      1: x and y start at a multiple of a load's size, without which a GPU splits the load

#define NAIVE 0
#define PAIRWISE 1
#define KAHAN 2
#define DOUBLE_WORD 3

#define TILE (GROUP_SIZE * UNROLL * WIDTH)
#define LEVELS 8  // a group takes fewer than 2^LEVELS tiles

#define PASTE(name, width) name##width
#define VECTOR(name, width) PASTE(name, width)

#pragma OPENCL FP_CONTRACT OFF

typedef REAL real;
typedef VECTOR(REAL, 2) pair;
typedef VECTOR(REAL, WIDTH) lanes;

// A pair in each lane.
typedef struct {
    lanes high, low;
} Pairs;

// What a work-item has added so far.
typedef struct {
    Pairs pairs;
    lanes plain;  // without compensation, which would turn an infinity into NaN
#if METHOD == PAIRWISE
    lanes waiting[LEVELS];  // the sum of 2^level tiles, for each bit of their count
#endif
} Total;

static inline lanes load_whole(global const real* values)
{
    return ALIGNED ? *(global const lanes*)values : VECTOR(vload, WIDTH)(0, values);
}

static inline lanes load_padded(global const real* values, ulong first, ulong n)
{
    real padded[WIDTH];
    for (int lane = 0; lane < WIDTH; ++lane)
        padded[lane] = first + lane < n ? values[first + lane] : 0;
    return VECTOR(vload, WIDTH)(0, padded);
}

// As comp_prod, in each lane.
static inline Pairs terms_of(lanes x, lanes y)
{
    if (!IS_DOT)
        return (Pairs){x, (lanes)0};
    X87_VOLATILE lanes product = fma(x, y, (lanes)0);
    return (Pairs){product, fma(x, y, -product)};
}

// As two_sum, in each lane.
static inline Pairs add_exactly(lanes a, lanes b)
{
    X87_VOLATILE lanes sum = a + b;
    X87_VOLATILE lanes from_b = sum - a;
    X87_VOLATILE lanes from_a = sum - from_b;
    return (Pairs){sum, (a - from_a) + (b - from_b)};
}

// As fast_two_sum, in each lane.
static inline Pairs add_smaller(lanes a, lanes b)
{
    X87_VOLATILE lanes sum = a + b;
    X87_VOLATILE lanes from_b = sum - a;
    return (Pairs){sum, b - from_b};
}

// The high word is the plain sum, and the low word all that it lost. A number has no low word to add.
static inline Pairs add_pairs(Pairs a, Pairs b, bool are_numbers)
{
    const Pairs sum = add_exactly(a.high, b.high);
    return (Pairs){sum.high, are_numbers ? sum.low : sum.low + (a.low + b.low)};
}

static inline Pairs add_as_tree(Pairs terms[UNROLL])
{
#pragma unroll
    for (int gap = 1; gap < UNROLL; gap *= 2) {
#pragma unroll
        for (int i = 0; i < UNROLL; i += 2 * gap)
            terms[i] = add_pairs(terms[i], terms[i + gap], IS_DOT ? false : gap == 1);
    }
    return terms[0];
}

// `step` is the number of tiles that came before.
static inline void add_tile(Total* total, Pairs terms[UNROLL], uint step)
{
#if METHOD == DOUBLE_WORD
    const Pairs tile = add_as_tree(terms), sum = add_pairs(total->pairs, tile, false);
    total->pairs = add_smaller(sum.high, sum.low);
    total->plain += tile.high;
#elif METHOD == PAIRWISE
    lanes sum = add_as_tree(terms).high;
    int level = 0;
    for (; (step >> level & 1) != 0; ++level)
        sum += total->waiting[level];
    total->waiting[level] = sum;
#else
#pragma unroll
    for (int i = 0; i < UNROLL; ++i) {
        if (METHOD == KAHAN)
            total->pairs = add_smaller(total->pairs.high, terms[i].high + total->pairs.low);
        total->plain += terms[i].high;
    }
#endif
}

static inline pair merge(pair a, pair b)
{
    const pair plain = (pair)(a.s0 + b.s0, 0);
    if (METHOD < KAHAN)
        return plain;
    const pair sum = dw_add(a, b);
    return isfinite(sum.s0) ? sum : plain;
}

static inline pair merge_lanes(Total* total, uint steps)
{
#if METHOD == PAIRWISE
    for (int level = 0; level < LEVELS; ++level)
        if ((steps >> level & 1) != 0)
            total->plain += total->waiting[level];
#endif
    real high[WIDTH], low[WIDTH], plain[WIDTH];
    VECTOR(vstore, WIDTH)(total->pairs.high, 0, high);
    VECTOR(vstore, WIDTH)(total->pairs.low, 0, low);
    VECTOR(vstore, WIDTH)(total->plain, 0, plain);
    bool is_compensated = METHOD >= KAHAN;
    pair sums[WIDTH];
    for (int lane = 0; lane < WIDTH; ++lane) {
        const pair sum = two_sum(high[lane], low[lane]);
        sums[lane] = isfinite(sum.s1) && is_compensated ? sum : (pair)(plain[lane], 0);
    }
    for (int gap = WIDTH / 2; gap > 0; gap /= 2)
        for (int lane = 0; lane < gap; ++lane)
            sums[lane] = merge(sums[lane], sums[lane + gap]);
    return sums[0];
}

static inline void write_group_sum(global real* place, pair mine, local pair* shared)
{
    const uint item = get_local_id(0);
    shared[item] = mine;
    for (uint gap = GROUP_SIZE / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < gap)
            shared[item] = merge(shared[item], shared[item + gap]);
    }
    if (item == 0)
        vstore2(shared[0], 0, place);
}

// Writes a pair for each group, which adds up to `steps` tiles. A sum is given x again for y.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
add_tiles(global const real* restrict x, ulong x_offset, global const real* restrict y, ulong y_offset, ulong n,
          uint steps, global real* restrict parts, ulong parts_offset)
{
    x += x_offset;
    y += y_offset;
    const ulong group = get_group_id(0), stride = (INTERLEAVE ? (ulong)get_num_groups(0) : 1) * TILE;
    Total total;
    total.pairs.high = total.pairs.low = total.plain = 0;
    uint step = 0;
    for (ulong start = (INTERLEAVE ? group : group * steps) * TILE; step < steps && start < n; start += stride) {
        const ulong first = start + get_local_id(0) * WIDTH;
        Pairs terms[UNROLL];
        if (start + TILE <= n) {
#pragma unroll
            for (int i = 0; i < UNROLL; ++i) {
                const ulong at = first + i * GROUP_SIZE * WIDTH;
                terms[i] = terms_of(load_whole(x + at), IS_DOT ? load_whole(y + at) : 1);
            }
        } else {
#pragma unroll
            for (int i = 0; i < UNROLL; ++i) {
                const ulong at = first + i * GROUP_SIZE * WIDTH;
                terms[i] = terms_of(load_padded(x, at, n), IS_DOT ? load_padded(y, at, n) : 1);
            }
        }
        add_tile(&total, terms, step++);
    }
    local pair shared[GROUP_SIZE];
    write_group_sum(parts + parts_offset + 2 * group, merge_lanes(&total, step), shared);
}

// Runs as one group, and folds the parts in place.
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
add_parts(global real* words, ulong count, global real* result, ulong result_offset)
{
    global pair* parts = (global pair*)words;
    const uint item = get_local_id(0);
    while (count > GROUP_SIZE) {
        const ulong kept = (count + 1) / 2;
        for (ulong i = item; i + kept < count; i += GROUP_SIZE)
            parts[i] = merge(parts[i], parts[i + kept]);
        barrier(CLK_GLOBAL_MEM_FENCE);
        count = kept;
    }
    local pair shared[GROUP_SIZE];
    write_group_sum(result + result_offset, item < count ? parts[item] : (pair)0, shared);
}
