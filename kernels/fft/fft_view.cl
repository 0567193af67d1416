// The way to an array that is strided, or real, or half of a spectrum. The stages of a pass see a dense complex array
// either way, so none of these costs a pass of its own. A program has a copy of this file for each such array.
//
// VIEW                ends the names of its functions
// FORM                what an element of a line is in memory:
//                       COMPLEX    a complex number
//                       SINGLE     a real number
//                       PAIR       two real numbers that follow each other along the real axis
//                       HALVED     an element of a spectrum whose upper half is left out
//                       TANGLED    an element of the spectrum of PAIRs, while memory holds that of the real numbers
// INDEX               a signed type that holds any offset
// OFFSET              of `place` in `line`, in the array's elements
// FREQUENCY           its index along the real axis, which has REAL_LENGTH places, REAL_STRIDE elements apart
// HAS_MIRRORS         a line holds other axes too
// MIRROR_OFFSET       from `place` to the negated frequencies along those
// ROOTS_AT            where exp(-pi i k / REAL_LENGTH) starts in the table. From ROOT_COUNT on, it has only multiples

#define COMPLEX 0
#define SINGLE 1
#define PAIR 2
#define HALVED 3
#define TANGLED 4
#define VIEWED(name) JOIN(name##_, VIEW)
#define NEGATED(index, length) ((index) == 0 ? 0 : (length) - 2 * (int)(index))

// Both are sums over digits, so the part of a butterfly's leg can be added as a constant.
INLINE INDEX VIEWED(offset)(uint line, uint place)
{
    return OFFSET;
}

INLINE uint VIEWED(frequency)(uint line, uint place)
{
    return FREQUENCY;
}

INLINE INDEX VIEWED(mirror_offset)(uint place)
{
    return MIRROR_OFFSET;
}

// From frequency k along the real axis to REAL_LENGTH - k, and to the negated ones along the others.
INLINE INDEX VIEWED(opposite_offset)(uint place, uint k)
{
    return VIEWED(mirror_offset)(place) + ((INDEX)(REAL_LENGTH - k) - (INDEX)k) * REAL_STRIDE;
}

INLINE Complex VIEWED(half_root)(const Pass* pass, uint k)
{
    const global Complex* roots = pass->table + ROOTS_AT;
    return REAL_LENGTH <= ROOT_COUNT ? roots[k] : product(roots[k % ROOT_COUNT], roots[ROOT_COUNT + k / ROOT_COUNT]);
}

// A real signal's spectrum is symmetric at the first and the last frequency, so the rest is dropped there.
INLINE Complex VIEWED(symmetric_part)(const global StoredComplex* x, INDEX mirror_offset)
{
    return HAS_MIRRORS ? (*x + x[mirror_offset] * (Complex)(1, -1)) * (Real)0.5f : (Complex)(x->x, 0);
}

INLINE Complex VIEWED(tangled)(const Pass* pass, const global StoredComplex* x, uint place, uint k)
{
    const global StoredComplex* opposite = x + VIEWED(opposite_offset)(place, k);
    Complex own = *x, other = *opposite;
    if (k == 0) {
        own = VIEWED(symmetric_part)(x, VIEWED(mirror_offset)(place));
        other = VIEWED(symmetric_part)(opposite, -VIEWED(mirror_offset)(place));
    }
    other.y = -other.y;
    return own + other + product(own - other, VIEWED(half_root)(pass, k).yx);
}

INLINE Complex VIEWED(read)(const Pass* pass, uint line, uint place, uint further)
{
    if (FORM == SINGLE || FORM == PAIR) {
        const global Real* x = (const global Real*)pass->x + VIEWED(offset)(line, place) + VIEWED(offset)(0, further);
        return (Complex)(*x, FORM == PAIR ? x[REAL_STRIDE] : 0);
    }
    const global StoredComplex* x = pass->x + VIEWED(offset)(line, place) + VIEWED(offset)(0, further);
    const uint k = VIEWED(frequency)(line, place) + VIEWED(frequency)(0, further);
    if (FORM == TANGLED)
        return VIEWED(tangled)(pass, x, place + further, k);
    if (FORM == COMPLEX)
        return *x;
    const bool is_stored = k <= REAL_LENGTH / 2, is_real = !HAS_MIRRORS && (k == 0 || k == REAL_LENGTH - k);
    const Complex value = x[is_stored ? 0 : VIEWED(opposite_offset)(place + further, k)];
    return (Complex)(value.x, is_real ? 0 : is_stored ? value.y : -value.y);
}

// It takes every form but TANGLED, which fft_untangle.cl stores.
INLINE void VIEWED(write)(const Pass* pass, uint line, uint place, uint further, Complex value)
{
    if (FORM == SINGLE || FORM == PAIR) {
        global Real* y = (global Real*)pass->y + VIEWED(offset)(line, place) + VIEWED(offset)(0, further);
        *y = value.x;
        if (FORM == PAIR)
            y[REAL_STRIDE] = value.y;
    } else if (FORM == COMPLEX || VIEWED(frequency)(line, place) + VIEWED(frequency)(0, further) <= REAL_LENGTH / 2) {
        (pass->y + VIEWED(offset)(line, place))[VIEWED(offset)(0, further)] = value;
    }
}

// These two stand in for those of fft_tile.cl.
INLINE Lanes VIEWED(load)(const Pass* pass, const Butterfly* at, uint further)
{
    LaneParts value;
    UNROLLED for (uint lane = 0; lane < LANES; ++lane) {
        const uint line = is_past_end(pass, at->line + lane) ? pass->first_line : at->line + lane;
        value.lane[lane] = VIEWED(read)(pass, line, at->place, further);
    }
    return value.all;
}

INLINE void VIEWED(store)(const Pass* pass, const Butterfly* at, uint further, Lanes all)
{
    const LaneParts value = {all};
    UNROLLED for (uint lane = 0; lane < LANES; ++lane)
        if (!is_past_end(pass, at->line + lane))
            VIEWED(write)(pass, at->line + lane, at->place, further, value.lane[lane]);
}
