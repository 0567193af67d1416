sources = files(
  'campaign.cpp',
  'conversions.cpp',
  'custom_strategy.cpp',
  'devices.cpp',
  'host_array.cpp',
  'priors.cpp',
  'run.cpp',
  'sanitizer.cpp',
  'session.cpp',
  'tune.cpp',
  'tuning_json.cpp',
)
