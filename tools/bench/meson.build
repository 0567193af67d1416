benchmarks = [
  executable('launch-cost', 'launch_cost.cpp', dependencies: internal_dep, build_by_default: false),
  executable('loop-cost', 'loop_cost.cpp', dependencies: internal_dep, build_by_default: false),
]

alias_target('benchmarks', benchmarks)
