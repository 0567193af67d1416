# A C function on the host, with OpenMP.
variables: {n: 1000}

parameters:
  tile_rows: [1, 8, 64]
  tile_columns: [8, 64]

arguments:
  to: {type: float, shape: [n, n], role: output}
  original: {type: float, shape: [n, n]}
  side: {type: int, value: n}

kernels:
  - {source: transpose.c, name: transpose}

verify:
  expected: {to: "original[i % n * n + i // n]"}

metrics:
  GB/s: 8 * n * n / time / 1e6
