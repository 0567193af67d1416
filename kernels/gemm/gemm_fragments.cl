// GEMM through NVIDIA's mma.sync, which multiplies 16 x 8 blocks that a warp holds in its registers.
// Floats go through the double-precision unit: it is as quick as the plain one, and needs fewer instructions.
//
// PART_M, PART_N   the part of the tile that a warp computes
// PREFETCH         registers are loaded one step ahead
//
// A complex product is a real one of twice the n and k, with B as gemm_pack expands it.
//
// A "slot" is 8 outer indices. Lane 4g + t holds a few values of k for index g of each slot.

#define SLOTS_M (PART_M / 8)
#define SLOTS_N (PART_N / 8)

#if BYTES == 8
typedef struct {
    double at[2];
} Fragment;

INLINE int outer_index(int slot, int g, bool along_k)
{
    return slot * 8 + g;
}

// Wider reads would have to be moved to the registers that mma wants, and that stalls it.
INLINE void load_fragments(Fragment* f, int slots, uint slice, uint origin, int step, bool along_k, bool is_a)
{
    const uint g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
    UNROLLED for (int slot = 0; slot < slots; ++slot) {
        UNROLLED for (int i = 0; i < 2; ++i) {
            const uint k = step * 8 + i * 4;
            const uint place = along_k ? chunk_address(g, k / 2 + t / 2, true) + t % 2 * 8 + slot * 8 * 128
                                       : chunk_address(t, slot % 2 * 4 + g / 2, false) + g % 2 * 8 +
                                             (slot / 2 * DEPTH + k) * 128;
            __asm__ volatile("ld.shared.f64 %0, [%1];"
                             : "=d"(f[slot].at[i])
                             : "r"(slice + origin * 128 + place));
        }
    }
}
#elif BYTES == 4
typedef struct {
    float at[CHUNK];
} Fragment;

INLINE Fragment read_chunk(uint address)
{
    Fragment f;
    __asm__ volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                     : "=f"(f.at[0]), "=f"(f.at[1]), "=f"(f.at[2]), "=f"(f.at[3])
                     : "r"(address));
    return f;
}

// Which k a lane holds is free as long as A and B agree, and so is which outer indices form a slot. Both are
// chosen so that every read is a whole chunk.
INLINE int outer_index(int slot, int g, bool along_k)
{
    return along_k ? slot * 8 + g : slot / CHUNK * DEPTH + g * CHUNK + slot % CHUNK;
}

INLINE void load_fragments(Fragment* f, int slots, uint slice, uint origin, int step, bool along_k, bool is_a)
{
    const uint g = get_local_id(0) % 32 / 4, chunk = get_local_id(0) % 4 * 2 + step;
    const uint first = slice + origin * 128 +
                       (along_k ? chunk_address(g, chunk, true) : chunk_address(chunk * CHUNK, g, false));
    UNROLLED for (int slot = 0; slot < slots; ++slot) {
        if (along_k) {
            f[slot] = read_chunk(first + slot * 8 * 128);
        } else {
            const Fragment across = read_chunk(first + (slot / CHUNK * DEPTH + slot % CHUNK) * 128);
            UNROLLED for (int i = 0; i < CHUNK; ++i)
                f[slot / CHUNK * CHUNK + i].at[slot % CHUNK] = across.at[i];
        }
    }
}
#endif

#if BYTES >= 4
#define STEPS 2
#define ROUNDS (CHUNK / 2)
typedef double Sum;

INLINE void multiply(Sum* sum, Fragment top, Fragment bottom, Fragment b, int round)
{
    const int k = 2 * round;
    __asm__("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
            : "d"((double)top.at[k]), "d"((double)bottom.at[k]), "d"((double)top.at[k + 1]),
              "d"((double)bottom.at[k + 1]), "d"((double)b.at[k]), "d"((double)b.at[k + 1]));
}
#else
#define STEPS 4
typedef SCALAR Sum;
typedef struct {
    uint at[2];
} Fragment;

