// What every GEMM kernel shares: the types, the share of a work-group, and the way out to D.
// D = alpha A B + beta C, with C and D row-major. The "outer" side of A is m, and that of B is n.
//
// STORED, RESULT, SCALAR   the scalar types of A and B, of C and D, and of the sums
// IS_HALF                  the first two are half, which is only loaded and stored
// PARTS                    scalars in an element: 2 if it is complex
// LANES                    scalars in a run, the vector that sums are kept in
// TILE_M, TILE_N           the tile of D that a work-group computes
// A_ALONG_K, B_ALONG_K     neighbours in memory differ in k, not in the outer index
// A_PARTS, B_PARTS         1 for a real operand of a complex product
// A_ALIGNED, B_ALIGNED, D_ALIGNED   rows hold whole vectors, at addresses that are multiples of their size
// A_PACKED, B_PACKED       the operand is first copied to the form that the kernel reads best
// BYTES                    of a scalar of A and B
// IS_SPLIT                 work-groups sum parts of k, and gemm_sum adds those
// STRETCH                  unless 0, sums are put aside and start anew after this much of k, to bound their error

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#define RUN (LANES / PARTS)

typedef JOIN(SCALAR, LANES) Run;
#if PARTS == 2
typedef JOIN(SCALAR, 2) Element;
#else
typedef SCALAR Element;
#endif

typedef union {
    Run run;
    Element at[RUN];
} Elements;

// Where the matrices of a batch lie in a buffer, in elements.
typedef struct {
    long offset, pitch, stride;
} Placement;

typedef struct {
    Placement a, b, c, d;
    int m, n, k;
    int batch;
    int splits, split_depth;
} Geometry;

#if IS_HALF
#define READ(p) vload_half(0, p)
#define WRITE(value, p) vstore_half(value, 0, p)
#define READ_RUN(p, aligned) ((aligned) ? JOIN(vloada_half, LANES)(0, p) : JOIN(vload_half, LANES)(0, p))
#define WRITE_RUN(value, p) JOIN(vstore_half, LANES)(value, 0, p)
#define WRITE_ALIGNED_RUN(value, p) JOIN(vstorea_half, LANES)(value, 0, p)
#else
#define READ(p) (*(p))
#define WRITE(value, p) (*(p) = (value))
#define WRITE_RUN(value, p) JOIN(vstore, LANES)(value, 0, p)
#define WRITE_ALIGNED_RUN(value, p) (*(global Run*)(p) = (value))
#define READ_RUN(p, aligned) ((aligned) ? *(global const Run*)(p) : JOIN(vload, LANES)(0, p))
#endif

#if PARTS == 2
#define READ_ELEMENT(p, parts) (Element)((p)[0], (parts) == 2 ? (p)[1] : 0)
#define WRITE_ELEMENT(value, p) vstore2(value, 0, p)

INLINE bool is_zero(Element x)
{
    return x.x == 0 && x.y == 0;
}
INLINE Element times(Element x, Element y)
{
    return x.x * y + x.y * (Element)(-y.y, y.x);
}

INLINE Run add_product(Run sum, Element x, Run y)
{
    Run turned = y;
    turned.even = -y.odd;
    turned.odd = y.even;
    return x.y * turned + (x.x * y + sum);
}
#else
#define READ_ELEMENT(p, parts) READ(p)
#define WRITE_ELEMENT WRITE

INLINE bool is_zero(Element x)
{
    return x == 0;
}
INLINE Element times(Element x, Element y)
{
    return x * y;
}
INLINE Run add_product(Run sum, Element x, Run y)
{
    return x * y + sum;
}
#endif

INLINE Run read_operand_run(global const STORED* p, bool aligned)
{
#if IS_HALF
    return READ_RUN(p, aligned);
#else
    return JOIN(convert_, JOIN(SCALAR, LANES))(aligned ? *(global const JOIN(STORED, LANES)*)p
                                                       : JOIN(vload, LANES)(0, p));
#endif
}

// What a work-group computes at a time.
typedef struct {
    int row, column;
    int k_begin, k_end;
    uint matrix;  // of the batch
    uint sheet;   // counts each part of k of each matrix
} Share;

