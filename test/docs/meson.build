test(
  'docs', find_program('docs_test.py'),
  args: [hone_cli, libhone], suite: 'slow', env: test_env, timeout: 600,
)
