sources = files(
  'launcher.cpp',
  'lookup.cpp',
  'prepare.cpp',
  'program_cache.cpp',
)
