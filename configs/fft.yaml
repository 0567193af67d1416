# A complex FFT, row-major. Choose a problem with --set, as in --set "shape=[19,4097]" --set "axes=[1]".
# hone::Fft uses the winners of this campaign. The routine brings the kernels, the space and the reference.
version: 1
name: fft
routine: fft

variables:
  shape: [1024, 1024]
  axes: all             # or a list of those to transform, from 0; the rest are batch
  inverse: false        # the plus sign in the exponent, and 1/n for each axis
  precision: single     # or double

metrics:
  GFLOP/s: >-
    5 * round(2 ** sum([log2(side) for side in shape]))
    * sum([log2(shape[axis]) for axis in (range(len(shape)) if axes == 'all' else axes)]) / time / 1e6

search: {max_evals: 100}
