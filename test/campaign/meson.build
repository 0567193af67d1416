sources = files(
  'bundle_test.cpp',
  'compiler_input_test.cpp',
  'data_test.cpp',
  'open_campaign_test.cpp',
  'plan_test.cpp',
  'reading_test.cpp',
  'size_list_test.cpp',
  'spec_test.cpp',
  'steps_test.cpp',
  't1_test.cpp',
  'workload_test.cpp',
)
