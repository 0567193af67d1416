# A time loop with temporal blocking. It shows `for`, `swap`, a value written in `args`, and `also`.
version: 1

variables:
  n: 4096
  steps: 60

parameters:
  BLOCK_X: [64, 128]
  BLOCK_Y: [4, 8]
  ROWS: [4, 8]
  DEPTH: [1, 2, 4, 8]

derived:
  inner_x: BLOCK_X - 2 * DEPTH
  inner_y: BLOCK_Y * ROWS - 2 * DEPTH

constraints:
  - inner_y > 0
  - BLOCK_X * BLOCK_Y <= device.max_work_group_size
  - 4 * (BLOCK_X + 2) * (BLOCK_Y * ROWS + 2) <= device.local_mem_size

arguments:
  field: {type: float, shape: [n, n], role: inout, fill: {uniform: [-1, 1]}}
  next: {type: float, shape: [n, n], role: scratch}
  side: {type: int, value: n}

kernels:
  - for: {done: "range(0, steps, DEPTH)"}
    kernels:
      - source: heat.cl
        name: heat
        args: [next, field, side, {type: int, value: "min(DEPTH, steps - done)"}]
        groups: [n / inner_x, n / inner_y]
        local: [BLOCK_X, BLOCK_Y]
      - swap: [field, next]

verify:
  kernels:
    - for: {step: range(steps)}
      kernels:
        - name: one_step
          code: |
            kernel void one_step(global float* next, global const float* field, int n)
            {
                const size_t x = get_global_id(0), y = get_global_id(1);
                const float around = field[y * n + (x + 1) % n] + field[y * n + (x + n - 1) % n] +
                                     field[(y + 1) % n * n + x] + field[(y + n - 1) % n * n + x];
                next[y * n + x] = 0.2f * (field[y * n + x] + around);
            }
          args: [next, field, side]
          global: [n, n]
        - swap: [field, next]
  also: [{n: 131, steps: 9}, {n: 3, steps: 1}]

metrics:
  Gcells/s: n * n * steps / time / 1e6
