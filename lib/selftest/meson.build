sources = files('cases.cpp', 'report.cpp', 'routine_checks.cpp', 'selftest.cpp')
