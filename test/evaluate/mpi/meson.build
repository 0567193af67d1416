sources = files('devices_test.cpp')
programs = [hone_cli, hone_worker]
if mpi_dep.found()
  sources += files('coordinator_test.cpp', 'launch_test.cpp')
  programs += hone_mpi
endif
