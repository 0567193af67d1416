sources = files(
  'init_test.cpp',
  'results_test.cpp',
)
programs = [hone_cli]
