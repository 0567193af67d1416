sources = files('expression_test.cpp', 'folding_test.cpp', 'python_test.cpp')
