sources = files(
  'control.cpp',
  'diagnosis.cpp',
  'final.cpp',
  'ledger.cpp',
  'tuner.cpp',
  'workspace.cpp',
)
