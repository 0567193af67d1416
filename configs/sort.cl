// A bitonic sort of any number of keys. Stage s merges sorted runs of 2^s keys into runs twice as long, in passes
// that compare keys 2^s, 2^(s-1), ..., 1 places apart.
//
// BLOCK  the work-group
// TILE   keys that a work-group holds in local memory, for the passes whose pairs lie within them

// The two places of a pair. A stage's first pass pairs each key with its mirror image, so every run ascends, and
// the keys that are missing past the end never have to move.
uint2 places_of(uint pair, uint stride, uint run)
{
    const uint low = 2 * pair - (pair & (stride - 1));
    return (uint2)(low, stride == run ? low ^ (2 * stride - 1) : low + stride);
}

kernel void global_pass(global uint* keys, uint n, uint run, uint stride)
{
    const uint2 places = places_of(get_global_id(0), stride, run);
    if (places.y >= n)
        return;
    const uint low = keys[places.x], high = keys[places.y];
    keys[places.x] = min(low, high);
    keys[places.y] = max(low, high);
}

kernel void local_passes(global uint* keys, uint n, uint run)
{
    local uint tile[TILE];
    const uint first = get_group_id(0) * TILE;
    for (uint i = get_local_id(0); i < TILE; i += BLOCK)
        tile[i] = first + i < n ? keys[first + i] : UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = min(run, (uint)TILE / 2); stride > 0; stride /= 2) {
        for (uint pair = get_local_id(0); pair < TILE / 2; pair += BLOCK) {
            const uint2 places = places_of(pair, stride, run);
            const uint low = tile[places.x], high = tile[places.y];
            tile[places.x] = min(low, high);
            tile[places.y] = max(low, high);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = get_local_id(0); i < TILE && first + i < n; i += BLOCK)
        keys[first + i] = tile[i];
}
