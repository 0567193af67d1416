sources = files(
  'pool_test.cpp',
)
programs = [hone_worker]
