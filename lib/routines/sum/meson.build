kernels = ['selftest.cl', 'sum.cl']
winners = ['sum_winners.json', 'dot_winners.json']
sources = files(
  'call.cpp',
  'plan.cpp',
  'reference.cpp',
  'routine.cpp',
  'selftest/cases.cpp',
  'selftest/report.cpp',
  'selftest/selftest.cpp',
)
