sources = files(
  'evaluator.cpp',
  'outcome.cpp',
  'plan.cpp',
  'settings.cpp',
)
