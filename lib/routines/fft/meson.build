sources = files(
  'call.cpp',
  'config.cpp',
  'plan.cpp',
  'problem.cpp',
  'program.cpp',
  'reference.cpp',
  'routine.cpp',
  'steps.cpp',
  'tile.cpp',
)
