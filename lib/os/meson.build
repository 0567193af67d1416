sources = files(
  'file.cpp',
)
