sources = files(
  'call.cpp',
  'plan.cpp',
  'problem.cpp',
  'reference.cpp',
  'routine.cpp',
  'selftest/cases.cpp',
  'selftest/report.cpp',
  'selftest/selftest.cpp',
)
