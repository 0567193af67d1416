sources = files(
  'cases.cpp',
  'report.cpp',
  'selftest.cpp',
)
