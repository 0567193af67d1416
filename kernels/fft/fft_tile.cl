// In one pass over the data, each work-group reads a tile of whole lines, transforms them, and writes them back. A line
// is one axis, several neighbouring ones, or a factor of a long one. Its elements have places from 0 to LENGTH - 1.
// This file is what the stages of a pass share: the way to global memory and back.
//
// LENGTH                of a line
// PADDED                LENGTH, or the length of the convolution if Bluestein's method transforms the line
// IN_INNER, OUT_INNER   elements from one place to the next, in x and in y
// REST                  for a factor of a long axis, the product of the factors that later passes take
// LINES, ITEMS          lines and work-items in a group
// SLOTS                 the size of the tile in local memory, with its padding
// IS_RAGGED             the last group has fewer lines
// UNROLLS               a work-item's loop over its butterflies is short enough to unroll
// TWIDDLES              FROM_TABLE, FROM_PRODUCTS of a few in the table, or products of a few that are COMPUTED
// FINE_AT, COARSE_AT    where the roots between passes start in the table, after Bluestein's chirp and its spectrum
// FINE_COUNT            how many fine roots make a coarse one

#define FROM_TABLE 0
#define FROM_PRODUCTS 1
#define COMPUTED 2
#define IS_BLUESTEIN (PADDED != LENGTH)

typedef struct {
    const global StoredComplex* x;
    global StoredComplex* y;
    const global Complex* table;
    local Lanes* tile;
    uint item, first_line, line_count;
    Complex load_factor, store_factor;  // scale the parts apart: an inverse is conjugated, transformed and conjugated
} Pass;

// Where the first leg of a butterfly is, and which twiddles it takes.
typedef struct {
    uint slot, line, place, turn;
} Butterfly;

typedef union {
    Lanes all;
    Complex lane[LANES];
} LaneParts;

// Takes the lowest digit off `number`, and moves that many steps.
INLINE void take_digit(Butterfly* at, uint* number, uint base, uint slot, uint line, uint place, uint turn)
{
    const uint digit = *number % base;
    *number /= base;
    at->slot += digit * slot;
    at->line += digit * line;
    at->place += digit * place;
    at->turn += digit * turn;
}

INLINE uint index_of(uint line, uint place, uint inner)
{
    return line / inner * (LENGTH * inner) + line % inner + place * inner;
}

INLINE bool has_adjacent_lanes(uint line, uint inner)
{
    return inner % LANES == 0 || (inner > LANES && line % inner <= inner - LANES);
}

INLINE bool is_past_end(const Pass* pass, uint line)
{
    return IS_RAGGED && line >= pass->line_count;
}

// Elements from the first lane to another.
INLINE uint lane_offset(uint line, uint lane, uint inner)
{
    return inner == 1 ? lane * LENGTH : index_of(line + lane, 0, inner) - index_of(line, 0, inner);
}

// A CPU's prefetcher loses track of lanes that share a page. This asks for the same memory in order: that of later
// lines of x, and of these lines of y. OpenCL's own prefetch does nothing on PoCL.
INLINE void prefetch_lines(const Pass* pass, uint line, uint place)
{
#if defined(__clang__) && defined(__x86_64__)
    const size_t line_bytes = LENGTH * sizeof(Complex), offset = line * line_bytes + place * sizeof(Lanes);
    if (IN_INNER == 1 && line_bytes < 4096) {
        __builtin_prefetch((const void*)((size_t)pass->x + offset + LANES * line_bytes + 2048), 0, 2);
        __builtin_prefetch((const void*)((size_t)pass->y + offset), 1, 2);
    }
#endif
}

// A line past the end reads as an earlier one, which spares a branch that would keep loads from overlapping.
INLINE Lanes load(const Pass* pass, const Butterfly* at, uint further)
{
    const uint line = is_past_end(pass, at->line) ? pass->first_line : at->line;
    const global StoredComplex* x = pass->x + index_of(line, at->place, IN_INNER) + further * IN_INNER;
    if (has_adjacent_lanes(line, IN_INNER))
        return *(const global StoredLanes*)x;
    if (is_past_end(pass, line + LANES - 1)) {
        LaneParts some = {(Lanes)0};
        for (uint lane = 0; line + lane < pass->line_count; ++lane)
            some.lane[lane] = x[lane_offset(line, lane, IN_INNER)];
        return some.all;
    }
    prefetch_lines(pass, line, at->place);
    LaneParts value;
    UNROLLED for (uint lane = 0; lane < LANES; ++lane)
        value.lane[lane] = x[lane_offset(line, lane, IN_INNER)];
    return value.all;
}

INLINE void store(const Pass* pass, const Butterfly* at, uint further, Lanes all)
{
    if (is_past_end(pass, at->line))
        return;
    global StoredComplex* y = pass->y + index_of(at->line, at->place, OUT_INNER) + further * OUT_INNER;
    if (has_adjacent_lanes(at->line, OUT_INNER)) {
        *(global StoredLanes*)y = all;
    } else if (is_past_end(pass, at->line + LANES - 1)) {
        const LaneParts some = {all};
        for (uint lane = 0; at->line + lane < pass->line_count; ++lane)
            y[lane_offset(at->line, lane, OUT_INNER)] = some.lane[lane];
    } else {
        const LaneParts value = {all};
        UNROLLED for (uint lane = 0; lane < LANES; ++lane)
            y[lane_offset(at->line, lane, OUT_INNER)] = value.lane[lane];
    }
}

#if REST > 1
// The twiddle between this pass and the next, for each lane's line.
INLINE Lanes root_between_passes(const Pass* pass, uint line, uint place)
{
    LaneParts roots;
    for (uint lane = 0; lane < LANES; ++lane) {
        const uint power = (line + lane) / OUT_INNER % REST * place;
        roots.lane[lane] = TWIDDLES == COMPUTED ? computed_root(power, (uint)LENGTH * REST)
                                                : product(pass->table[COARSE_AT + power / FINE_COUNT],
                                                          pass->table[FINE_AT + power % FINE_COUNT]);
    }
    return roots.all;
}
#endif

INLINE bool is_power_of_two(uint number)
{
    return (number & (number - 1)) == 0;
}
