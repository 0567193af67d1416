sources = files('expression_test.cpp', 'python_test.cpp')
