sources = files(
  'messages_test.cpp',
)
