sources = files(
  'npy_test.cpp',
  'values_test.cpp',
)
