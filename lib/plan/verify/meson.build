sources = files(
  'answer.cpp',
  'compare.cpp',
  'doubts.cpp',
  'exact_sum.cpp',
  'ordering.cpp',
  'pairs.cpp',
  'poison.cpp',
)