// Shares that run together cover a band of a few tile rows, so that they find A and B in the cache.
INLINE Share share_of(Geometry g, uint number)
{
    const uint band = 8, down = (g.m + TILE_M - 1) / TILE_M, across = (g.n + TILE_N - 1) / TILE_N;
    const uint sheet = number / (down * across), tile = number - sheet * down * across;
    const uint top = tile / (band * across) * band, height = min(band, down - top),
               rest = tile - top * across;
    Share share = {(top + rest % height) * TILE_M, rest / height * TILE_N, 0, g.k, sheet, sheet};
    if (IS_SPLIT) {
        share.matrix = sheet / g.splits;
        share.k_begin = (sheet - share.matrix * g.splits) * g.split_depth;
        share.k_end = share.k_begin + min(g.split_depth, g.k - share.k_begin);
    }
    return share;
}

// C may be D, so neither is `restrict`.
INLINE void finish_element(Element sum, Element alpha, Element beta, global const RESULT* c, global RESULT* d)
{
    Element value = times(alpha, sum);
    if (!is_zero(beta))
        value += times(beta, READ_ELEMENT(c, PARTS));
    WRITE_ELEMENT(value, d);
}

#if IS_SPLIT
#define TARGET SCALAR
#else
#define TARGET RESULT
#endif

typedef struct {
    global const RESULT* c;
    global TARGET* d;
    long c_pitch, d_pitch;
    int m, n;
    Element alpha, beta;
} Output;

INLINE Output output_of(Geometry g, Share share, Element alpha, Element beta, global const RESULT* c,
                        global TARGET* d)
{
    const Output out = {c + (g.c.offset + share.matrix * g.c.stride) * PARTS,
                        d + (g.d.offset + share.sheet * g.d.stride) * PARTS,
                        g.c.pitch,
                        g.d.pitch,
                        g.m,
                        g.n,
                        alpha,
                        beta};
    return out;
}

// Drops whatever lies outside D.
INLINE void store_run(Output out, int row, int column, Run sum)
{
    if (row >= out.m || column >= out.n)
        return;
    global TARGET* d = out.d + (row * out.d_pitch + column) * PARTS;
#if IS_SPLIT
    // The rows of partial sums are padded to whole runs.
    *(global Run*)d = sum;
#else
    global const RESULT* c = out.c + (row * out.c_pitch + column) * PARTS;
    if (D_ALIGNED || column + RUN <= out.n) {
        Run value = add_product((Run)(0), out.alpha, sum);
        if (!is_zero(out.beta))
            value = add_product(value, out.beta, READ_RUN(c, D_ALIGNED));
        if (D_ALIGNED)
            WRITE_ALIGNED_RUN(value, d);
        else
            WRITE_RUN(value, d);
        return;
    }
    const Elements sums = {sum};
    UNROLLED for (int i = 0; i < RUN - 1; ++i)
        if (column + i < out.n)
            finish_element(sums.at[i], out.alpha, out.beta, c + i * PARTS, d + i * PARTS);
#endif
}

#if IS_SPLIT
// Adds the partial sums, which `g.a` places, in a fixed order. A work-item has one run of D.
kernel void gemm_sum(Geometry g, Element alpha, Element beta, global const SCALAR* restrict partial,
                     global const RESULT* c, global RESULT* d)
{
    const uint across = (g.n + RUN - 1) / RUN, line = (uint)get_global_id(0) / across;
    const uint matrix = line / g.m, row = line % g.m, column = ((uint)get_global_id(0) - line * across) * RUN;
    if (matrix >= g.batch)
        return;
    partial += (matrix * g.splits * g.a.stride + row * g.a.pitch + column) * PARTS;
    Elements sums = {(Run)(0)};
    for (int part = 0; part < g.splits; ++part)
        sums.run += *(global const Run*)(partial + part * g.a.stride * PARTS);

    c += (g.c.offset + matrix * g.c.stride + row * g.c.pitch + column) * PARTS;
    d += (g.d.offset + matrix * g.d.stride + row * g.d.pitch + column) * PARTS;
    UNROLLED for (int i = 0; i < RUN; ++i)
        if (column + i < g.n)
            finish_element(sums.at[i], alpha, beta, c + i * PARTS, d + i * PARTS);
}
#endif

// A copy of an operand in the form that a kernel reads best.
typedef struct {
    Placement from, to;
    int rows, columns;  // of the original, as it is stored
    int parts;          // likewise
    short transposes, expands;
} Packing;
