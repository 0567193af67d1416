sources = files(
  'tuner_test.cpp',
)
