// Each work-group adds up its share of x, and writes one element of sums.
//
// BLOCK: the work-group's size, a power of two
// CONTIGUOUS: a work-item reads one run of elements, as CPUs like, instead of every so many, as GPUs do

float sum_of_share(global const float* x, int count)
{
    const int item = get_global_id(0), items = get_global_size(0);
#if CONTIGUOUS
    const int share = (count + items - 1) / items;
    const int first = item * share, end = min(first + share, count), stride = 1;
#else
    const int first = item, end = count, stride = items;
#endif
    float sum = 0.0f;
    for (int i = first; i < end; i += stride)
        sum += x[i];
    return sum;
}

kernel void sum_by_group(global float* sums, global const float* x, int count)
{
    local float shares[BLOCK];
    const int item = get_local_id(0);
    shares[item] = sum_of_share(x, count);

    for (int left = BLOCK / 2; left > 0; left /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < left)
            shares[item] += shares[item + left];
    }
    if (item == 0)
        sums[get_group_id(0)] = shares[0];
}
