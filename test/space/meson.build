sources = files('space_test.cpp')
