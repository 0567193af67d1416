sources = files(
  'array.cpp',
  'c_text.cpp',
  'csv.cpp',
  'data_type.cpp',
  'gzip.cpp',
  'hash.cpp',
  'json.cpp',
  'json_document.cpp',
  'location.cpp',
  'npy.cpp',
  'option_words.cpp',
  'random.cpp',
  'table.cpp',
  'text.cpp',
  'value.cpp',
  'wire.cpp',
)
sources += kernel_files
