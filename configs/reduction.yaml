# The sum of an array, by one kernel or two. It shows `when`, scratch memory sized by a parameter,
# and a C function as the reference.
version: 1

variables:
  n: 1000003

parameters:
  BLOCK: [64, 256]
  groups: {values: [1, 16, 256], default: 256}   # the source never reads it, so it costs no build
  CONTIGUOUS: [false, true]

constraints:
  - BLOCK <= device.max_work_group_size

arguments:
  total: {type: float, shape: [1], role: output}
  x: {type: float, shape: [n], fill: {uniform: [0, 1]}}
  count: {type: int, value: n}
  partial: {type: float, shape: [groups], role: scratch}
  partial_count: {type: int, value: groups}

kernels:                    # those whose `when` holds run in order, and are timed together
  - &sum
    source: reduction.cl
    name: sum_by_group
    when: groups == 1
    args: [total, x, count]
    groups: [1]
    local: [BLOCK]
  - {<<: *sum, when: groups > 1, args: [partial, x, count], groups: [groups]}
  - {<<: *sum, when: groups > 1, args: [total, partial, partial_count]}

verify:
  host:
    language: c
    name: add_up
    args: [total, x, count]
    code: |
      void add_up(double* total, const float* x, int count)
      {
          for (int i = 0; i < count; ++i)
              *total += x[i];
      }
  types: {total: double}    # the reference is wider than the output
  rtol: 1e-5

metrics:
  GB/s: 4 * n / time / 1e6

objective: {maximize: GB/s}
