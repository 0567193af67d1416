sources = files(
  'backend_test.cpp',
  'named_types_test.cpp',
)
