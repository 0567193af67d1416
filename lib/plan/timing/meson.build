sources = files(
  'drift.cpp',
  'statistics.cpp',
  'stop_rule.cpp',
)
