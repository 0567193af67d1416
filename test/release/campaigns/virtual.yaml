variables: {shape: [3, 4, 5, 6]}
parameters: {STEP: [1, 2]}
arguments:
  y: {type: int, shape: [360], role: output}
kernels:
  - name: number
    virtual: true
    global: shape
    limits: {max_work_group_size: 16}
    code: |
      kernel void number(global int* y) {
          if (virtual_skip()) return;
          y[virtual_global_flat_id()] = virtual_global_flat_id() + 0 * STEP;
      }
verify:
  kernels:
    - {name: count, global: [360], code: "kernel void count(global int* y) { y[get_global_id(0)] = get_global_id(0); }"}
