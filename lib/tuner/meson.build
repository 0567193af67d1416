sources = files(
  'control.cpp',
  'diagnosis.cpp',
  'final.cpp',
  'ledger.cpp',
  'tuner.cpp',
  'workload_maker.cpp',
  'workspace.cpp',
)
