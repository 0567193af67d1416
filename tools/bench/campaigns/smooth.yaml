# 500 configurations of a small kernel, each with macros of its own.
version: 1
name: smooth

variables:
  n: 1000003

parameters:
  BLOCK: [32, 64, 128, 256, 512]
  TILE: "range(1, 11)"
  UNROLL: "range(1, 6)"
  STRIDED: [0, 1]

arguments:
  y: {type: float, shape: [n], role: output}
  x: {type: float, shape: [n + 2], fill: {uniform: [1, 2]}}
  count: {type: int, value: n}

kernels:
  - source: smooth.cl
    name: smooth
    args: [y, x, count]
    global: [n / TILE]
    local: [BLOCK]

verify:
  expected:
    y: 0.25 * x[i] + 0.5 * x[i + 1] + 0.25 * x[i + 2]
  rtol: 1e-5

search: {strategy: brute_force}
