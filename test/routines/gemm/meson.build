sources = files(
  'gemm_call_test.cpp',
  'gemm_campaign_test.cpp',
  'gemm_plan_test.cpp',
  'gemm_test.cpp',
)
programs = [hone_cli, hone_worker]
