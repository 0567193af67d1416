void add_up(int* total, const int* x)
{
    for (int i = 0; i < 64; ++i)
        *total += x[i];
}
