sources = files(
  'cublas_provider.cpp',
  'distribution.cpp',
  'profiler.cpp',
  'providers.cpp',
  'rows.cpp',
  'sweep.cpp',
  'workspace.cpp',
)
