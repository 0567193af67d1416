// stage_STAGE: the last stage of a real transform of even length. The tile holds the spectrum of the even numbers plus
// i times the odd ones. Two opposite frequencies of it give the same two of the real numbers' spectrum.
//
// STAGE, VIEW      its number, and the copy of fft_view.cl that leads to y
// REAL_LENGTH      half of the real axis, which is the fastest of a line
// PAIRS, DIGITS    how many pairs a group has, and what turns a number into the line and the place of the lower one
// SLOT             of `place`, from the start of its line
// MIRROR_PLACE     from `place` to the negated frequencies along the line's other axes

INLINE uint OWN(slot)(uint place)
{
    return SLOT;
}

INLINE void OWN(untangle)(const Pass* pass, const Butterfly* at)
{
    const uint place = at->place, k = REAL_LENGTH == LENGTH ? place : place % REAL_LENGTH;
    const uint other_place = place + MIRROR_PLACE + NEGATED(k, REAL_LENGTH);
    const Lanes own = pass->tile[at->slot + OWN(slot)(place)];
    const Lanes other = conjugate(pass->tile[at->slot + OWN(slot)(other_place)]);
    const Real scale = pass->store_factor.x / 2;
    const Lanes even = (own + other) * scale;
    const Lanes odd = times_i(times(other - own, VIEWED(half_root)(pass, k) * scale));
    const LaneParts lower = {even + odd}, upper = {conjugate(even - odd)};
    UNROLLED for (uint lane = 0; lane < LANES; ++lane) {
        if (is_past_end(pass, at->line + lane))
            continue;
        global StoredComplex* y = pass->y + VIEWED(offset)(at->line + lane, place);
        *y = lower.lane[lane];
        if (2 * k != REAL_LENGTH)
            y[VIEWED(opposite_offset)(place, k)] = upper.lane[lane];
    }
}

INLINE void OWN(stage)(const Pass* pass)
{
    if (ITEMS > 1)
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#if ITEMS > 1
#pragma unroll 4
#else
#pragma unroll 1
#endif
    for (uint first = 0; first < PAIRS; first += ITEMS) {
        uint number = first + pass->item;
        if (number >= PAIRS)
            continue;
        Butterfly at = {0, pass->first_line, 0, 0};
        DIGITS
        OWN(untangle)(pass, &at);
    }
}
