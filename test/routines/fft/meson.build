sources = files(
  'fft_call_test.cpp',
  'fft_campaign_test.cpp',
  'fft_plan_test.cpp',
  'fft_reference_test.cpp',
  'fft_test.cpp',
  'fftw_test.cpp',
)
programs = [hone_cli, hone_worker]
