sources = files(
  'few_configs_test.cpp',
  'shortlist_test.cpp',
)
