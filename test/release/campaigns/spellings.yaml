# The other spellings that the first release took.
parameters: {T: [float, double]}
arguments:
  y: {type: float32, shape: [4, 8], role: output}
  picture: {type: image2d_t, element: float, shape: [4, 8], fill: {uniform: {min: 1, max: 2}}}
  nearest: {type: sampler_t, normalized_coords: false}
  noise: {type: float, shape: [32], space: constant, fill: {normal: {stddev: 2}}}
  steps: {type: T, shape: [32], fill: {linear: {step: 2}}}
  box: {type: struct, fields: {n: int, w: float}, value: {n: 4, w: 0.5}}
  tile: {type: float, shape: [8], space: local, role: scratch}
kernels:
  - name: mix_up
    groups: [1, 4]
    local: [8, 1]
    code: |
      typedef struct { int n; float w; } Box;
      kernel void mix_up(global float* y, read_only image2d_t picture, sampler_t nearest, constant float* noise,
                      global T* steps, Box box, local float* tile) {
          const int2 at = (int2)(get_global_id(0), get_global_id(1));
          const int i = 8 * at.y + at.x;
          y[i] = read_imagef(picture, nearest, at).x + noise[i] + steps[i] + box.n * box.w;
      }
verify:
  expected: {y: {expression: "picture[i] + noise[i] + steps[i] + 2", atol: 1e-4}}
objective: [{minimize: time}, {minimize: error_abs}]
