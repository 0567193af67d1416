# An FFT, row-major. Choose a problem with --set, as in --set "shape=[19,4097]" --set "axes=[1]".
# hone::fft uses the winners of this campaign. The routine brings the kernels, the space and the reference.
version: 1
name: fft
routine: fft

variables:
  shape: [1024, 1024]
  axes: all             # or a list of those to transform, from 0; the rest are batch
  inverse: false        # the plus sign in the exponent
  precision: single     # or double
  real: false           # true: `shape` is the real signal's, and the spectrum has n // 2 + 1 along the last of `axes`
  norm: backward        # the direction that divides by n; or forward, ortho (both, by its root) or none

metrics:
  GFLOP/s: >-
    (2.5 if real else 5) * round(2 ** sum([log2(side) for side in shape]))
    * sum([log2(shape[axis]) for axis in (range(len(shape)) if axes == 'all' else axes)]) / time / 1e6

search: {max_evals: 100}