INLINE int outer_index(int slot, int g, bool along_k)
{
    return slot * 8 + g;
}

// One ldmatrix reads two slots by two chunks of k, in the order in which mma wants its registers.
INLINE void load_fragments(Fragment* f, int slots, uint slice, uint origin, int step, bool along_k, bool is_a)
{
    const uint row = get_local_id(0) % 8, low = get_local_id(0) / 8 % 2, high = get_local_id(0) / 16 % 2;
    const uint which_slot = is_a ? low : high, which_k = is_a ? high : low;
    UNROLLED for (int slot = 0; slot < slots; slot += 2) {
        uint r[4];
        if (along_k) {
            const uint address = slice +
                                 chunk_address(origin + which_slot * 8 + row, 2 * step + which_k, true) +
                                 slot * 8 * 128;
            __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                             : "r"(address));
        } else {
            const uint line = origin / DEPTH * DEPTH + which_k * 8 + row,
                       chunk = origin / 8 % 8 + slot % 8 + which_slot;
            const uint address =
                slice + chunk_address(line, chunk, false) + (slot / 8 * DEPTH + step * 16) * 128;
            __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                             : "r"(address));
        }
        f[slot].at[0] = r[0];
        f[slot].at[1] = r[is_a ? 2 : 1];
        f[slot + 1].at[0] = r[is_a ? 1 : 2];
        f[slot + 1].at[1] = r[3];
    }
}

#define ROUNDS 1
INLINE void multiply(Sum* sum, Fragment top, Fragment bottom, Fragment b, int round)
{
#if IS_HALF
    __asm__("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
#else
    __asm__("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
#endif
            : "r"(top.at[0]), "r"(bottom.at[0]), "r"(top.at[1]), "r"(bottom.at[1]), "r"(b.at[0]),
              "r"(b.at[1]));
}
#endif

typedef struct {
    Fragment a[SLOTS_M], b[SLOTS_N];
} Fragments;

INLINE void load_step(Fragments* f, uint stage, uint row, uint column, int step)
{
    load_fragments(f->b, SLOTS_N, stage + TILE_M * 128, column, step, B_ALONG_K, false);
    load_fragments(f->a, SLOTS_M, stage, row, step, A_ALONG_K, true);
}

INLINE void multiply_step(Sum sum[SLOTS_M / 2][SLOTS_N][4], const Fragments* f)
{
    UNROLLED for (int round = 0; round < ROUNDS; ++round)
        UNROLLED for (int i = 0; i < SLOTS_M / 2; ++i)
            UNROLLED for (int j = 0; j < SLOTS_N; ++j)
                multiply(sum[i][j], f->a[2 * i], f->a[2 * i + 1], f->b[j], round);
}

// Lane 4g + t holds indices 2t and 2t + 1 of each slot of B, for index g of each slot of A.
INLINE void store_sums(Output out, int row0, int column0, Sum sum[SLOTS_M / 2][SLOTS_N][4])
{
    const int g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
    UNROLLED for (int i = 0; i < SLOTS_M; ++i) {
        const int row = row0 + outer_index(i, g, A_ALONG_K);
#define SUM(slot, which) (SCALAR) sum[i / 2][slot][i % 2 * 2 + (which)]
        UNROLLED for (int j = 0; j < SLOTS_N; j += 2) {
#if BYTES != 4 || B_ALONG_K
            store_pairs(out, row, column0 + j * 8, (Run)(SUM(j, 0), SUM(j, 1), SUM(j + 1, 0), SUM(j + 1, 1)));
#else
            const int first = j / 4 * 4, which = j / 2 % 2;
            store_run(out, row, column0 + outer_index(first, 2 * t + which, false),
                      (Run)(SUM(first, which), SUM(first + 1, which), SUM(first + 2, which),
                            SUM(first + 3, which)));
#endif
        }
    }
}

