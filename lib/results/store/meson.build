sources = files(
  'database_file.cpp',
  'encoding.cpp',
  'problems.cpp',
  'record.cpp',
  'sqlite.cpp',
  'store.cpp',
  'winner.cpp',
)
