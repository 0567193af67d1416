test(
  'capture', find_program('capture_test.py'),
  args: [hone_cli], depends: hone_worker, suite: 'slow', env: test_env, timeout: 900,
)
