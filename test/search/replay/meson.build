sources = files(
  'replay_test.cpp',
)
