// Half-precision GEMM through Hopper's wgmma, with which four warps multiply straight from local memory.
// Each four warps compute PART_M rows of the tile, which is 128 or 256 wide.
//
// NVIDIA's OpenCL compiler targets sm_90, which lacks these instructions. They are therefore written as
// comments, which Hone uncovers in the compiler's PTX when it sets the target to HONE_PTX_TARGET.

#define LATE "//hone-late "
#define BLOCKS (PART_M / 64)
#define SUMS (TILE_N / 2)

#define SUMS_4(i) "+f"(sum[i]), "+f"(sum[i + 1]), "+f"(sum[i + 2]), "+f"(sum[i + 3])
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

// Tells wgmma where 16 steps of k lie: the address, the distance between panels, that between groups of eight
// lines, all in chunks, and that lines of 128 bytes are shuffled.
INLINE ulong describe(uint slice, int step, bool along_k)
{
    const uint address = slice + step * (along_k ? 32 : 16 * 128);
    return upsample(64u | 1u << 30, address / 16 % 0x4000 | (along_k ? 1u : DEPTH * 8u) << 16);
}

INLINE void multiply(float* sum, ulong a, ulong b)
{
#if TILE_N == 256
    __asm__ volatile(LATE "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {" FIRST_64 ", " SECOND_64
                          "}, %128, %129, 1, 1, 1, %130, %131;\n"
                     : SUMS_64(0), SUMS_64(64)
                     : "l"(a), "l"(b), "n"(1 - A_ALONG_K), "n"(1 - B_ALONG_K));
#else
    __asm__ volatile(LATE "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" FIRST_64
                          "}, %64, %65, 1, 1, 1, %66, %67;\n"
                     : SUMS_64(0)
                     : "l"(a), "l"(b), "n"(1 - A_ALONG_K), "n"(1 - B_ALONG_K));
#endif
}

// Keeps the compiler from moving a use of the sums past this point.
INLINE void pin(float sum[BLOCKS][SUMS])
{
    UNROLLED for (int i = 0; i < BLOCKS * SUMS; ++i)
        __asm__ volatile("" : "+f"(sum[i / SUMS][i % SUMS]) : : "memory");
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void gemm(Geometry g, Element alpha, Element beta, global const STORED* restrict a,
                 global const STORED* restrict b, global const RESULT* c, global TARGET* d)
{
    // The shuffle follows address bits, so the stages start at a multiple of eight lines.
    local uint4 memory[(STAGES * STAGE_BYTES + 1024) / 16];
    const uint stages = ((uint)(size_t)memory + 1023) / 1024 * 1024, item = get_local_id(0);
    uint row = item / 128 * PART_M;
    // After this the compiler knows that a warp agrees on it.
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(row));
    const Share share = share_of(g);
    Cursor left = cursor_at(a, g.a, share, share.row, g.m, A_ALONG_K);
    Cursor right = cursor_at(b, g.b, share, share.column, g.n, B_ALONG_K);

    // Two stages are being multiplied at any time, and the others filled.
    UNROLLED for (int stage = 0; stage < STAGES - 2; ++stage) {
        copy_portion(stages + stage * STAGE_BYTES, left, right, 0, 1);
        end_slice(&left, &right);
    }
    float sum[BLOCKS][SUMS];
    UNROLLED for (int i = 0; i < BLOCKS * SUMS; ++i)
        sum[i / SUMS][i % SUMS] = 0;
    pin(sum);

    uint reading = 0, writing = (STAGES - 2) * STAGE_BYTES;
    #pragma unroll 1
    for (int k = share.k_begin; k < share.k_end; k += DEPTH) {
        AWAIT_COPIES(STAGES - 3);
        __asm__ volatile("fence.proxy.async.shared::cta;" : : : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        __asm__ volatile(LATE "wgmma.fence.sync.aligned;\n" : : : "memory");
        UNROLLED for (int step = 0; step < 4; ++step)
            UNROLLED for (int i = 0; i < BLOCKS; ++i)
                multiply(sum[i], describe(stages + reading + (row + i * 64) * 128, step, A_ALONG_K),
                         describe(stages + reading + TILE_M * 128, step, B_ALONG_K));
        __asm__ volatile(LATE "wgmma.commit_group.sync.aligned;\n" : : : "memory");
        copy_portion(stages + writing, left, right, 0, 1);
        end_slice(&left, &right);
        reading = next_stage(reading);
        writing = next_stage(writing);
        __asm__ volatile(LATE "wgmma.wait_group.sync.aligned 1;\n" : : : "memory");
    }
    __asm__ volatile(LATE "wgmma.wait_group.sync.aligned 0;\n" : : : "memory");
    pin(sum);
    AWAIT_COPIES(0);

    const Output out = output_of(g, share, alpha, beta, c, d);
    const int top = share.row + row + item % 128 / 32 * 16 + item % 32 / 4;
    UNROLLED for (int i = 0; i < 2 * BLOCKS; ++i) {
        UNROLLED for (int j = 0; j < TILE_N / 16; ++j) {
            const float* s = &sum[i / 2][8 * j + i % 2 * 2];
            store_pairs(out, top + i / 2 * 64 + i % 2 * 8, share.column + 16 * j,
                        (Run)(s[0], s[1], s[4], s[5]));
        }
    }
}
