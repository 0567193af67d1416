// The way out to D for kernels whose neighbouring work-items hold neighbouring elements.

// The element must lie inside D.
INLINE void put_element(Output out, int row, int column, Element sum)
{
    global TARGET* d = out.d + (row * out.d_pitch + column) * PARTS;
#if IS_SPLIT
    *(global Element*)d = sum;
#else
    finish_element(sum, out.alpha, out.beta, out.c + (row * out.c_pitch + column) * PARTS, d);
#endif
}

// Drops whatever lies outside D.
INLINE void store_element(Output out, int row, int column, Element sum)
{
    if (row < out.m && column < out.n)
        put_element(out, row, column, sum);
}

// With this, the compiler leaves out all that concerns C. Where k is short, that is much of the work.
INLINE Output without_c(Output out)
{
    out.beta = (Element)(0);
    return out;
}
