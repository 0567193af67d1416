__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void gemm(Geometry g, Element alpha, Element beta, global const STORED* restrict a,
                 global const STORED* restrict b, global const RESULT* c, global TARGET* d)
{
    local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    const uint stages = (uint)(size_t)memory, warp = (uint)get_local_id(0) % ITEMS / 32;
    const uint row = warp / (TILE_N / PART_N) * PART_M, column = warp % (TILE_N / PART_N) * PART_N;
    Geometry real = g;
    real.n *= PARTS, real.k *= PARTS, real.split_depth *= PARTS;
    const Share share = share_of(real, get_group_id(0));
    Cursor left = cursor_at(a, g.a, share, share.row, g.m, A_ALONG_K);
    Cursor right = cursor_at(b, g.b, share, share.column, real.n, B_ALONG_K);
    UNROLLED for (int stage = 0; stage < STAGES - 1; ++stage) {
        copy_portion(stages + stage * STAGE_BYTES, left, right, 0, 1);
        end_slice(&left, &right);
    }

    Sum sum[SLOTS_M / 2][SLOTS_N][4];
    UNROLLED for (int i = 0; i < SLOTS_M * SLOTS_N * 2; ++i)
        sum[i / 4 / SLOTS_N][i / 4 % SLOTS_N][i % 4] = 0;
    Fragments fragments[2];
    uint reading = 0, writing = (STAGES - 1) * STAGE_BYTES;
    AWAIT_COPIES(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (PREFETCH)
        load_step(&fragments[0], stages, row, column, 0);

    // The barrier stands before the last step of a slice, whose arithmetic then covers the next reads.
    #pragma unroll 1
    for (int k = share.k_begin; k < share.k_end; k += DEPTH) {
        UNROLLED for (int step = 0; step < STEPS; ++step) {
            if (!PREFETCH)
                load_step(&fragments[step % 2], stages + reading, row, column, step);
            if (step == STEPS - 1) {
                end_slice(&left, &right);
                AWAIT_COPIES(STAGES - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                writing = reading;
                reading = next_stage(reading);
            }
            if (PREFETCH)
                load_step(&fragments[(step + 1) % 2], stages + reading, row, column, (step + 1) % STEPS);
            copy_portion(stages + writing, left, right, step, STEPS - 1);
            multiply_step(sum, &fragments[step % 2]);
        }
    }
    AWAIT_COPIES(0);
    store_sums(output_of(g, share, alpha, beta, c, d), share.row + row, share.column + column, sum);
}
