sources = files(
  'clblast_reader.cpp',
  'kernel_tuner_reader.cpp',
  'ktt_reader.cpp',
  'readers.cpp',
  'recording_file.cpp',
  'stored.cpp',
  'survey.cpp',
  't4_reader.cpp',
  'writers.cpp',
)
