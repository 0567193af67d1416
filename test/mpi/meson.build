sources = files('devices_test.cpp')
programs = [hone_cli, hone_worker]
if mpi_dep.found()
  sources += files('launch_test.cpp', 'team_test.cpp')
  programs += hone_mpi
endif
