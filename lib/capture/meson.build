sources = files(
  'arguments.cpp',
  'capture.cpp',
  'compiler_options.cpp',
  'draft.cpp',
  'geometry.cpp',
  'profile.cpp',
  'recorder.cpp',
  'sources.cpp',
)
