parameters: {HEADER: [plain.h], block: [4, 8]}
arguments:
  y: {type: float2, shape: [8], role: output}
  x: {type: float, shape: [8], fill: "sin(i) + 2"}
kernels:
  - name: split
    global: [8]
    local: [block]
    code: |
      #include <hone/compensated.cl>
      #include HEADER
      kernel void split(global float2* y, global float* x) { y[get_global_id(0)] = (float2)(x[get_global_id(0)], OFFSET); }
verify: {configuration: {block: 8}, pairs: [y], y: {rtol: 1e-9}}
