sources = files(
  'evaluator.cpp',
  'outcome.cpp',
  'pareto.cpp',
  'plan.cpp',
  'settings.cpp',
)
