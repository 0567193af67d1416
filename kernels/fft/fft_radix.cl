// dft_RADIX: the forward DFT of a few values in registers. A program has a copy of this file for each radix, because
// compilers reliably unroll only loops whose bounds are literals.
//
// RADIX           the length
// FIRST, SECOND   its factors, whose DFTs are already defined; FIRST is 1 for a prime
// ROOTS           the parts of exp(-2 pi i k / RADIX), for k from 0 up

constant Real JOIN(roots_, RADIX)[] = {ROOTS};
#define ROOT(k) ((Complex)(JOIN(roots_, RADIX)[2 * (k)], JOIN(roots_, RADIX)[2 * (k) + 1]))

#if FIRST == 1

// Outputs k and -k share their products, and so do inputs j and -j.
INLINE void JOIN(dft_, RADIX)(Lanes* values)
{
    const Lanes first = values[0];
    Lanes sums[RADIX / 2 + 1], differences[RADIX / 2 + 1];
    UNROLLED for (uint j = 1; j <= RADIX / 2; ++j) {
        sums[j] = values[j] + values[RADIX - j];
        differences[j] = values[j] - values[RADIX - j];
        values[0] += sums[j];
    }
    UNROLLED for (uint k = 1; k <= RADIX / 2; ++k) {
        Lanes cosines = first + sums[1] * ROOT(k).x, sines = differences[1] * ROOT(k).y;
        UNROLLED for (uint j = 2; j <= RADIX / 2; ++j) {
            cosines += sums[j] * ROOT(j * k % RADIX).x;
            sines += differences[j] * ROOT(j * k % RADIX).y;
        }
        values[k] = cosines + times_i(sines);
        values[RADIX - k] = cosines - times_i(sines);
    }
}

#else

INLINE void JOIN(dft_, RADIX)(Lanes* values)
{
    Lanes rows[FIRST][SECOND];
    UNROLLED for (uint j = 0; j < SECOND; ++j) {
        Lanes column[FIRST];
        UNROLLED for (uint i = 0; i < FIRST; ++i)
            column[i] = values[i * SECOND + j];
        JOIN(dft_, FIRST)(column);
        UNROLLED for (uint i = 0; i < FIRST; ++i)
            rows[i][j] = i * j == 0           ? column[i]
                         : 4 * i * j == RADIX ? -times_i(column[i])
                                              : times(column[i], ROOT(i * j));
    }
    UNROLLED for (uint i = 0; i < FIRST; ++i) {
        JOIN(dft_, SECOND)(rows[i]);
        UNROLLED for (uint j = 0; j < SECOND; ++j)
            values[i + j * FIRST] = rows[i][j];
    }
}

#endif
#undef ROOT
