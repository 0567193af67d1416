// stage_STAGE: one stage of a pass. A program has a copy of this file for each.
//
// An element's index in the tile is a number with mixed digits. A stage runs the butterflies along one digit, and
// leaves the results where the inputs were, so no work-item holds data across a barrier. That reverses the digits,
// which the last stage undoes as it stores. A stage of radix 1 only moves data, so that global accesses are coalesced.
//
// STAGE                   its number
// RADIX, BUTTERFLIES      the legs of a butterfly, and how many butterflies a group has
// DIGITS                  turn a butterfly's number into its first leg: a DIGIT for each of the other digits
// SLOT_STEP, PLACE_STEP   from one leg to the next
// LOADS, STORES           it reads x, or writes y, and not the tile
// IS_FIRST, IS_LAST       of the stages that compute
// CONVOLVES               Bluestein's turning point: a DFT, the product with the chirp's spectrum, and a DFT back
// MERGES                  it is on the way back from there, so twiddles come before the DFT
// TURNS, TWIDDLES_AT      how many sets of twiddles its butterflies have, and where those are in the table

#define OWN(name) JOIN(name##_, STAGE)

// Whether a leg is data, and not Bluestein's padding. Most legs are known to be one or the other when compiling.
INLINE bool OWN(is_data)(const Butterfly* at, uint leg)
{
    const uint further = leg * PLACE_STEP;
    return !IS_BLUESTEIN || further + PLACE_STEP <= LENGTH || (further < LENGTH && at->place + further < LENGTH);
}

INLINE void OWN(read_legs)(const Pass* pass, const Butterfly* at, Lanes* values)
{
    UNROLLED for (uint leg = 0; leg < RADIX; ++leg) {
        values[leg] = 0;
        if ((IS_FIRST || RADIX == 1) && !OWN(is_data)(at, leg))
            continue;
        values[leg] = LOADS ? load(pass, at, leg * PLACE_STEP) * EACH_LANE(pass->load_factor)
                            : (pass->tile + at->slot)[leg * SLOT_STEP];
        if (IS_BLUESTEIN && IS_FIRST)
            values[leg] = times(values[leg], (pass->table + at->place)[leg * PLACE_STEP]);
    }
}

INLINE void OWN(write_legs)(const Pass* pass, const Butterfly* at, const Lanes* values)
{
    UNROLLED for (uint leg = 0; leg < RADIX; ++leg) {
        if ((IS_LAST || RADIX == 1) && !OWN(is_data)(at, leg))
            continue;
        Lanes value = values[leg];
        if (IS_BLUESTEIN && IS_LAST)
            value = times(value, (pass->table + at->place)[leg * PLACE_STEP]);
        if (STORES)
            store(pass, at, leg * PLACE_STEP, value * EACH_LANE(pass->store_factor));
        else
            (pass->tile + at->slot)[leg * SLOT_STEP] = value;
    }
}

INLINE void OWN(twiddle)(const Pass* pass, const Butterfly* at, Lanes* values)
{
    // Neighbouring work-items read neighbouring turns; one that is alone reads neighbouring legs.
    const global Complex* table = pass->table + TWIDDLES_AT + at->turn * (ITEMS == 1 ? RADIX : 1);
    Complex powers[RADIX];
    UNROLLED for (uint leg = 1; leg < RADIX; ++leg) {
        if (TWIDDLES != FROM_TABLE && !is_power_of_two(leg))
            powers[leg] = product(powers[leg & (leg - 1)], powers[leg & -leg]);
        else if (TWIDDLES == COMPUTED)
            powers[leg] = computed_root(leg * at->turn, RADIX * TURNS);
        else
            powers[leg] = table[leg * (ITEMS == 1 ? 1 : TURNS)];
        values[leg] = times(values[leg], powers[leg]);
    }
}

#if REST > 1 && IS_LAST
INLINE void OWN(twiddle_between_passes)(const Pass* pass, const Butterfly* at, Lanes* values)
{
    Lanes powers[RADIX], steps[RADIX];
    UNROLLED for (uint leg = 0; leg < (LENGTH + PLACE_STEP - 1) / PLACE_STEP; ++leg) {
        if (is_power_of_two(leg))
            steps[leg] = root_between_passes(pass, at->line, leg == 0 ? at->place : leg * PLACE_STEP);
        powers[leg] = leg == 0 ? steps[0] : times_lanes(powers[leg & (leg - 1)], steps[leg & -leg]);
        values[leg] = times_lanes(values[leg], powers[leg]);
    }
}
#endif

// The way back from Bluestein's product is a forward transform between two conjugations.
INLINE void OWN(run_butterfly)(const Pass* pass, const Butterfly* at)
{
    Lanes values[RADIX];
    OWN(read_legs)(pass, at, values);
    if (TURNS > 1 && MERGES)
        OWN(twiddle)(pass, at, values);
    JOIN(dft_, RADIX)(values);
    if (TURNS > 1 && !MERGES)
        OWN(twiddle)(pass, at, values);
    if (CONVOLVES) {
        UNROLLED for (uint leg = 0; leg < RADIX; ++leg)
            values[leg] = conjugate(times(values[leg], (pass->table + PADDED + at->place)[leg * PLACE_STEP]));
        JOIN(dft_, RADIX)(values);
    }
    if (IS_BLUESTEIN && IS_LAST) {
        UNROLLED for (uint leg = 0; leg < RADIX; ++leg)
            values[leg] = conjugate(values[leg]);
    }
#if REST > 1 && IS_LAST
    OWN(twiddle_between_passes)(pass, at, values);
#endif
    OWN(write_legs)(pass, at, values);
}

#define DIGIT(base, slot, line, place, turn) take_digit(&at, &number, base, slot, line, place, turn);

INLINE void OWN(stage)(const Pass* pass)
{
    // In place, no store may overtake a load.
    if (ITEMS > 1 && !LOADS)
        barrier(CLK_LOCAL_MEM_FENCE | (STORES ? CLK_GLOBAL_MEM_FENCE : 0));
#if UNROLLS
#pragma unroll
#else
#pragma unroll 1
#endif
    for (uint first = 0; first < BUTTERFLIES; first += ITEMS) {
        uint number = first + pass->item;
        if (first + ITEMS > BUTTERFLIES && number >= BUTTERFLIES)
            continue;
        Butterfly at = {0, pass->first_line, 0, 0};
        DIGITS
        // Without a barrier, a line may be read only by the work-item that overwrites it.
        if (!(LOADS && STORES && is_past_end(pass, at.line)))
            OWN(run_butterfly)(pass, &at);
    }
}
