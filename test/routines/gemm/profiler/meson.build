sources = files('profile_test.cpp')
programs = [hone_cli, hone_worker]
