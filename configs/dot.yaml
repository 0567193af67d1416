# The dot product of x and y, as a pair (hi, lo). Choose a problem with --set, as in --set n=2**28.
# hone::dot uses the winners of this campaign. The routine brings the kernels, the space and the reference.
version: 1
name: dot
routine: dot

variables:
  n: 2**24
  precision: single     # or double
  max_error: 0          # double-word accuracy; 1e-6 of the terms' magnitudes lets in cheaper methods

metrics:
  GB/s: 8 * n * (2 if precision == 'double' else 1) / time / 1e6

search: {max_evals: 100}
