sources = files(
  'prior.cpp',
  'replay.cpp',
  'score.cpp',
  'value_index.cpp',
)
