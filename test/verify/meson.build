sources = files(
  'compare_test.cpp',
)
