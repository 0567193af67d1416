sources = files(
  'diagnosis.cpp',
  'drift_check.cpp',
  'final.cpp',
  'other_sizes.cpp',
  'stopping.cpp',
  'trial_log.cpp',
  'tuner.cpp',
  'workload_maker.cpp',
  'workspace.cpp',
)
