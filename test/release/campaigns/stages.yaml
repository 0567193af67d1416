parameters: {parts: [1, 4]}
arguments:
  total: {type: int, shape: [1], role: inout, fill: 5}
  x: {type: int, shape: [64], fill: {integers: 10}}
  partial: {type: int, shape: [parts], role: scratch, fill: zeros}
  count: {type: int, value: parts}
kernels:
  - &add
    code: |
      kernel void add(global int* sums, global int* x, int count) { atomic_add(sums + get_global_id(0) % count, x[get_global_id(0)]); }
      kernel void end(global int* total, global int* x) { atomic_add(total, x[get_global_id(0)]); }
    name: add
    args: [partial, x, count]
    global: [64]
    when: parts > 0
  - {<<: *add, name: end, args: [total, partial], global: [parts]}
verify:
  host: {file: stages.c, function: add_up, args: [total, x]}
measure: {iterations: 3, observers: [resources]}
