test('install', find_program('install_test.py'), suite: 'install', env: test_env, timeout: 1800)
