sources = files(
  'measurement_test.cpp',
  'recording_test.cpp',
)
