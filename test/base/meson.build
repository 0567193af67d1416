sources = files('npy_test.cpp')
