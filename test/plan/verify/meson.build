sources = files(
  'compare_test.cpp',
  'doubts_test.cpp',
)
