# A 2D convolution. It shows constant memory, local memory sized by the parameters, an #include,
# and a plain kernel as the reference.
version: 1

variables:
  width: 1000
  height: 600
  radius: 2
  side: 2 * radius + 1      # a variable may read earlier ones

parameters:
  BLOCK_X: {values: [16, 32, 64], default: 32}
  BLOCK_Y: [2, 4]
  ROWS: [1, 4]

derived:
  patch_width: BLOCK_X + 2 * radius
  patch_height: BLOCK_Y * ROWS + 2 * radius

constraints:
  - BLOCK_X * BLOCK_Y <= device.max_work_group_size
  - 4 * patch_width * patch_height <= device.local_mem_size

arguments:
  result: {type: float, shape: [height, width], role: output}
  image: {type: float, shape: [height, width], fill: {uniform: [0, 1]}}
  weights: {type: float, shape: [side, side], space: constant, fill: {uniform: [0, 1]}}
  size: {type: int2, value: [width, height]}
  patch: {type: float, shape: [patch_height, patch_width], space: local}

kernels:
  - source: convolution.cl
    name: convolve
    args: [result, image, weights, size, patch]
    defines: {RADIUS: radius}   # only parameters become macros by themselves
    groups: [width / BLOCK_X, height / (BLOCK_Y * ROWS)]   # fractions round up
    local: [BLOCK_X, BLOCK_Y]

verify:
  kernels:
    - source: convolution_plain.cl
      name: convolve_plainly
      args: [result, image, weights, size]
      defines: {RADIUS: radius}
      global: [width, height]
  rtol: 1e-5

metrics:
  GFLOP/s: 2 * side**2 * width * height / time / 1e6
