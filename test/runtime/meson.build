sources = files('routine_call_test.cpp', 'runtime_test.cpp')
