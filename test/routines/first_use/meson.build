sources = files('faulty_driver_test.cpp', 'known_answer_test.cpp')
