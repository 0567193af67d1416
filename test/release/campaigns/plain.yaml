variables: {n: 256, factor: 2}
sweep: {n: [256, 512]}
parameters:
  block: {values: [16, 32], default: 32}
  WRONG: [false, true]
derived: {groups: n // block}
constraints: [groups >= 8]
arguments:
  y: {type: float, shape: [n], role: output}
  x: {type: float, shape: [n], fill: {uniform: [-1, 1]}}
  count: {type: int, value: n}
kernels:
  - {source: plain.cl, name: plain, global: [n], local: [block], defines: {FACTOR: factor}, options: -cl-mad-enable}
verify: {expected: {y: "factor * x[i] + 1"}, atol: 1e-6}
metrics: {GB/s: 8 * n / time / 1e6}
objective: {maximize: GB/s}
