sources = files('measurement_test.cpp', 'recording_test.cpp', 't1_test.cpp')
