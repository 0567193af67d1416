sources = files(
  'expdist_call_test.cpp',
  'expdist_campaign_test.cpp',
  'expdist_object_test.cpp',
  'expdist_value_test.cpp',
)
programs = [hone_cli, hone_worker]
