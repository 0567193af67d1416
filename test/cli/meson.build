sources = files(
  'import_test.cpp',
  'init_test.cpp',
  'replay_test.cpp',
  'results_test.cpp',
)
programs = [hone_cli]
