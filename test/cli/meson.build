sources = files(
  'blame_test.cpp',
  'build_test.cpp',
  'doubts_test.cpp',
  'import_test.cpp',
  'imported_test.cpp',
  'init_test.cpp',
  'injected_faults_test.cpp',
  'languages_test.cpp',
  'replay_test.cpp',
  'results_test.cpp',
  'resume_test.cpp',
  'shipping_test.cpp',
  'tune_test.cpp',
  'workloads_test.cpp',
)
programs = [hone_cli, hone_worker]
