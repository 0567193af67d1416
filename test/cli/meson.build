sources = files('init_test.cpp')
programs = [hone_cli]
