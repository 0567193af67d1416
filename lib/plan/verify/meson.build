sources = files(
  'compare.cpp',
  'doubts.cpp',
  'exact_sum.cpp',
  'pairs.cpp',
  'poison.cpp',
)
