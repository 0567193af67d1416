# A 7 x 7 convolution, with the block and tile sizes that the Benchmark Hub's convolution has.
version: 1
name: blur

variables:
  size: 4096

parameters:
  BLOCK_X: {values: "range(16, 257, 16)", default: 32}
  BLOCK_Y: [1, 2, 4, 8, 16]
  TILE_X: [1, 2, 3, 4]
  TILE_Y: [1, 2, 3, 4]
  STAGED: [0, 1]
  PADDING: [0, 1]

constraints:
  - 32 <= BLOCK_X * BLOCK_Y <= 1024
  - PADDING <= STAGED
  - STAGED * 4 * (BLOCK_X * TILE_X + 6 + PADDING) * (BLOCK_Y * TILE_Y + 6) <= 49152

arguments:
  result: {type: float, shape: [size, size], role: output}
  image: {type: float, shape: [size + 6, size + 6], fill: {uniform: [0, 1]}}
  weights: {type: float, shape: [7, 7], space: constant, fill: {uniform: [0, 1]}}
  edge: {type: int, value: size}

kernels:
  - source: blur.cl
    name: blur
    args: [result, image, weights, edge]
    groups: [size / (BLOCK_X * TILE_X), size / (BLOCK_Y * TILE_Y)]
    local: [BLOCK_X, BLOCK_Y]

verify:
  kernels:
    - source: blur.cl
      name: blur_plainly
      args: [result, image, weights, edge]
      global: [size, size]
  rtol: 1e-5
