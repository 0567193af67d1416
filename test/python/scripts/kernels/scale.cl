#define SCALE(a, x) ((a) * (x))
