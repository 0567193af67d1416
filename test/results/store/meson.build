sources = files('file_test.cpp', 'format_test.cpp', 'store_test.cpp')
