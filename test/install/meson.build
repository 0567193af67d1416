test('install', find_program('install_test.py'), suite: ['slow', 'install'], env: test_env, timeout: 1800)
