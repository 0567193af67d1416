sources = files(
  'compare.cpp',
  'poison.cpp',
)
