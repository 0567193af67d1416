sources = files(
  'merging_test.cpp',
  'pool_test.cpp',
)
programs = [hone_worker]
