sources = files('store_test.cpp')
