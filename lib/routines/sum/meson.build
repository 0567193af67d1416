kernels = ['selftest.cl', 'sum.cl', 'sum_by_fields.cl']
winners = ['sum_winners.json', 'dot_winners.json']
sources = files(
  'c_call.cpp',
  'call.cpp',
  'plan.cpp',
  'reference.cpp',
  'routine.cpp',
)
