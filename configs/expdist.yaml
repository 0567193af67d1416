# The overlap of two clouds of Gaussian points. Choose a problem with --set, as in --set m=40000 --set dim=3.
# hone::expdist uses the winners of this campaign. The routine brings the kernels, the space and the reference.
version: 1
name: expdist
routine: expdist

variables:
  m: 4096               # points of a
  n: 4096               # points of b
  dim: 2                # or 3
  normalised: false
  precision: double     # or single
  covariances: false    # in 3D, scale_b holds nine ready values a point, and there is no rotation
  capacity: 1000000     # with more partial sums than this, the column kernel takes over from the tiled one

metrics:
  Gpairs/s: m * n / time / 1e6

search: {max_evals: 100}
