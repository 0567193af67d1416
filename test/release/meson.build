client = executable(
  'client', 'client.cpp', dependencies: hone_dep, override_options: ['optimization=0'], build_by_default: false,
)
test('release', find_program('release_test.py'), args: [hone_cli, client], env: test_env, timeout: 600)
