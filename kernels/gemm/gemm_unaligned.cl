// How slices of an operand that holds no whole chunks reach local memory for mma, without a packed copy.

#if BYTES >= 4
#define ELEMENT_LINES (ITEMS / DEPTH)

// A work-item has one element of a line, where `cursor_at` gives it a chunk.
INLINE Cursor unaligned_cursor_at(global const STORED* matrices, Placement place, Share share, int origin,
                                  int extent, bool along_k)
{
    const uint item = (uint)get_local_id(0) % ITEMS, line = item / DEPTH, within = item % DEPTH;
    const int outer = origin + (along_k ? line : within), k = share.k_begin + (along_k ? within : line);
    const long first = place.offset + share.matrix * place.stride;
    const long index = first + (along_k ? outer * place.pitch + k : k * place.pitch + outer);
    const Cursor cursor = {(ulong)matrices + index * BYTES, place.pitch * BYTES, extent - outer, share.k_end - k,
                           along_k};
    return cursor;
}

// Elements can be copied asynchronously, so none waits in registers.
typedef char Held;
INLINE void hold(Held* held, Cursor from, int side) {}

INLINE void copy_unaligned(uint slice, const Held* held, Cursor from, int side)
{
    const uint item = (uint)get_local_id(0) % ITEMS, period = BYTES == 4 && !from.along_k ? DEPTH : 8;
    ulong source = from.address;
    UNROLLED for (int line = 0; line < side; line += ELEMENT_LINES) {
        const int outer = from.along_k ? line : line / DEPTH * DEPTH, k = from.along_k ? 0 : line % DEPTH;
        const uint target = slice + line / period * period * 128 + item % CHUNK * BYTES +
                            chunk_address(item / DEPTH + line % period, item % DEPTH / CHUNK, from.along_k);
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                         :
                         : "r"(target), "l"(source), "n"(BYTES),
                           "r"(outer < from.outer_left && k < from.k_left ? BYTES : 0));
        const bool ends_panel = !from.along_k && k + ELEMENT_LINES == DEPTH;
        source += ends_panel ? 128 - k * from.pitch_bytes : ELEMENT_LINES * from.pitch_bytes;
    }
}
#else
// No asynchronous copy moves two bytes. A chunk is cut from the two aligned ones that it straddles.
#define unaligned_cursor_at cursor_at
typedef uint8 Held;

INLINE void hold(Held* held, Cursor from, int side)
{
    // A work-item's chunks lie multiples of eight lines apart, so they all have this shift.
    const int shift = from.address % 16 / BYTES;
    UNROLLED for (int round = 0; round < side / LINES_AT_ONCE; ++round) {
        const int line = round * LINES_AT_ONCE;
        const int outer = from.along_k ? line : line / DEPTH * DEPTH, k = from.along_k ? 0 : line % DEPTH;
        const long distance = from.along_k ? outer * from.pitch_bytes : k * from.pitch_bytes + outer * BYTES;
        global const uint4* aligned = (global const uint4*)(from.address / 16 * 16 + distance);
        const bool is_inside = outer < from.outer_left && k < from.k_left;
        const int wanted = min(from.along_k ? from.k_left : from.outer_left - outer, CHUNK);
        held[round].lo = is_inside ? aligned[0] : (uint4)(0);
        held[round].hi = is_inside && shift + wanted > CHUNK ? aligned[1] : (uint4)(0);
    }
}

INLINE uint cut_word(uint low, uint high, uint shift_bytes, int wanted)
{
    uint word;
    __asm__("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(8 * shift_bytes));
    return word & (wanted >= 2 ? ~0u : wanted == 1 ? 0xffffu : 0u);
}

INLINE void copy_unaligned(uint slice, const Held* held, Cursor from, int side)
{
    const uint item = (uint)get_local_id(0) % ITEMS, shift = from.address % 16;
    // What lies past the end of k may be NaN. Past the outer side it only spoils sums that are dropped.
    const int wanted = from.along_k ? from.k_left : CHUNK;
    UNROLLED for (int round = 0; round < side / LINES_AT_ONCE; ++round) {
        uint8 words = held[round];
        words = shift & 8 ? words.s23456777 : words;
        words = shift & 4 ? words.s12345677 : words;
        __asm__ volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
                         :
                         : "r"(slice + chunk_address(item / 8, item % 8, from.along_k) +
                               round * LINES_AT_ONCE * 128),
                           "r"(cut_word(words.s0, words.s1, shift, wanted)),
                           "r"(cut_word(words.s1, words.s2, shift, wanted - 2)),
                           "r"(cut_word(words.s2, words.s3, shift, wanted - 4)),
                           "r"(cut_word(words.s3, words.s4, shift, wanted - 6)));
    }
}
#endif
