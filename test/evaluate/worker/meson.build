sources = files(
  'messages_test.cpp',
  'throttle_watch_test.cpp',
)
