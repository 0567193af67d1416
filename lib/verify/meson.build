sources = files(
  'compare.cpp',
  'exact_sum.cpp',
  'pairs.cpp',
  'poison.cpp',
)
