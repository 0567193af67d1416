sources = files(
  'database_file.cpp',
  'encoding.cpp',
  'sqlite.cpp',
  'store.cpp',
)
