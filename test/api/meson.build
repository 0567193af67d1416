sources = files(
  'answers_test.cpp',
  'builder_test.cpp',
  'c_api_test.cpp',
  'library_test.cpp',
  'reference_function_test.cpp',
  'session_test.cpp',
  'steps_test.cpp',
  'tuned_kernel_test.cpp',
)
programs = [hone_worker]
