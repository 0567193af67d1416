sources = files('driver_test.cpp')
programs = [hone_cli, hone_worker]
