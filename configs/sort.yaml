# A sort in many passes. It shows nested loops, `when` inside a loop, and a checking function.
version: 1

variables:
  n: 2**23
  stages: ceil(log2(n))

parameters:
  BLOCK: [256, 128, 512]
  TILE: [1, 512, 1024, 2048, 4096]      # 1: every pass goes through global memory

constraints:
  - TILE == 1 or TILE >= 2 * BLOCK
  - BLOCK <= device.max_work_group_size

arguments:
  unsorted: {type: uint, shape: [n], fill: {integers: [0, 2**32]}}
  keys: {type: uint, shape: [n], role: inout, fill: "unsorted[i]"}
  count: {type: uint, value: n}

kernels:
  - for: {run: "[2**s for s in range(stages)]"}
    kernels:
      - for: {stride: "[2**s for s in range(stages, -1, -1) if TILE <= 2**s <= run]"}
        kernels:
          - source: sort.cl
            name: global_pass
            args: [keys, count, {type: uint, value: run}, {type: uint, value: stride}]
            global: [2**stages / 2]
            local: [BLOCK]
      - source: sort.cl
        name: local_passes
        when: TILE > 1
        args: [keys, count, {type: uint, value: run}]
        groups: [n / TILE]
        local: [BLOCK]

verify:
  check:
    args: [keys, unsorted, count]
    code: |
      #include <algorithm>

      int differs(const unsigned* keys, unsigned* unsorted, unsigned count)
      {
          std::sort(unsorted, unsorted + count);
          return !std::equal(keys, keys + count, unsorted);
      }
  also: [{n: 4097}, {n: 1}]

metrics:
  Mkeys/s: n / time / 1e3
