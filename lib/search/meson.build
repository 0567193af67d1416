sources = files(
  'auto.cpp',
  'brute_force.cpp',
  'options.cpp',
  'random_sample.cpp',
  'stepwise.cpp',
  'strategy.cpp',
)
