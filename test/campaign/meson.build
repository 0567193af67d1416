sources = files('plan_test.cpp', 'reading_test.cpp', 'workload_test.cpp')
