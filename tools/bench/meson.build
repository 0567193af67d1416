benchmarks = [
  executable('expdist', 'expdist.cpp', dependencies: internal_dep, build_by_default: false),
  # VkFFT is one large header, which takes minutes to optimise and only writes kernels.
  executable(
    'fft', 'fft.cpp', 'fft_peers.cpp',
    dependencies: internal_dep, override_options: ['optimization=0'], build_by_default: false,
  ),
  executable('launch-cost', 'launch_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('loop-cost', 'loop_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('sum', 'sum.cpp', dependencies: internal_dep, build_by_default: false),
]
if mpi_dep.found()
  benchmarks += executable('mpi-scaling', 'mpi_scaling.cpp', dependencies: internal_dep, build_by_default: false)
endif

alias_target('benchmarks', benchmarks)
