sources = files(
  'clblast_reader.cpp',
  'document.cpp',
  'gzip.cpp',
  'kernel_tuner_reader.cpp',
  'readers.cpp',
  'recording_file.cpp',
  'stored.cpp',
  't1.cpp',
  't1_kernel.cpp',
  't4_reader.cpp',
  'writers.cpp',
)
