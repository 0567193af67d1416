sources = files('routine_test.cpp', 'runtime_test.cpp')
