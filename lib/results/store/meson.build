sources = files(
  'database_file.cpp',
  'encoding.cpp',
  'record.cpp',
  'sqlite.cpp',
  'store.cpp',
  'winner.cpp',
)
