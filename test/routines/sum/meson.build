sources = files(
  'accuracy_test.cpp',
  'header_test.cpp',
  'pairs_test.cpp',
  'sum_campaign_test.cpp',
  'sum_test.cpp',
)
programs = [hone_cli, hone_worker]
