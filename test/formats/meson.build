sources = files('recording_test.cpp', 't1_test.cpp')
