sources = files(
  'database_file.cpp',
  'encoding.cpp',
  'problems.cpp',
  'record.cpp',
  'sqlite.cpp',
  'sharing.cpp',
  'store.cpp',
  'winner.cpp',
)
