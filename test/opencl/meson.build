sources = files(
  'backend_test.cpp',
)
