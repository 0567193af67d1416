sources = files('runtime_test.cpp')
