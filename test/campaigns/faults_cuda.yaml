# The statuses are those of faults.yaml. It needs a GPU.
variables: {n: 4096}
parameters:
  FAULT: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 100]
arguments:
  y: {type: float, shape: [n], role: output}
  x: {type: float, shape: [n], fill: {uniform: [-1, 1]}}
  count: {type: int, value: n}
kernels:
  - {source: faults.cu, name: scale, global: [n], local: [64]}
verify:
  expected: {y: "2 * x[i] + 1"}
  atol: 1e-6
timeouts: {run_seconds: 2}
