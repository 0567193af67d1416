sources = files(
  'call.cpp',
  'plan.cpp',
  'problem.cpp',
  'reference.cpp',
  'routine.cpp',
  'workbench.cpp',
)
