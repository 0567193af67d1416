// For a compiler that loses a struct which is assigned whole to an element of an array, as rusticl's does. It
// goes before sum.cl, in which each `terms[i] = PAIRS;` has become `SET_PAIRS(terms[i], PAIRS);`. Stored results
// hold digests of sum.cl, so that file stays as it is for the drivers that they were measured on.

#define SET_PAIRS(place, pairs)    \
    do {                           \
        const Pairs given = pairs; \
        place.high = given.high;   \
        place.low = given.low;     \
    } while (0)
