sources = files(
  'campaign_test.cpp',
  'device_test.cpp',
  'folding_test.cpp',
)
programs = [hone_cli, hone_worker]
