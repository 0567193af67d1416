# A CUDA kernel with a template argument, dynamic shared memory and a __constant__ array.
variables: {n: 2**20, radius: 4}

parameters:
  block: [64, 128, 256, 512, 1024]
  tile: [1, 2, 4, 8, 16]

arguments:
  y: {type: float, shape: [n], role: output}
  x: {type: float, shape: [n + 2 * radius]}
  count: {type: int, value: n}
  window: {type: float, shape: [block * tile + 2 * radius], space: local}
  weights: {type: float, shape: [2 * radius + 1], space: constant}

kernels:
  - source: stencil.cu
    name: stencil<tile>
    defines: {RADIUS: radius}
    groups: [n / (block * tile)]
    local: [block]

verify:
  expected:
    y: sum(weights[k] * x[i + k] for k in range(2 * radius + 1))

measure: {observers: [resources]}
