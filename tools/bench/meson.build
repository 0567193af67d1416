benchmarks = [
  executable('expdist', 'expdist.cpp', dependencies: internal_dep, build_by_default: false),
  executable('launch-cost', 'launch_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('loop-cost', 'loop_cost.cpp', dependencies: internal_dep, build_by_default: false),
]
if mpi_dep.found()
  benchmarks += executable('mpi-scaling', 'mpi_scaling.cpp', dependencies: internal_dep, build_by_default: false)
endif

alias_target('benchmarks', benchmarks)
