sources = files(
  'compiler_input.cpp',
  'evaluator.cpp',
  'folding.cpp',
  'identity.cpp',
  'local_size.cpp',
  'outcome.cpp',
  'pareto.cpp',
  'plan.cpp',
  'problem.cpp',
  'recording.cpp',
  'settings.cpp',
  'virtual_functions.cpp',
)
