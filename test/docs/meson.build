test(
  'docs', find_program('docs_test.py'),
  args: [hone_cli, libhone], env: test_env, timeout: 600,
)
