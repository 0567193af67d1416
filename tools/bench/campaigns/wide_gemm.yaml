# configs/tiled_gemm.yaml with more sizes of tile, at a size of matrix that they all divide.
version: 1
name: tiled_gemm

variables:
  size: 3072

parameters:
  BM: {values: [32, 48, 64, 96, 128, 192, 256], default: 64}
  BN: {values: [32, 48, 64, 96, 128, 192, 256], default: 64}
  BK: [4, 8, 12, 16, 24, 32, 48]
  TM: [4, 8, 12, 16]
  TN: [4, 8, 12, 16]
  UNROLL: [1, 2, 4, 8, 16, 32]

derived:
  items: BM * BN // (TM * TN)

constraints:
  - 32 <= items <= 256
  - BM % (4 * TM) == 0 and BN % (8 * TN) == 0
  - BK * BM % (4 * items) == 0 and BK * BN % (4 * items) == 0
  - UNROLL <= BK
  - 8 * BK * (BM + BN) <= 49152

arguments:
  edge: {type: int, value: size}
  a: {type: float, shape: [size, size], fill: {uniform: [-1, 1]}}
  b: {type: float, shape: [size, size], fill: {uniform: [-1, 1]}}
  c: {type: float, shape: [size, size], role: output}

kernels:
  - source: ../../../configs/tiled_gemm.cl
    name: tiled_gemm
    args: [edge, a, b, c]
    groups: [size // BN, size // BM]
    local: [items, 1]

verify:
  kernels:
    - source: ../../../configs/tiled_gemm.cl
      name: plain_gemm
      args: [edge, a, b, c]
      global: [size, size]
  atol: 1e-2
