sources = files(
  'prior.cpp',
  'replay.cpp',
  'score.cpp',
)
