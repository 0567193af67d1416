# A product of matrices of any shape. Small ones want small tiles, so its winner changes with the size.
version: 1

variables: {m: 512, n: 512, k: 512}

parameters:
  TILE_M: [32, 16, 64, 128]
  TILE_N: [32, 16, 64, 128]
  TILE_K: [16, 8, 32]
  PART_M: [2, 1, 4, 8]
  PART_N: [2, 1, 4, 8]

constraints:
  - 64 <= TILE_M * TILE_N // (PART_M * PART_N) <= min(256, device.max_work_group_size)
  - 4 * TILE_K * (TILE_M + 1 + TILE_N) <= device.local_mem_size

arguments:
  c: {type: float, shape: [m, n], role: output}
  a: {type: float, shape: [m, k], fill: {uniform: [-1, 1]}}
  b: {type: float, shape: [k, n], fill: {uniform: [-1, 1]}}
  m: {type: int, value: m}
  n: {type: int, value: n}
  k: {type: int, value: k}

kernels:
  - source: matmul.cl
    name: matmul
    groups: [n / TILE_N, m / TILE_M]
    local: [TILE_N // PART_N, TILE_M // PART_M]

verify:
  kernels:
    - {source: matmul.cl, name: plain_matmul, global: [n, m]}
  atol: 1e-3

metrics:
  GFLOP/s: 2 * m * n * k / time / 1e6
