sources = files(
  'array.cpp',
  'data_type.cpp',
  'hash.cpp',
  'json.cpp',
  'location.cpp',
  'random.cpp',
  'text.cpp',
  'value.cpp',
)
