sources = files(
  'compiler_input.cpp',
  'folding.cpp',
  'identity.cpp',
  'likeness.cpp',
  'local_size.cpp',
  'outcome.cpp',
  'pareto.cpp',
  'plan.cpp',
  'recording.cpp',
  'routine.cpp',
  'vendor.cpp',
  'virtual_functions.cpp',
)
