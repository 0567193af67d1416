# VkFFT is one large header, which takes minutes to optimise and only writes kernels.
fft_peers = static_library(
  'fft-peers', 'fft_peers.cpp',
  dependencies: internal_dep, override_options: ['optimization=0'], build_by_default: false,
)

benchmarks = [
  executable('capture-cost', 'capture_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('expdist', 'expdist.cpp', dependencies: internal_dep, build_by_default: false),
  executable(
    'fft', 'fft.cpp', 'fft_probe.cpp', 'fft_survey.cpp',
    dependencies: internal_dep, link_with: fft_peers, build_by_default: false,
  ),
  executable('launch-cost', 'launch_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('loop-cost', 'loop_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('step-loop', 'step_loop.cpp', dependencies: internal_dep, build_by_default: false),
  executable('sum', 'sum.cpp', dependencies: internal_dep, build_by_default: false),
]
if mpi_dep.found()
  benchmarks += executable('mpi-scaling', 'mpi_scaling.cpp', dependencies: internal_dep, build_by_default: false)
endif

alias_target('benchmarks', benchmarks)
