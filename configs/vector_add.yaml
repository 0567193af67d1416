# The smallest campaign: which work-group size adds two vectors fastest?
variables: {n: 1048576}
parameters: {block: [16, 32, 64, 128, 256]}
arguments:
  a: {type: float, shape: [n]}
  b: {type: float, shape: [n]}
  c: {type: float, shape: [n], role: output}
  count: {type: uint, value: n}
kernels:
  - code: |
      kernel void add(global const float* a, global const float* b, global float* c, uint count) {
          const size_t i = get_global_id(0);
          if (i < count) c[i] = a[i] + b[i];
      }
    name: add
    global: [n]
    local: [block]
verify:
  expected: {c: "a[i] + b[i]"}
