// The products between the transforms of Bluestein's method, for a length that no work-group can hold. Multiplies
// each element by the weight of its place along the axis, and pads the axis with zeros or cuts it short.
//
// IN_LENGTH, OUT_LENGTH   of the axis
// INNER                   elements from one place to the next
// ITEMS                   work-items in a group

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
fft_weigh(const global StoredComplex* x, global StoredComplex* y, const global Complex* restrict weights, uint count,
          Complex load_factor, Complex store_factor)
{
    const uint index = get_global_id(0);
    if (index >= count)
        return;
    const uint inner = INNER, outer = index / (OUT_LENGTH * inner), within = index % (OUT_LENGTH * inner);
    const uint place = within / inner;
    Complex value = 0;
    if (place < IN_LENGTH)
        value = product(x[outer * (IN_LENGTH * inner) + within] * load_factor, weights[place]);
    y[index] = value * store_factor;
}
