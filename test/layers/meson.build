test('layers', find_program('layers_test.py'))
