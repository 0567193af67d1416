sources = files('recording_test.cpp')
