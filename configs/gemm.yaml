# D = alpha A B + beta C, row-major. Choose a problem with --set, as in --set m=4096 --set precision=half.
# hone::gemm uses the winners of this campaign. The routine brings the kernels, the space and the reference.
version: 1
name: gemm
routine: gemm

variables:
  m: 1024
  n: 1024
  k: 1024
  batch: 1
  precision: single     # half, single, double, int8, complex64 or complex128
  transpose_a: false    # a is stored as k x m
  transpose_b: false    # b is stored as n x k
  alpha: 1              # a complex one is [real, imaginary]
  beta: 0

metrics:
  GFLOP/s: 2 * batch * m * n * k / time / 1e6

search: {max_evals: 200}
