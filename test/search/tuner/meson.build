sources = files(
  'stopping_test.cpp',
  'tuner_test.cpp',
)
