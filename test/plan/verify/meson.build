sources = files(
  'answer_test.cpp',
  'compare_test.cpp',
  'doubts_test.cpp',
)
