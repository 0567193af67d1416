sources = files(
  'prior.cpp',
  'replay.cpp',
)
