sources = files(
  'timing_test.cpp',
)
